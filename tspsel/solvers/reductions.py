"""Restates problems in the forms that solvers can take."""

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
"""Up to this many cities, a matrix costs too little to be worth avoiding at the price of precision."""
_ROUNDED = {Metric.EXACT_2D: Metric.EUC_2D, Metric.EXACT_3D: Metric.EUC_3D}


def solve_without_duplicates(solve: Callable[[Tsp, Search], None], problem: Tsp, search: Search) -> None:
    """Runs a heuristic without the piles of coinciding cities that would fill its neighbour lists.

    A few cities that remain are solved outright.
    """
    if problem.size > EXHAUSTIVE_SIZE and problem.has_coordinates:
        problem, search = _without_duplicates(problem, search)
    if problem.size <= EXHAUSTIVE_SIZE:
        search.report(exhaustive_tour(problem))
    else:
        solve(problem, search)


def _without_duplicates(problem: Tsp, search: Search) -> tuple[Tsp, Search]:
    order, rank = group_duplicates(problem.data)
    # Rounding can make a detour through a place shorter than the direct edge, so a second visit may pay.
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
    """A bound on the size of any distance, without computing them all."""
    if not problem.has_coordinates:
        return max(map(abs, problem.extremes))
    if problem.metric.on_sphere:
        return float(Tsp([[0, 0], [0, 180]], problem.metric).cost([0, 1]) / 2)
    spans = np.ptp(problem.data, axis=0)
    return float(spans.sum() * (100 if problem.metric in (Metric.XRAY1, Metric.XRAY2) else 1) + 1e-300)


def integer_scale(problem: Tsp, longest: float) -> float:
    """The factor after which distances can be rounded to whole numbers of at most `longest`."""
    actual = longest_distance(problem)
    return 1.0 if actual < 1e-200 or (problem.integral and actual <= longest) else longest / actual


class IntegerForm(NamedTuple):
    problem: Tsp
    exact: bool
    """Whether it ranks good tours exactly as the original does, and none costs more in it."""


def integer_form(problem: Tsp, longest: float) -> IntegerForm:
    """The same cities with whole distances from 0 to `longest`, for solvers that know nothing else.

    Where distances must be scaled and rounded, its best tour may differ from the true one in near ties.
    """
    if not problem.has_coordinates:
        capped = capped_for_scaling(Tsp(problem.data - problem.extremes[0], Metric.EXPLICIT), longest)
        scale = integer_scale(capped, longest)
        exact = scale == 1.0 and problem.integral and problem.extremes[0] >= 0
        return IntegerForm(Tsp(np.rint(capped.data * scale), Metric.EXPLICIT), exact)
    if problem.integral and integer_scale(problem, longest) == 1.0:
        # A whole step towards the origin changes no distance, not even in floating point.
        nearest_origin = np.clip(0, problem.data.min(axis=0), problem.data.max(axis=0))
        shift = 0 if problem.metric.on_sphere else np.trunc(nearest_origin)
        return IntegerForm(Tsp(problem.data - shift, problem.metric), exact=True)
    if problem.metric.on_sphere:
        if problem.size <= SMALL_MATRIX:
            return integer_form(as_matrix(problem), longest)
        problem = Tsp(problem.points, Metric.EXACT_3D)  # Over the length of an edge, chords are all but arcs.
    scaled = np.rint((problem.data - problem.data.min(axis=0)) * integer_scale(problem, longest))
    return IntegerForm(Tsp(scaled, _ROUNDED.get(problem.metric, problem.metric)), exact=False)


def as_matrix(problem: Tsp) -> Tsp:
    return Tsp(problem.matrix(), Metric.EXPLICIT)


def capped_for_scaling(problem: Tsp, longest: float) -> Tsp:
    """A matrix that must be scaled, with its missing roads made no worse than need be."""
    if problem.has_coordinates or integer_scale(problem, longest) == 1.0:
        return problem
    return with_capped_weights(problem)
