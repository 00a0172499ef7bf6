"""The probing features of `hybrid`: geometry, spanning trees, the Held-Karp relaxation, and short solver runs.

Everything is measured on the canonical form. Lengths are in units of the mean edge of the best tour found.
"""

from functools import singledispatch

import numpy as np
from scipy.spatial.distance import cdist

from tspsel.features.bounds import estimate
from tspsel.features.canonical import canonical
from tspsel.features.glance import basic_features, cosines
from tspsel.features.searches import Probes, probe
from tspsel.features.summaries import NamedValues, skewness, summary_features
from tspsel.problems import JobShop, Problem, Tsp, trees
from tspsel.problems.tours import successors
from tspsel.problems.trees import Tree

MOST_CITIES = 1200
"""Features of a larger instance come from a central patch of this many cities."""
FEWEST_CITIES = 9
_QUANTILES = (0, 2, 10, 25, 50, 75, 90, 97, 99.5, 100)
_NEAR = (1, 2, 3, 5, 7, 10, 14, 20)
_RANKS = (1, 2, 3, 4, 5, 6, 8, 12, 20, 50)


@singledispatch
def probing_features(problem: Problem) -> dict[str, float]:
    """All TSPs get the same features in the same order, or the first few if tiny. Job shops get another set."""
    raise NotImplementedError


@probing_features.register
def _tour_features(problem: Tsp) -> dict[str, float]:
    patch = canonical(problem, MOST_CITIES)
    found = basic_features(problem, patch, MOST_CITIES)
    return found if patch.size < FEWEST_CITIES else found | dict(_PatchFeatures(patch, probe(patch)).features())


@probing_features.register
def _shop_features(shop: JobShop) -> dict[str, float]:
    """A job shop's bound features. They begin with the same names as a TSP's, with values that no TSP has."""
    return {"log_size": np.log(shop.size), "distinct_share": -1, "has_coordinates": -1} | estimate(shop).features


def _summary(name: str, values: np.ndarray) -> NamedValues:
    yield from summary_features(name, values, ("mean", "sd"))
    yield f"{name}_skew", skewness(values, least_sd=1e-9)
    yield from zip((f"{name}_q{share}" for share in _QUANTILES), np.percentile(values, _QUANTILES), strict=True)


class _PatchFeatures:
    def __init__(self, patch: Tsp, probes: Probes) -> None:
        self.patch, self.probes, self.size = patch, probes, patch.size
        self.cities = np.arange(patch.size)
        self.after = successors(probes.best)
        self.before = np.argsort(self.after)
        matrix = cdist(patch.data, patch.data) if patch.has_coordinates else np.minimum(patch.data, patch.data.T)
        self.unit = max(patch.cost(probes.best), 1) / patch.size
        matrix /= self.unit
        self.matrix, self.tour_edges = matrix, matrix[self.cities, self.after]

    def features(self) -> NamedValues:
        yield from self._distances()
        np.fill_diagonal(self.matrix, np.inf)
        yield from self._neighbours()
        yield from self._searches()
        yield from self._relaxation()

    def _distances(self) -> NamedValues:
        sample = self.matrix[:: self.size // 50 + 1]
        yield "unit", np.log(self.unit * np.sqrt(self.size))
        yield from _summary("distance", sample.ravel() / (sample.mean() or 1.0))
        yield from _summary("remoteness", self.matrix.mean(axis=1) / (self.matrix.mean() or 1.0))
        both_ways = self.patch.distances(self.after, self.cities).mean() / self.unit
        yield "asymmetry", np.log(max(both_ways, 1e-9))

    def _neighbours(self) -> NamedValues:
        near = trees.least_in_rows(self.matrix, min(_NEAR[-1], self.size - 1))
        near = np.pad(near, ((0, 0), (0, _NEAR[-1] - near.shape[1])), "edge")
        lengths = np.take_along_axis(self.matrix, near, axis=1)
        for rank in _NEAR:
            yield from _summary(f"near{rank}", lengths[:, rank - 1])
            mutual = (near[near[:, :rank], :rank] == self.cities[:, None, None]).any(axis=2)
            arrivals = np.bincount(near[:, :rank].ravel(), minlength=self.size)
            yield f"near{rank}_mutual", mutual.mean()
            yield f"near{rank}_arrivals_sd", arrivals.std()
            yield f"near{rank}_unreached", (arrivals == 0).mean()
        for low, high in ((1, 2), (2, 5), (5, 10), (10, 20)):
            yield from _summary(f"near{low}_of_{high}", lengths[:, low - 1] / np.maximum(lengths[:, high - 1], 1e-9))
        yield from _summary("bend", cosines(lengths[:, 0], lengths[:, 1], self.matrix[near[:, 0], near[:, 1]]))
        yield "ties", np.isclose(lengths[:, 1:], lengths[:, :-1], rtol=1e-4).mean()
        yield from self._tour_ranks("near", self.matrix)

    def _searches(self) -> NamedValues:
        probes, edges = self.probes, self.tour_edges
        yield from _summary("tour", edges)
        yield from _summary("turn", cosines(edges, edges[self.before], self.matrix[self.before, self.after]))
        yield "generations", probes.generations
        yield "block_generations", probes.block_generations
        for stage, (tours, excess) in enumerate(zip(probes.snapshots, probes.excesses, strict=True)):
            kept = self._kept(tours)
            yield f"stage{stage}_excess", excess.mean()
            yield f"stage{stage}_excess_sd", excess.std()
            yield f"stage{stage}_kept", kept.mean()
            yield f"stage{stage}_agreed", (kept == 1).mean()
            yield f"stage{stage}_rare", (kept < 0.2).mean()
        for name, (efforts, excess) in probes.descents.items():
            yield f"{name}_effort", np.log1p(efforts.mean())
            yield f"{name}_effort_sd", np.log1p(efforts).std()
            yield f"{name}_excess", excess.mean()
            yield f"{name}_excess_sd", excess.std()
        yield "compensation", np.subtract(*(np.log1p(efforts.mean()) for efforts, _ in probes.descents.values()))

    def _kept(self, tours: np.ndarray) -> np.ndarray:
        """For each city, the share of `tours` that contain the best tour's edge from that city."""
        following = np.roll(tours, -1, axis=1)
        starts = np.concatenate([tours[self.after[tours] == following], following[self.after[following] == tours]])
        return np.bincount(starts, minlength=self.size) / len(tours)

    def _relaxation(self) -> NamedValues:
        matrix, penalties = self.matrix, np.zeros(self.size)
        tree = trees.spanning_tree(matrix, penalties)
        alpha = trees.alpha_nearness(matrix, penalties, tree)
        yield from self._tree("mst", tree, penalties)
        yield from _clusters(tree)
        yield from self._tour_ranks("mst_alpha", alpha)
        yield from self._bottlenecks(alpha)
        penalties = trees.ascend(matrix, tree, alpha, self.after)
        tree = trees.spanning_tree(matrix, penalties)
        alpha = trees.alpha_nearness(matrix, penalties, tree)
        yield from self._tree("relaxed", tree, penalties)
        yield from _summary("penalty", penalties - penalties.mean())
        yield from self._tour_ranks("alpha", alpha)
        yield from _summary("tour_alpha", np.sort(alpha[self.cities, self.after])[-max(self.size // 20, 5) :])
        candidates = np.take_along_axis(alpha, trees.least_in_rows(alpha, 5), axis=1)
        for rank in (3, 5):
            yield from _summary(f"alpha{rank}", candidates[:, rank - 1])
        # An edge that is not among LKH's candidates, but that the population agrees on early, is hard to do without.
        outside = alpha[self.cities, self.after] > candidates[:, -1] + 1e-9
        outside_at_end = alpha[self.cities, self.after] > candidates[self.after, -1] + 1e-9
        for stage, tours in enumerate(self.probes.snapshots):
            kept = self._kept(tours)
            yield f"stage{stage}_kept_both_outside", (kept * (outside & outside_at_end)).mean()
            yield f"stage{stage}_kept_one_outside", (kept * (outside | outside_at_end)).mean()
            following = np.roll(tours, -1, axis=1)
            beyond = alpha[tours, following] > np.maximum(candidates[tours, -1], candidates[following, -1]) + 1e-9
            yield f"stage{stage}_both_outside", beyond.mean()

    def _bottlenecks(self, alpha: np.ndarray) -> NamedValues:
        """Describes cluster distances, by which LKCC prunes. Each is the longest edge on a path in the tree."""
        rows = self.cities[:: self.size // 100 + 1, None]
        others = (rows + self.cities[1:]) % self.size
        lengths = self.matrix[rows, others]
        longest = lengths - alpha[rows, others]
        yield from _summary("bottleneck", longest.ravel())
        yield from _summary("bottleneck_of_city", longest.mean(axis=1))
        for radius in (1.5, 3):
            yield f"bottleneck_within{radius}", longest[lengths <= radius].sum() / max((lengths <= radius).sum(), 1)
            yield f"cities_within{radius}", (lengths <= radius).sum() / len(rows)
        # How many edges a search may try after dropping a tour edge, and how much gain cluster compensation leaves.
        dropped = np.maximum(self.tour_edges[rows], self.tour_edges[self.before[rows]])
        yield from _summary("choices", np.log1p((lengths < dropped).sum(axis=1)))
        yield from _summary("slack", (dropped - longest).clip(0).mean(axis=1))

    def _tree(self, name: str, tree: Tree, penalties: np.ndarray) -> NamedValues:
        below, degrees = tree.order[1:], tree.degrees
        yield f"{name}_gap", 1 - trees.lower_bound(self.matrix, penalties, tree) / self.size
        yield from _summary(name, self.matrix[below, tree.parent[below]])
        yield from ((f"{name}_degree{degree}", (degrees == degree).mean()) for degree in (1, 2, 3, 4))
        yield f"{name}_strays", ((tree.parent != self.after) & (tree.parent != self.before))[below].mean()
        sizes = np.ones(self.size)
        for node, parent in zip(below[::-1].tolist(), tree.parent[below[::-1]].tolist(), strict=True):
            sizes[parent] += sizes[node]
        sides = np.minimum(sizes, self.size - sizes)[below]
        yield from _summary(f"{name}_side", np.log(sides))
        yield f"{name}_load", np.average(self.matrix[below, tree.parent[below]], weights=sides)

    def _tour_ranks(self, name: str, nearness: np.ndarray) -> NamedValues:
        """Describes how far down the candidate lists the tour's edges are. LKH keeps five, by alpha-nearness."""
        ranks = _ranks(nearness, self.after)
        for ends, rank in (("both", ranks.min(axis=0)), ("one", ranks.max(axis=0))):
            yield from ((f"{name}_{ends}_outside{count}", (rank >= count).mean()) for count in _RANKS)
            yield f"{name}_{ends}_rank_most", np.log1p(rank.max())
            yield f"{name}_{ends}_rank_mean", np.log1p(rank).mean()


def _ranks(nearness: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(2, edges): for each edge of the tour, how many edges rank before it at its start and at its end."""
    own = nearness[np.arange(len(after)), after] - 1e-9
    at_end = np.count_nonzero(nearness < own[np.argsort(after), None], axis=1)[after]
    return np.stack([np.count_nonzero(nearness < own[:, None], axis=1), at_end])


def _clusters(tree: Tree) -> NamedValues:
    """Describes the components into which the spanning tree falls when its long edges are removed."""
    size = len(tree.order)
    for radius in (0.5, 0.75, 1, 1.25, 1.5, 2, 3):
        heads = np.where(tree.length <= radius, tree.parent, np.arange(size))
        for _ in range(size.bit_length()):
            heads = heads[heads]
        pieces = np.bincount(heads)
        shares = pieces[pieces > 0] / size
        yield f"pieces{radius}_count", len(shares) / size
        yield f"pieces{radius}_largest", shares.max()
        yield f"pieces{radius}_entropy", -(shares * np.log(shares)).sum()
