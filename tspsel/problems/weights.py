"""Huge weights that stand for missing roads. Left as they are, they erase the others once distances are scaled."""

import numpy as np

from tspsel.problems.metrics import Metric
from tspsel.problems.tours import quick_tour
from tspsel.problems.tsp import Tsp

_FAR_ABOVE = 20


def tour_ceiling(problem: Tsp) -> float:
    """More than the best tour or path of a matrix costs, once its weights are lifted to at least 0."""
    tour = quick_tour(problem)
    return 2 * float((problem.data[tour, np.roll(tour, -1)] - problem.data.min()).sum())


def tamed(problem: Tsp) -> Tsp:
    """A matrix with its weights lowered as far as that leaves the best tours and paths as they are."""
    matrix, lowest, highest = problem.data, problem.data.min(), problem.data.max()
    any_tour_without_highest = problem.size * (matrix.max(where=matrix < highest, initial=lowest) - lowest)
    ceiling = lowest + min(tour_ceiling(problem), 2 * any_tour_without_highest)
    return Tsp(np.minimum(matrix, ceiling), Metric.EXPLICIT) if lowest < ceiling < highest else problem


def with_detours(matrix: np.ndarray) -> np.ndarray:
    """For a model's eyes: a greatest weight far above all others becomes twice the next. Best tours may change."""
    lowest, highest = matrix.min(), matrix.max()
    span = matrix.max(where=matrix < highest, initial=lowest) - lowest
    return np.minimum(matrix, lowest + 2 * span) if 0 < _FAR_ABOVE * span < highest - lowest else matrix
