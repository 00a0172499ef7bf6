"""Reads missing roads, and explains why a route cannot avoid them."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from tspsel.errors import TspselError
from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance
from tspsel.problems import Tsp
from tspsel.problems.cities import NO_ROAD

_MOST_ZEROS = 0.1
"""The share of pairs at distance 0 from which a table is refused rather than noted."""


def with_no_roads(matrix: np.ndarray) -> Tsp:
    """The problem in which NaN, infinity and anything from `NO_ROAD` up are missing roads."""
    return Tsp(matrix if float(matrix.max()) <= NO_ROAD else np.fmin(matrix, NO_ROAD, dtype=np.float64), "EXPLICIT")


def settle_roads(instance: Instance, no_road: float | None) -> Instance:
    """Applies the user's value for a missing road, and notes what is missing, or may be."""
    problem, notes = instance.problem, list(instance.notes)
    if not isinstance(problem, Tsp) or problem.has_coordinates:
        if no_road is not None:
            notes.append("--no-road is for distances, and there are none here.")
        return replace(instance, notes=tuple(notes))
    if no_road is not None:
        problem = with_no_roads(np.where(problem.data == no_road, NO_ROAD, problem.data))
    elif instance.format != "TSPLIB":  # Its published instances have real zeros.
        notes += _doubts(problem.data, strict=instance.format.startswith("matrix table"))
    if problem.lacks_roads:
        missing, ids = problem.data >= NO_ROAD, instance.city_ids
        origin, destination = divmod(int(missing.argmax()), problem.size)
        notes.append(
            f"{missing.sum():,} of the {problem.size * (problem.size - 1):,} trips between two cities have no road, "
            f"such as {ids[origin]} to {ids[destination]}. No tour uses them."
        )
    return replace(instance, problem=problem, notes=tuple(notes))


def _doubts(matrix: np.ndarray, *, strict: bool) -> list[str]:
    """0 and -1 are common marks for a missing road, and a solver would take them for the best roads of all."""
    size = len(matrix)
    advice = "If that means no road, add --no-road {}. If it is the true cost, add --no-road inf."
    if matrix.min() == -1 and not ((matrix < 0) & (matrix != -1)).any():
        return [f"some distances are -1. {advice.format(-1)}"]
    zeros = matrix == 0
    count = np.count_nonzero(zeros) - size
    # Two stops at one address are 0 apart, and equally far from all others.
    twins = zeros.argmax(axis=1) if count else ()
    if all(np.array_equal(matrix[city], matrix[twin]) for city, twin in enumerate(twins) if city != twin) and (
        not count or np.array_equal(zeros, zeros.T)
    ):
        return []
    doubt = f"{count:,} distances between different cities are 0. {advice.format(0)}"
    if strict and count >= _MOST_ZEROS * size * (size - 1):
        raise FormatError(doubt)
    return [doubt]


def first_missing_road(instance: Instance, stops: ArrayLike, *, closed: bool) -> str | None:
    """The first leg of a route that has no road, in words."""
    problem, origins = instance.problem, np.asarray(stops)
    if not isinstance(problem, Tsp) or problem.has_coordinates:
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
    """Fails if the best route found uses a missing road. Its optimality, or a lower bound, may prove that all do."""
    if leg := first_missing_road(instance, stops, closed=closed):
        obstacle = _obstacle(instance, closed=closed)
        route = "tour" if closed else "path"
        if proven or obstacle or (bound is not None and bound > instance.problem.greatest_feasible_cost()):
            raise _impossible(route, obstacle)
        raise TspselError(
            f"no {route} that avoids the missing roads was found, though it is not proven that there is none. "
            f"The best one needs a road {leg}. Allow more time with --time-limit, or add roads."
        )


def check_cost_on_roads(instance: Instance, bounds: tuple[float, float]) -> None:
    """Fails unless these bounds on the optimum show that some tour avoids the missing roads."""
    dearest = instance.problem.greatest_feasible_cost()
    if bounds[1] > dearest:
        obstacle = _obstacle(instance, closed=True)
        if obstacle or bounds[0] > dearest:
            raise _impossible("tour", obstacle)
        raise TspselError(
            "a short search found no tour that avoids the missing roads, so there is no cost to predict. "
            "It is not proven that there is none: `tspsel solve` searches longer."
        )


def _impossible(route: str, obstacle: str | None) -> TspselError:
    reason = f": {obstacle}" if obstacle else ""
    return TspselError(
        f"it is proven that no {route} visits each city once and avoids the missing roads{reason}. "
        "Add roads or, if a city may be passed twice, give the lengths of the shortest paths."
    )


def _obstacle(instance: Instance, *, closed: bool) -> str | None:
    """A city with too few roads, which is a proof by itself and usually a slip in the file."""
    roads = instance.tsp.data < NO_ROAD
    np.fill_diagonal(roads, False)
    neighbours = (roads | roads.T).sum(axis=1)
    faults = {"has no road at all": neighbours == 0}
    if closed:
        faults["has no road out"] = ~roads.any(axis=1)
        faults["has no road in"] = ~roads.any(axis=0)
        faults["is joined to only one other city"] = neighbours < min(2, len(roads) - 1)
    return next((f"{instance.city_ids[at.argmax()]} {fault}" for fault, at in faults.items() if at.any()), None)
