"""Converts problems to the forms that solvers can take."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tspsel.problems import Tsp
from tspsel.problems.duplicates import group_duplicates
from tspsel.problems.metrics import Metric
from tspsel.problems.tours import EXHAUSTIVE_SIZE, exhaustive_tour
from tspsel.problems.weights import with_capped_weights
from tspsel.solvers.contract import Search

SMALL_MATRIX = 1000
"""Up to this many cities, a full matrix is cheap, and is preferred to coordinates that would lose precision."""
_ROUNDED = {Metric.EXACT_2D: Metric.EUC_2D, Metric.EXACT_3D: Metric.EUC_3D}


def solve_without_duplicates(solve: Callable[[Tsp, Search], None], problem: Tsp, search: Search) -> None:
    """Calls `solve` without duplicate cities, which would fill its neighbour lists, and restores them in each tour.

    If only a few cities remain, they are solved by exhaustive search instead.
    """
    if problem.size > EXHAUSTIVE_SIZE and problem.has_coordinates:
        problem, search = _without_duplicates(problem, search)
    if problem.size <= EXHAUSTIVE_SIZE:
        search.report(exhaustive_tour(problem))
    else:
        solve(problem, search)


def _without_duplicates(problem: Tsp, search: Search) -> tuple[Tsp, Search]:
    order, rank = group_duplicates(problem.data)
    # With rounded distances, a detour through a place can be shorter than the direct edge, so two copies are kept.
    kept = rank < (2 if problem.metric.rounds else 1)
    if kept.all():
        return problem, search
    starts = np.flatnonzero(kept)
    counts = np.diff(starts, append=problem.size)
    reduced = problem.subset(order[starts])

    def report(solution: ArrayLike) -> None:
        tour = reduced.check(solution)
        lengths = counts[tour]
        shifts = starts[tour] - (np.cumsum(lengths) - lengths)
        search.report(order[np.repeat(shifts, lengths) + np.arange(problem.size)])

    return reduced, replace(search, report=report, target=None)


def longest_distance(problem: Tsp) -> float:
    """An upper bound on the absolute value of any distance, found without computing them all."""
    if not problem.has_coordinates:
        return max(map(abs, problem.extremes))
    if problem.metric.on_sphere:
        return float(Tsp([[0, 0], [0, 180]], problem.metric).cost([0, 1]) / 2)
    spans = np.ptp(problem.data, axis=0)
    return float(spans.sum() * (100 if problem.metric in (Metric.XRAY1, Metric.XRAY2) else 1) + 1e-300)


def integer_scale(problem: Tsp, longest: float) -> float:
    """The factor by which to multiply distances so that they can be rounded to whole numbers up to `longest`."""
    actual = longest_distance(problem)
    return 1.0 if actual < 1e-200 or (problem.integral and actual <= longest) else longest / actual


class IntegerForm(NamedTuple):
    problem: Tsp
    exact: bool
    """Whether this form ranks good tours exactly as the original does, and makes no tour cost more."""


def integer_form(problem: Tsp, longest: float) -> IntegerForm:
    """Converts a problem to whole distances from 0 to `longest`, for solvers that take only those.

    If distances must be scaled and rounded, the best tour of the result may differ from the true one in near ties.
    """
    if not problem.has_coordinates:
        capped = capped_for_scaling(Tsp(problem.data - problem.extremes[0], Metric.EXPLICIT), longest)
        scale = integer_scale(capped, longest)
        exact = scale == 1.0 and problem.integral and problem.extremes[0] >= 0
        return IntegerForm(Tsp(np.rint(capped.data * scale), Metric.EXPLICIT), exact)
    if problem.integral and integer_scale(problem, longest) == 1.0:
        # Shifting the cities towards the origin by whole numbers changes no distance, even in floating point.
        nearest_origin = np.clip(0, problem.data.min(axis=0), problem.data.max(axis=0))
        shift = 0 if problem.metric.on_sphere else np.trunc(nearest_origin)
        return IntegerForm(Tsp(problem.data - shift, problem.metric), exact=True)
    if problem.metric.on_sphere:
        if problem.size <= SMALL_MATRIX:
            return integer_form(as_matrix(problem), longest)
        problem = Tsp(problem.points, Metric.EXACT_3D)  # A tour's edges are short, so their chords nearly equal arcs.
    scaled = np.rint((problem.data - problem.data.min(axis=0)) * integer_scale(problem, longest))
    return IntegerForm(Tsp(scaled, _ROUNDED.get(problem.metric, problem.metric)), exact=False)


def as_matrix(problem: Tsp) -> Tsp:
    return Tsp(problem.matrix(), Metric.EXPLICIT)


def capped_for_scaling(problem: Tsp, longest: float) -> Tsp:
    """If a matrix must be scaled, lowers the huge weights of missing roads, which would round the others to zero."""
    if problem.has_coordinates or integer_scale(problem, longest) == 1.0:
        return problem
    return with_capped_weights(problem)
