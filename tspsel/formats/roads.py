"""Reads missing roads, and explains why a route cannot avoid them."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from tspsel.errors import TspselError
from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance
from tspsel.problems import Tsp
from tspsel.problems.cities import NO_ROAD
from tspsel.wording import command, option

_MAX_ZEROS = 0.1
"""If at least this share of the pairs in a matrix table are at distance 0, we refuse it rather than add a note."""


def with_no_roads(matrix: np.ndarray) -> Tsp:
    """The problem in which NaN, infinity and anything from `NO_ROAD` up are missing roads."""
    return Tsp(matrix if float(matrix.max()) <= NO_ROAD else np.fmin(matrix, NO_ROAD, dtype=np.float64), "EXPLICIT")


def apply_no_road(instance: Instance, no_road: float | None) -> Instance:
    """Marks distances equal to `no_road` as missing roads. Adds notes on roads that are, or may be, missing."""
    problem, notes = instance.problem, list(instance.notes)
    if problem.metric_name != "EXPLICIT":
        if no_road is not None:
            notes.append(f"{option('no_road')} is ignored, since it applies only to a matrix or an edge list.")
        return replace(instance, notes=tuple(notes))
    if no_road is not None:
        problem = with_no_roads(np.where(problem.data == no_road, NO_ROAD, problem.data))
    elif instance.format != "TSPLIB":  # Published TSPLIB instances have true distances of 0.
        notes += _notes_on_placeholders(problem.data, strict=instance.format.startswith("matrix table"))
    if problem.lacks_roads:
        missing, ids = problem.data >= NO_ROAD, instance.city_ids
        origin, destination = divmod(int(missing.argmax()), problem.size)
        notes.append(
            f"{missing.sum():,} of the {problem.size * (problem.size - 1):,} trips between two cities have no road, "
            f"such as {ids[origin]} to {ids[destination]}. No tour uses them."
        )
    return replace(instance, problem=problem, notes=tuple(notes))


def _notes_on_placeholders(matrix: np.ndarray, *, strict: bool) -> list[str]:
    """Warns of 0 and -1, which often stand for a missing road, but which a solver would take for the best roads."""
    size = len(matrix)
    if_true = f"If it is the true cost, add {option('no_road', np.inf)}."
    if matrix.min() == -1 and not ((matrix < 0) & (matrix != -1)).any():
        return [f"some distances are -1. If that means no road, add {option('no_road', -1)}. {if_true}"]
    zeros = matrix == 0
    count = np.count_nonzero(zeros) - size
    # Zeros are expected between duplicates: two stops at one address, which are equally far from all other stops.
    duplicates = enumerate(zeros.argmax(axis=1))
    are_alike = (np.array_equal(matrix[city], matrix[other]) for city, other in duplicates if city != other)
    if not count or (all(are_alike) and np.array_equal(zeros, zeros.T)):
        return []
    advice = f"If that means no road, add {option('no_road', 0)}. {if_true}"
    note = f"{count:,} distances between different cities are 0. {advice}"
    if strict and count >= _MAX_ZEROS * size * (size - 1):
        raise FormatError(note)
    return [note]


def first_missing_road(instance: Instance, stops: ArrayLike, *, closed: bool) -> str | None:
    """Describes the first leg of a route that has no road, as in `from A to B`. Returns None if there is none."""
    problem, origins = instance.problem, np.asarray(stops)
    if not problem.lacks_roads:
        return None
    destinations = np.roll(origins, -1)
    legs = np.flatnonzero(problem.data[origins, destinations][: None if closed else -1] >= NO_ROAD)
    if not legs.size:
        return None
    ids = instance.city_ids
    return f"from {ids[origins[legs[0]]]} to {ids[destinations[legs[0]]]}"


def check_roads(
    instance: Instance, stops: ArrayLike, *, closed: bool, proven: bool, bound: float | None = None
) -> None:
    """Raises an error if the route uses a missing road. Optimality or a lower bound may prove that every route does."""
    if leg := first_missing_road(instance, stops, closed=closed):
        obstacle = _obstacle(instance, closed=closed)
        route = "tour" if closed else "path"
        if proven or obstacle or (bound is not None and bound > instance.problem.greatest_feasible_cost()):
            raise _impossible(route, obstacle)
        raise TspselError(
            f"no {route} that avoids the missing roads was found, though it is not proven that there is none. "
            f"The best one needs a road {leg}. Allow more time with {option('time_limit')}, or add roads."
        )


def check_cost_on_roads(instance: Instance, bounds: tuple[float, float]) -> None:
    """Raises an error unless the lower and upper bounds on the optimum show that some tour avoids the missing roads."""
    feasible_limit = instance.problem.greatest_feasible_cost()
    if bounds[1] > feasible_limit:
        obstacle = _obstacle(instance, closed=True)
        if obstacle or bounds[0] > feasible_limit:
            raise _impossible("tour", obstacle)
        raise TspselError(
            "a short search found no tour that avoids the missing roads, so there is no cost to predict. "
            f"It is not proven that there is none: {command('solve')} searches longer."
        )


def _impossible(route: str, obstacle: str | None) -> TspselError:
    reason = f": {obstacle}" if obstacle else ""
    return TspselError(
        f"it is proven that no {route} visits each city once and avoids the missing roads{reason}. "
        "Add roads or, if a city may be passed twice, give the lengths of the shortest paths."
    )


def _obstacle(instance: Instance, *, closed: bool) -> str | None:
    """Describes a city with too few roads. Such a city proves that no route exists, and is usually a typing error."""
    roads = instance.tsp.data < NO_ROAD
    np.fill_diagonal(roads, False)
    neighbours = (roads | roads.T).sum(axis=1)
    faults = {"has no road at all": neighbours == 0}
    if closed:
        faults["has no road out"] = ~roads.any(axis=1)
        faults["has no road in"] = ~roads.any(axis=0)
        faults["is joined to only one other city"] = neighbours < min(2, len(roads) - 1)
    return next((f"{instance.city_ids[at.argmax()]} {fault}" for fault, at in faults.items() if at.any()), None)
