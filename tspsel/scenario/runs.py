"""The scores of repeated runs of several solvers on several instances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

LEAST_COST = {"seconds": 1e-4, "effort": 1.0}
"""For each unit, the cost below which differences are noise that would dominate a ratio or a logarithm."""


class RunScore(NamedTuple):
    """What one run counts for."""

    cost: float
    solved: bool = True
    excess: float = np.nan
    """How far its best solution is above the reference, as a share of the reference."""
    limit: float = 0.0
    """In the unit of the cost, or 0 if the limit is not known."""
    censored: bool = False
    """Whether we know only that the run needs more than its limit. Its cost is then a penalty."""


class Traces(NamedTuple):
    """When each run improved its solution."""

    seconds: np.ndarray
    excesses: np.ndarray
    spans: np.ndarray
    """(runs, 2): where each run's improvements begin and end in the two arrays above."""

    def of(self, run: int) -> tuple[np.ndarray, np.ndarray]:
        start, end = self.spans[run]
        return self.seconds[start:end], self.excesses[start:end]


@dataclass(frozen=True)
class Runs:
    """An array for each field of `RunScore`, ordered by instance, then by solver, and then by seed."""

    unit: str
    """`seconds` or `effort`. It is empty if there are no runs."""
    counts: np.ndarray
    """(instances, solvers): how many runs there are of each."""
    costs: np.ndarray
    solved: np.ndarray
    excesses: np.ndarray
    limits: np.ndarray
    censored: np.ndarray
    traces: Traces | None = None

    @classmethod
    def of(cls, unit: str, scores: Sequence[Sequence[Sequence[RunScore]]], solvers: int) -> Self:
        """From a list of runs for each solver on each instance."""
        counts = np.array([len(repeats) for row in scores for repeats in row], np.intp).reshape(len(scores), solvers)
        flat = np.array([score for row in scores for repeats in row for score in repeats], np.float64)
        costs, solved, excesses, limits, censored = flat.reshape(-1, len(RunScore._fields)).T
        return cls(unit, counts, costs, solved > 0, excesses, limits, censored > 0)

    @property
    def are_timed(self) -> bool:
        return self.unit == "seconds"

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum(self.counts).reshape(self.counts.shape) - self.counts

    @property
    def solver_columns(self) -> np.ndarray:
        """The solver of each run."""
        return np.indices(self.counts.shape)[1].repeat(self.counts.ravel())

    def positions(self, instance: int, most: int | None = None) -> list[np.ndarray]:
        """For each solver, where its runs on an instance are in the arrays. `most` keeps only the first few."""
        pairs = zip(self._starts[instance].tolist(), self.counts[instance].tolist(), strict=True)
        return [np.arange(start, start + count)[:most] for start, count in pairs]

    def table(self, width: int) -> np.ndarray:
        """(instances, solvers, width) positions of runs. Where there are fewer runs, they are repeated in turn."""
        return self._starts[:, :, None] + np.arange(width) % self.counts[:, :, None]

    def mean(self, values: np.ndarray) -> np.ndarray:
        """(instances, solvers): the means of an array that has a value for each run."""
        return np.add.reduceat(values.astype(np.float64), self._starts.ravel()).reshape(self.counts.shape) / self.counts

    def subset(self, instances: np.ndarray) -> Self:
        counts = self.counts[instances]
        shifts = self._starts[instances].ravel() - (np.cumsum(counts) - counts.ravel())
        kept = shifts.repeat(counts.ravel()) + np.arange(counts.sum())
        arrays = {name: getattr(self, name)[kept] for name in ("costs", "solved", "excesses", "limits", "censored")}
        traces = self.traces and self.traces._replace(spans=self.traces.spans[kept])
        return replace(self, counts=counts, traces=traces, **arrays)
