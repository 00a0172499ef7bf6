"""What each solver costs on each instance."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tspsel.errors import TspselError
from tspsel.workspace import Entry, StoredRun, Workspace

log = logging.getLogger(__name__)
PENALTY = 10
HARDNESS_LABELS = ["easy", "hard"]
LEAST_COST = {"seconds": 1e-4, "effort": 1.0, "cost": 0.0}
"""Below this a cost is noise, which would dominate a ratio or a logarithm."""


class Trace(NamedTuple):
    """A run's improvements, which are read only when they are needed."""

    workspace: Workspace
    run: int | None
    reference: float

    def excesses(self) -> tuple[np.ndarray, np.ndarray]:
        """Their seconds, and how far their costs are above the reference."""
        seconds, costs, _ = self.workspace.trace_rows(self.run).T
        return seconds, (costs - self.reference) / (abs(self.reference) or 1.0)


class Score(NamedTuple):
    """What one run counts for."""

    cost: float
    solved: float = math.nan
    excess: float = math.nan
    limit: float = 0.0
    """In the unit of the cost, or 0 if it is not known."""
    cut_off: bool = False
    """Whether all that is known is that it needs more than the limit. The cost is then a penalty."""
    trace: Trace | None = None


@dataclass(frozen=True)
class Performance:
    """Only instances with a result for every solver. Nothing is filled in."""

    source: str
    unit: str
    solvers: list[str]
    entries: list[Entry]
    runs: list[list[list[Score]]]
    """For each instance, each solver's runs."""
    left_out: int
    versions: dict[str, str] = field(default_factory=dict)
    machines: frozenset[str] = frozenset()

    @cached_property
    def scores(self) -> np.ndarray:
        """(instances, solvers, fields of Score): the means over runs, with the time spent in place of the trace."""
        counts = np.array([len(own) for row in self.runs for own in row], np.intp)
        fields = np.array([(*run[:-1], 0.0) for row in self.runs for own in row for run in own])
        fields = fields.reshape(-1, len(Score._fields))
        fields[:, -1] = fields[:, 0] / np.where(fields[:, Score._fields.index("cut_off")], PENALTY, 1)
        means = np.add.reduceat(fields, np.cumsum(counts) - counts) / counts[:, None]
        return means.reshape(len(self.entries), len(self.solvers), len(Score._fields))

    @property
    def costs(self) -> np.ndarray:
        return self.scores[:, :, 0]

    @property
    def cut_off(self) -> np.ndarray:
        return self.scores[:, :, Score._fields.index("cut_off")]

    @property
    def spent(self) -> np.ndarray:
        """As `costs`, without penalties."""
        return self.scores[:, :, -1]

    @property
    def limits(self) -> np.ndarray:
        return self.scores[:, 0, Score._fields.index("limit")]

    @property
    def has_traces(self) -> bool:
        return bool(self.runs and self.runs[0][0][0].trace)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([entry.size for entry in self.entries])

    @cached_property
    def winners(self) -> np.ndarray:
        """Each instance's win, shared among ties. Where costs are equal, as when all time out, the better tour wins."""
        best = self.costs == self.costs.min(axis=1, keepdims=True)
        excess = np.where(best, np.nan_to_num(self.scores[:, :, 2], nan=np.inf), np.inf)
        best &= excess == excess.min(axis=1, keepdims=True)
        return best / best.sum(axis=1, keepdims=True)

    def subset(self, rows: Sequence[int]) -> "Performance":
        part = replace(self, entries=[self.entries[row] for row in rows], runs=[self.runs[row] for row in rows])
        vars(part)["scores"] = self.scores[list(rows)]
        return part

    def standing_for(self, limit: float) -> "Performance":
        """The instances whose traces show what every solver has by this limit."""
        if self.unit != "seconds" or not self.has_traces:
            raise TspselError("--time-limit needs the traces of timed runs. `tspsel label` makes them.")
        rows = np.flatnonzero((self.limits >= limit * (1 - 1e-9)) | (self.scores[:, :, 1] == 1).all(axis=1)).tolist()
        if short := len(self.entries) - len(rows):
            log.warning(
                "%d instances have unsolved runs shorter than %g s, and leaving them out flatters every solver. "
                "`tspsel label --time-limit` makes longer ones.",
                short,
                limit,
            )
        return replace(self.subset(rows), left_out=self.left_out + short)


@dataclass(frozen=True)
class Question:
    sets: tuple[str, ...] = ()
    """If empty, all."""
    solvers: Sequence[str] = ()
    """If empty, all that have results."""
    effort: bool = False
    """Whether to measure by search effort rather than seconds."""
    limit: Callable[[Entry], float] | None = None
    """By default, the longest that an instance's runs all stand for."""
    seeds: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    """By default, each solver's most recently run."""
    task: str = "select"
    hard_above: float | None = None
    """The cost that divides easy from hard. By default, the median."""


def no_effort(solver: str) -> TspselError:
    return TspselError(f"{solver} reports no search effort. Use --measure seconds, or other solvers.")


def as_cost(excess: float, limit: float) -> float:
    """Where nobody reaches the optimum, each percent of excess counts as one more limit."""
    return limit * min(1 + 100 * excess, PENALTY)


def penalised(run: StoredRun, solved: bool, limit: float, effort: bool) -> float:
    """The seconds or effort to the reference, or for a miss, ten times what the limit allows."""
    if not effort:
        return run.seconds if solved else PENALTY * limit
    if run.effort_used is None and run.seconds_used:  # Up to three cities, no solver is even asked.
        raise no_effort(run.solver)
    return run.effort or 0 if solved else PENALTY * (run.effort_used or 0) * limit / max(limit, run.seconds_used)
