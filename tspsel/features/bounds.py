"""Proven lower and upper bounds on the optimum, and bound features, which suggest where between them it lies."""

import math
from bisect import bisect_right
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from tspsel.features.summaries import NamedValues
from tspsel.problems import JobShop, Problem, Tsp, bounds
from tspsel.problems.tours import EXHAUSTIVE_SIZE, exhaustive_tour
from tspsel.solvers.in_process import Progress, record_progress
from tspsel.solvers.short_search import short_search

_MOST_DENSE = 1000
"""Up to this many cities, bounds may look at all pairs."""


class Estimate(NamedTuple):
    low: float
    high: float
    """The upper bound, which is the cost of the best solution found."""
    scale: float
    """The cost that features are relative to. It is `high`, after shifting a matrix so that its least entry is 0."""
    features: dict[str, float]
    """All problems of one kind have the same features, except for those small enough for exhaustive search."""


@singledispatch
def estimate(problem: Problem) -> Estimate:
    """Bounds the optimum of a problem of any kind by a short search and by relaxations."""
    raise NotImplementedError


@estimate.register
def _estimate_tour(problem: Tsp) -> Estimate:
    if problem.size <= EXHAUSTIVE_SIZE:
        cost = problem.cost(exhaustive_tour(problem))
        return Estimate(cost, cost, 1.0, {"log_size": math.log(problem.size)})
    progress = record_progress(short_search(problem), problem)
    tour, offset = progress[-1].solution, 0.0 if problem.has_coordinates else problem.size * problem.extremes[0]
    scale = problem.cost(tour) - offset or 1.0
    return _combine(problem, progress, scale, *_tour_bounds_and_shape(problem, tour, scale))


@estimate.register
def _estimate_shop(shop: JobShop) -> Estimate:
    progress = record_progress(short_search(shop), shop)
    return _combine(shop, progress, float(shop.cost(progress[-1].solution)) or 1.0, *_shop_bounds_and_shape(shop))


def _combine(
    problem: Problem, progress: list[Progress], scale: float, lows: dict[str, float], shape: dict[str, float]
) -> Estimate:
    high = problem.cost(progress[-1].solution)
    low = bounds.without_rounding_noise(max(lows.values()), high, scale, problem.integral)
    gaps = {f"{name}_gap": (high - bound) / scale for name, bound in ({"best": low} | lows).items()}
    features = {"log_size": math.log(problem.size)} | gaps | shape | dict(_gains(problem, progress, high, scale))
    return Estimate(low, high, scale, features)


def _gains(problem: Problem, progress: list[Progress], high: float, scale: float) -> NamedValues:
    """Describes when the search improved. One that was still improving at its end is further from the optimum."""
    efforts = [step.effort for step in progress]
    for share in (4, 2):
        earlier = progress[max(bisect_right(efforts, efforts[-1] / share) - 1, 0)]
        yield f"gain_after_1/{share}", (problem.cost(earlier.solution) - high) / scale
    yield "last_gain_at", progress[-2].effort / max(efforts[-1], 1)
    yield "effort", math.log1p(efforts[-1] / problem.size)


def _shop_bounds_and_shape(shop: JobShop) -> tuple[dict[str, float], dict[str, float]]:
    machines, jobs = np.sort(shop.machine_bounds()), np.sort(shop.work_left[:, 0])
    lows = {
        "machine": machines[-1],
        "second_machine": machines[-2:][0],
        "mean_machine": machines.mean(),
        "job": jobs[-1],
        "mean_job": jobs.mean(),
    }
    # Searches do worse when all jobs visit the machines in a similar order, as in a flow shop.
    steps = np.tile(np.arange(shop.machines.shape[1]), len(shop.machines))
    usual = np.bincount(shop.dense_machines.ravel(), steps) / np.bincount(shop.dense_machines.ravel())
    return {name: float(bound) for name, bound in lows.items()}, {
        "aspect": math.log(len(shop.machines) / shop.machine_count),
        "flow": float(usual.std() / (steps.std() or 1.0)),
        "spread": float(shop.durations.std() / (shop.durations.mean() or 1.0)),
    }


def _tour_bounds_and_shape(problem: Tsp, tour: np.ndarray, scale: float) -> tuple[dict[str, float], dict[str, float]]:
    edges = np.sort(problem.distances(tour, np.roll(tour, -1))) * problem.size / scale
    shape = {
        "edge_sd": edges.std(),
        "edge_median": np.median(edges),
        "longest_share": edges[-1] / problem.size,
        "long_share": edges[edges > 3].sum() / problem.size,
        "ties": np.mean(np.diff(edges) <= 1e-6),
        "has_coordinates": float(problem.has_coordinates),
        "dense": float(problem.size <= _MOST_DENSE),
    }
    near = relaxed = bounds.neighbour_bound(problem)
    if problem.symmetric and shape["dense"]:
        relaxed = bounds.held_karp_bound(problem.matrix(), tour)
    elif not problem.symmetric:
        shape |= {"cycles": 0.0, "patching": 0.0, "turning": (problem.cost(tour[::-1]) - problem.cost(tour)) / scale}
        if shape["dense"]:
            after = bounds.cheapest_assignment(problem.data)
            relaxed, patches = math.fsum(problem.data[np.arange(problem.size), after]), _patches(problem.data, after)
            shape |= {"cycles": len(patches), "patching": (patches.sum() - patches.max()) / scale}
    return {"neighbour": near, "relaxed": relaxed}, shape


def _patches(matrix: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each cycle of an assignment, finds the least cost of joining it to another by swapping two successors."""
    heads, jump = np.arange(len(after)), after
    for _ in range(len(after).bit_length()):
        heads, jump = np.minimum(heads, heads[jump]), jump[jump]
    if not heads.any():
        return np.zeros(1)
    change = matrix[:, after] - matrix[np.arange(len(after)), after][:, None]
    cheapest = np.where(heads[:, None] == heads, np.inf, change + change.T).min(axis=1)
    return np.array([cheapest[heads == head].min() for head in np.unique(heads)])
