"""Says in a sentence what each feature measures. It imports nothing heavy, so any command can use it.

Names are matched by patterns. The named groups of a pattern fill the gaps in its text, through `_words`.
"""

import re
from typing import NamedTuple

_STATISTICS = {
    "mean": "mean",
    "sd": "standard deviation",
    "var": "variance",
    "median": "median",
    "cv": "coefficient of variation",
    "min": "minimum",
    "max": "maximum",
    "span": "range",
    "skew": "skewness",
    "low": "10th percentile",
    "high": "90th percentile",
    "q0": "minimum",
    "q50": "median",
    "q100": "maximum",
}
_PHRASES = {
    "stage": {
        "0": "at its start",
        "1": "after 4 generations",
        "2": "after 10 generations",
        "3": "after 20 generations",
    },
    "search": {"clk": "a Lin-Kernighan descent", "lkcc": "a cluster-compensated Lin-Kernighan descent"},
    "tree": {"mst": "the minimum spanning tree", "relaxed": "the minimum spanning tree under Held-Karp penalties"},
    "order": {"near": "distance", "mst_alpha": "alpha-nearness without penalties", "alpha": "alpha-nearness"},
    "ends": {"both": "both ends", "one": "one end or both"},
    "end": {"both": "better", "one": "worse"},
}
_TREE, _STAGE, _SEARCH = "(?P<tree>mst|relaxed)", "stage(?P<stage>[0-3])", "(?P<search>clk|lkcc)"
_ORDER, _K, _RADIUS = "(?P<order>near|mst_alpha|alpha)", r"(?P<k>\d+)", r"(?P<radius>[\d.]+)"
_IN_TOUR_EDGES, _IN_DISTANCES = ", in mean tour edges", ", in mean distances between cities"
_IN_SQUARE = ", with the cities scaled into the unit square"
_PIECES = "when the minimum spanning tree is cut at each edge longer than {radius} mean tour edges"
_POPULATION = "a short EAX run's tours {stage}"
_BEND = "the cosine of the angle between a city's two nearest neighbours, as seen from the city"
_GAP = "How far {} lies below the makespan that a short search finds, as a share of that makespan"


class _FeatureSet(NamedTuple):
    model: str
    kinds: tuple[str, ...]
    title: str
    statistics: str
    """A pattern for the endings that its quantities take."""
    quantities: dict[str, str]
    """What is measured many times in an instance. A feature's name is one of these and then a statistic."""
    features: dict[str, str]
    """The features that are no such statistic."""


_BASIC = {
    "log_size": "The natural logarithm of the number of cities",
    "distinct_share": "The share of the cities that are left when duplicates count once",
    "has_coordinates": "It is 1 if the cities have coordinates, and 0 for a distance matrix",
    "symmetric": "It is 1 if every distance is the same in both directions, and otherwise 0",
}
_NEIGHBOUR_RATIO = {
    r"near(?P<nth>\d+)_of_(?P<mth>\d+)": "a city's distance to its {nth} neighbour divided by that to its {mth} "
    "neighbour"
}
_GLANCE = _FeatureSet(
    "glance",
    ("tsp", "atsp"),
    "`glance`",
    "mean|sd|low|high",
    _NEIGHBOUR_RATIO
    | {
        r"near(?P<nth>\d+)": "the logarithm of a city's distance to its {nth} neighbour, in units of the mean distance "
        "divided by the square root of the number of cities",
        "jump": "the largest step in the logarithms of a city's sorted distances, from its 5th nearest neighbour on. "
        "A large step marks the edge of a cluster",
    },
    _BASIC
    | {
        "on_sphere": "It is 1 if the cities are places on the globe, and otherwise 0",
        "in_space": "It is 1 if the cities have three coordinates, and otherwise 0",
        "other_norm": "It is 1 for the Manhattan, maximum and crystallography metrics, and otherwise 0",
        "fineness": "The logarithm of roughly how many whole units lie between neighbouring cities, up to 10,000. "
        "It is low where the rounding of distances matters",
        "spread": "The coefficient of variation of the distances between cities",
        "remoteness_sd": "The standard deviation, over the cities, of a city's mean logarithmic distance to the others",
        "ties": "The share of successive distances to a city's eight nearest neighbours that are equal, within 0.01%",
        "first_ties": "The share of cities whose two nearest neighbours are equally far, within 0.01%",
        "commonest_nearest": "The largest share of cities that are equally far from their nearest neighbours, "
        "within 0.1%",
        "jump_at": "The mean logarithm of the share of cities that come before the largest step in a city's sorted "
        "logarithmic distances, which is roughly the share in its cluster",
        "bend": f"The mean of {_BEND}",
        "in_line": "The share of cities that lie on a straight line with their two nearest neighbours",
        "square": "The share of cities that form a right angle with their two nearest neighbours",
        "asymmetry": "The logarithm of the mean distance back from a city's nearest neighbour over the mean distance "
        "to it",
    },
)
_PROBING = _FeatureSet(
    "hybrid",
    ("tsp", "atsp"),
    "`hybrid` on a TSP",
    r"mean|sd|skew|q[\d.]+",
    _NEIGHBOUR_RATIO
    | {
        "distance": f"the distance between two cities{_IN_DISTANCES}",
        "remoteness": f"a city's mean distance to all cities{_IN_DISTANCES}",
        r"near(?P<nth>\d+)": "a city's distance to its {nth} neighbour" + _IN_TOUR_EDGES,
        "bend": _BEND,
        "tour": f"the length of an edge of a short EAX run's best tour{_IN_TOUR_EDGES}",
        "turn": "the cosine of the angle between a city's two edges in a short EAX run's best tour",
        _TREE: "the length of an edge of {tree}" + _IN_TOUR_EDGES,
        f"{_TREE}_side": "the logarithm of the number of cities on the smaller side of an edge of {tree}",
        "bottleneck": f"the longest edge between two cities in the minimum spanning tree{_IN_TOUR_EDGES}",
        "bottleneck_of_city": "a city's mean bottleneck, which is the longest edge on its path to another city in the "
        f"minimum spanning tree{_IN_TOUR_EDGES}",
        "choices": "the logarithm of one plus the number of cities that are nearer to a city than its longer tour edge",
        "slack": "how far a city's longer tour edge exceeds, on average, the longest edge on its path to another city "
        f"in the minimum spanning tree{_IN_TOUR_EDGES}",
        "penalty": f"a city's Held-Karp penalty less the mean penalty{_IN_TOUR_EDGES}",
        "tour_alpha": f"the alpha-nearness of the 5% of tour edges for which it is highest{_IN_TOUR_EDGES}",
        r"alpha(?P<nth>\d+)": "the alpha-nearness of a city's {nth} candidate by that measure" + _IN_TOUR_EDGES,
    },
    _BASIC
    | {
        "unit": "The logarithm of the mean tour edge times the square root of the number of cities, with the instance "
        "brought to a standard scale",
        "asymmetry": "The logarithm of the length of a short EAX run's best tour in reverse, over its length forwards",
        "ties": "The share of successive distances to a city's 20 nearest neighbours that are equal, within 0.01%",
        f"near{_K}_mutual": "The share of edges in the {k}-nearest-neighbour graph whose reverse is in it too",
        f"near{_K}_arrivals_sd": "The standard deviation of the in-degrees in the {k}-nearest-neighbour graph",
        f"near{_K}_unreached": "The share of cities that no edge of the {k}-nearest-neighbour graph leads to",
        f"{_ORDER}_(?P<ends>both|one)_outside{_K}": "The share of tour edges that rank below place {k} by {order} "
        "among a city's edges, at {ends}",
        f"{_ORDER}_(?P<end>both|one)_rank_most": "The largest logarithm of a tour edge's rank by {order} among a "
        "city's edges, at the end where it ranks {end}",
        f"{_ORDER}_(?P<end>both|one)_rank_mean": "The mean logarithm of a tour edge's rank by {order} among a "
        "city's edges, at the end where it ranks {end}",
        "generations": "The number of generations until a short EAX run stalls",
        "block_generations": "The number of a short EAX run's generations that exchange whole blocks of edges",
        f"{_STAGE}_excess": f"The mean excess of {_POPULATION} over its final best tour",
        f"{_STAGE}_excess_sd": f"The standard deviation of the excess of {_POPULATION} over its final best tour",
        f"{_STAGE}_kept": f"The mean share of the final best tour's edges that are in {_POPULATION}",
        f"{_STAGE}_agreed": f"The share of the final best tour's edges that are in all of {_POPULATION}",
        f"{_STAGE}_rare": f"The share of the final best tour's edges that are in under a fifth of {_POPULATION}",
        f"{_STAGE}_kept_(?P<ends>both|one)_outside": "The mean share of the final best tour's edges that are in "
        f"{_POPULATION}, and are not among the five alpha-nearest at {{ends}}",
        f"{_STAGE}_both_outside": f"The share of the edges in {_POPULATION} that are among the five alpha-nearest at "
        "neither end",
        f"{_SEARCH}_effort": "The logarithm of one plus the mean edge exchanges per city in {search}",
        f"{_SEARCH}_effort_sd": "The standard deviation of the logarithm of one plus the edge exchanges per city in "
        "{search}",
        f"{_SEARCH}_excess": "The mean excess of {search} over a short EAX run's best tour",
        f"{_SEARCH}_excess_sd": "The standard deviation of the excess of {search} over a short EAX run's best tour",
        "compensation": "How far cluster compensation lowers the logarithm of a Lin-Kernighan descent's effort",
        f"{_TREE}_gap": "How far the 1-tree bound from {tree} lies below a short EAX run's best tour, as a share of it",
        f"{_TREE}_degree{_K}": "The share of cities that have degree {k} in {tree}",
        f"{_TREE}_strays": "The share of the edges of {tree} that are not in a short EAX run's best tour",
        f"{_TREE}_load": "The mean length of an edge of {tree}, weighted by the cities on its smaller side"
        + _IN_TOUR_EDGES,
        f"bottleneck_within{_RADIUS}": "The mean of the longest edge between two cities in the minimum spanning tree, "
        "for cities at most {radius} mean tour edges apart",
        f"cities_within{_RADIUS}": "The mean number of cities within {radius} mean tour edges of a city",
        f"pieces{_RADIUS}_count": f"The number of components per city {_PIECES}",
        f"pieces{_RADIUS}_largest": f"The share of cities in the largest component {_PIECES}",
        f"pieces{_RADIUS}_entropy": f"The entropy of the components' shares of the cities {_PIECES}",
    },
)
_JOB_SHOP = _FeatureSet(
    "hybrid",
    ("jssp",),
    "`hybrid` on a job shop",
    "",
    {},
    {
        "log_size": "The natural logarithm of the number of operations",
        "distinct_share|has_coordinates": "It is always -1, which tells a job shop from a TSP",
        "best_gap": _GAP.format("the best lower bound"),
        "machine_gap": _GAP.format("the highest one-machine bound"),
        "second_machine_gap": _GAP.format("the second highest one-machine bound"),
        "mean_machine_gap": _GAP.format("the mean one-machine bound"),
        "job_gap": _GAP.format("the duration of the longest job"),
        "mean_job_gap": _GAP.format("the mean duration of a job"),
        "aspect": "The logarithm of the number of jobs per machine",
        "flow": "How alike the jobs' routes are: the standard deviation of the machines' mean positions in the routes, "
        "over that of all positions. It is 1 for a flow shop",
        "spread": "The coefficient of variation of the operations' durations",
        f"gain_after_1/{_K}": "How much a short search gains after the first 1/{k} of its effort, as a share of its "
        "final makespan",
        "last_gain_at": "The share of its effort that a short search has spent at its last improvement",
        "effort": "The logarithm of one plus a short search's effort per operation",
    },
)
_COMPONENTS = "{link}ly connected components of the {k}-nearest-neighbour graph"
_DBSCAN = "the DBSCAN clusters, with a radius that {k}% of the distances are below"
_SALESPERSON = _FeatureSet(
    "rf",
    ("tsp", "atsp"),
    "`rf`",
    "mean|sd|var|median|cv|min|max|span|skew",
    {
        "distance": f"the distance between two cities{_IN_DISTANCES}",
        "nearest": f"a city's distance to its nearest neighbour{_IN_DISTANCES}",
        f"knn{_K}_(?P<link>weak|strong)_size": f"the shares of the cities in the {_COMPONENTS}",
        "mst_length": f"the length of an edge of the minimum spanning tree{_IN_DISTANCES}",
        "mst_depth": "a city's depth in the minimum spanning tree, counted inwards from the leaves",
        "angle": "the angle in radians between a city's two nearest neighbours, as seen from the city",
        "angle_cosine": _BEND,
        "hull_edge": f"the length of an edge of the convex hull{_IN_SQUARE}",
        "hull_distance": f"a city's distance to the boundary of the convex hull{_IN_SQUARE}",
        "centroid_distance": f"a city's distance to the centroid{_IN_SQUARE}",
    },
    {
        "size": "The number of cities",
        "duplicate_share": "The share of cities that repeat the position of an earlier one",
        "asymmetry": f"The mean difference between the two directions of an edge{_IN_DISTANCES}",
        "distance_below_mean": "The share of the distances between cities that are below their mean",
        "distance_distinct": "The number of different distances over the number of pairs of cities",
        "distance_modes": "The number of distances that tie for being commonest, over the number of pairs of cities",
        "distance_mode_share": "The share of the pairs of cities that have the commonest distance",
        "distance_shortest_sum": f"The sum of the n shortest distances among n cities, for n up to 500{_IN_DISTANCES}",
        f"knn{_K}_(?P<link>weak|strong)_count": f"The number of {_COMPONENTS}",
        f"knn{_K}_ratio": "The number of strongly connected components of the {k}-nearest-neighbour graph over the "
        "number of weakly connected ones",
        "mst_share": "The length of the minimum spanning tree over the sum of the distances between all pairs",
        "hull_share": "The share of cities that are corners of the convex hull",
        "hull_area": f"The area of the convex hull{_IN_SQUARE}",
        f"box_border_{_K}": "The share of cities within {k}% of the bounding box's width or height from its border",
        f"cluster{_K}_count": f"The number of {_DBSCAN}",
        f"cluster{_K}_spread": f"The mean distance from the most central city to the cities in each of {_DBSCAN}"
        + _IN_DISTANCES,
    },
)


def explain(name: str, model: str | None = None, kind: str | None = None) -> str | None:
    """What a feature measures, or None if it is not one of ours.

    Args:
        name: The feature's name. A few, such as `spread`, mean something else in each set of features. All meanings
            are given, unless the other arguments leave one.
        model: `glance`, `hybrid` or `rf`.
        kind: The kind of problem, such as `tsp` or `jssp`.
    """
    titles: dict[str, list[str]] = {}
    for features in (_GLANCE, _PROBING, _JOB_SHOP, _SALESPERSON):
        if model in (None, features.model) and kind in (None, *features.kinds) and (text := _meaning(name, features)):
            titles.setdefault(f"{text}.", []).append(features.title)
    if len(titles) < 2:
        return next(iter(titles), None)
    return " ".join(f"For {' and '.join(users)}: {text[0].lower()}{text[1:]}" for text, users in titles.items())


def _meaning(name: str, features: _FeatureSet) -> str | None:
    if text := _look_up(name, features.features):
        return text
    stem, _, ending = name.rpartition("_")
    if not (re.fullmatch(features.statistics, ending) and (quantity := _look_up(stem, features.quantities))):
        return None
    statistic = _STATISTICS.get(ending) or f"{_ordinal(ending[1:])} percentile"
    return f"The {statistic} of {quantity}"


def _look_up(name: str, texts: dict[str, str]) -> str | None:
    for pattern, text in texts.items():
        if match := re.fullmatch(pattern, name):
            return text.format(**{gap: _words(gap, part) for gap, part in match.groupdict().items()})
    return None


def _words(gap: str, part: str) -> str:
    if gap in ("nth", "mth"):
        return "nearest" if part == "1" else f"{_ordinal(part)} nearest"
    return _PHRASES[gap][part] if gap in _PHRASES else part


def _ordinal(number: str) -> str:
    return number + ("th" if number[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th"))
