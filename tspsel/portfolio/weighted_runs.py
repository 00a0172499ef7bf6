"""Weights the training runs for a new instance, by its size and by what a model says of it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tspsel.models import Arrays
from tspsel.portfolio.scheduling import best_schedule
from tspsel.portfolio.simulation import PlanTable
from tspsel.scenario.scenario import sampled_rows

_BESIDE_WINNERS, _BESIDE_NEIGHBOURS = 1 / 3, 0.003
"""The weight that all training instances keep in a schedule, beside those that the model finds similar."""
_MOST_RUNS, _MOST_RUNS_WITH_MODEL = 400_000, 6000
"""A schedule is made from a sample of so many runs. One that needs no model is made only once, and can afford more."""


class Neighbours(NamedTuple):
    rows: np.ndarray
    similarities: np.ndarray
    sharpness: float = 1.0
    """The power to which the probabilities of their winners are raised."""


@dataclass(frozen=True)
class WeightedRuns:
    """Training runs, weighted for one new instance. Times are multiples of its typical time."""

    times: np.ndarray
    weights: np.ndarray
    cutoff: float
    schedules: dict[tuple[bytes, int], PlanTable] = field(default_factory=dict)

    def schedule(self, allowed: np.ndarray, pick: int) -> PlanTable:
        if (key := (allowed.tobytes(), pick)) not in self.schedules:
            self.schedules[key] = best_schedule(self.times, self.weights, self.cutoff, allowed, pick)
        return self.schedules[key]


def weighted_runs(
    own: Arrays, size: float, probabilities: np.ndarray | None, neighbours: Neighbours | None
) -> WeightedRuns:
    """`own` holds a planner's arrays for one kind of problem. Without probabilities, only the size counts."""
    times, winners, limits = own["run_times"], own["run_winners"], own["run_limits"]
    usual, most = np.zeros(len(times)), _MOST_RUNS if probabilities is None else _MOST_RUNS_WITH_MODEL
    rows = np.flatnonzero(np.isfinite(own["run_sizes"]))
    rows = rows[sampled_rows(len(rows), max(most // times[0].size, 100))]
    usual[rows] = size_kernel(np.log(own["run_sizes"][rows] / size))
    weights = usual = usual / usual.sum()
    if probabilities is not None:
        if neighbours is None:
            similar = usual * (winners @ (probabilities / np.maximum(usual @ winners, 1e-12)))
        else:
            similar = np.bincount(neighbours.rows, neighbours.similarities, len(times)) * np.isfinite(own["run_sizes"])
            similar *= winners @ (similar @ winners) ** (neighbours.sharpness - 1)
        kept = _BESIDE_WINNERS if neighbours is None else _BESIDE_NEIGHBOURS
        weights = kept * usual + (1 - kept) * similar / (similar.sum() or 1.0)
    limited = usual * (limits > 0)
    return WeightedRuns(times, weights, float(limited @ limits / (limited.sum() or 1.0)))


def size_kernel(offsets: np.ndarray, bandwidth: float = 0.7) -> np.ndarray:
    """Gaussian weights for offsets in the log of the size, scaled so that the nearest instance in each row has 1."""
    squares = np.square(offsets / bandwidth)
    return np.exp((squares.min(axis=-1, keepdims=True) - squares) / 2)
