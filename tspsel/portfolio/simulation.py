"""Works out what plans would have cost on an instance, as the mean over all combinations of its stored runs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tspsel.running.plans import Phase, Plan
from tspsel.scenario import Runs
from tspsel.scenario.limits import PENALTY

_NO_TOUR = 0.25
"""Having no tour yet counts as the worst first tour of any run, or as this excess if that is more.

It is about the excess of a nearest-neighbour tour.
"""


class PlanTable(NamedTuple):
    """Many plans, as arrays."""

    shares: np.ndarray
    """(plans, phases, solvers)"""
    seconds: np.ndarray
    """(plans, phases). The last phase of each plan is infinite."""

    @classmethod
    def of(cls, plan: Plan, solvers: Sequence[str]) -> Self:
        shares = [[phase.shares.get(solver, 0.0) for solver in solvers] for phase in plan]
        return cls(np.array([shares]), np.array([[phase.seconds or np.inf for phase in plan]]))

    @classmethod
    def static(cls, shares: np.ndarray) -> Self:
        """Plans whose (plans, solvers) shares never change."""
        return cls(shares[:, None], np.full((len(shares), 1), np.inf))

    def stretched(self, factor: float) -> "PlanTable":
        return PlanTable(self.shares, self.seconds * factor)

    def plan(self, row: int, solvers: Sequence[str]) -> Plan:
        return tuple(
            Phase(
                {solvers[column]: float(shares[column]) for column in np.argsort(-shares) if shares[column]},
                float(seconds) if np.isfinite(seconds) else None,
            )
            for shares, seconds in zip(self.shares[row], self.seconds[row], strict=True)
            if seconds
        )

    def total_times(self, solver: int, times: np.ndarray) -> np.ndarray:
        """(plans, times): how long all solvers together have run when one solver has had each of these times."""
        total, left = np.zeros((len(self.shares), len(times))), times[None]
        with np.errstate(divide="ignore", invalid="ignore"):
            for share, seconds in zip(self.shares[:, :, solver].T, self.seconds.T, strict=True):
                total += np.where(left > 0, np.minimum(left / share[:, None], seconds[:, None]), 0)
                left = left - (share * seconds)[:, None]
        return total

    def solver_times(self, totals: np.ndarray) -> np.ndarray:
        """(totals, plans, solvers): how long each solver has run when all together have had each of these times."""
        starts = np.cumsum(np.insert(self.seconds[:, :-1], 0, 0, axis=1), axis=1)
        return np.einsum("mpq,pqs->mps", np.clip(totals[:, None, None] - starts, 0, self.seconds), self.shares)


def simulate(runs: Runs, instance: int, plans: PlanTable, most_runs: int | None = None, start: float = 0) -> np.ndarray:
    """Each plan's PAR10. A plan ends when its first solver finishes, and is penalised if that is after the limit.

    `start` is the part of the limit that has passed before the plan begins.
    """
    by_solver = runs.positions(instance, most_runs)
    positions = np.concatenate(by_solver)
    costs, censored, limit = runs.costs[positions], runs.censored[positions], runs.limits[positions].max() or np.inf
    if (costs[~censored] > limit).any():  # These costs are not plain times, so the limit does not apply to them.
        limit = np.inf
    ends = []
    for solver, own in enumerate(by_solver):
        times = plans.total_times(solver, np.where(runs.censored[own], np.inf, np.maximum(runs.costs[own], 1e-300)))
        ends.append(np.where(start + times > limit, np.inf, start + times))
    return _expected_minimum(ends, costs.max() if censored.any() else PENALTY * limit)


def simulate_excess(
    runs: Runs, instance: int, plans: PlanTable, limits: np.ndarray, most_runs: int | None = None
) -> np.ndarray:
    """(limits, plans): how far the best tour at each limit is above the reference."""
    assert runs.traces
    traces = [list(map(runs.traces.of, own)) for own in runs.positions(instance, most_runs)]
    no_tour = max([_NO_TOUR, *(excesses[0] for own in traces for _, excesses in own if excesses.size)])
    times = plans.solver_times(limits).reshape(-1, len(traces))
    reached = [
        np.column_stack([np.append(no_tour, excesses)[seconds.searchsorted(time)] for seconds, excesses in own])
        for own, time in zip(traces, times.T, strict=True)
    ]
    return _expected_minimum(reached, no_tour).reshape(len(limits), -1)


def excess_alone(runs: Runs, limits: np.ndarray) -> np.ndarray:
    """(instances, limits, solvers): the excess of each solver when it runs by itself."""
    instances, solvers = runs.counts.shape
    return np.array([simulate_excess(runs, row, PlanTable.static(np.eye(solvers)), limits) for row in range(instances)])


def _expected_minimum(samples: list[np.ndarray], worst: float) -> np.ndarray:
    """For each row, the mean of the least of one draw from each (rows, draws) array. Infinity counts as `worst`."""
    if all(own.shape[1] == 1 for own in samples):
        return np.nan_to_num(np.minimum.reduce(samples)[:, 0], posinf=worst)
    values = np.sort(np.hstack(samples), axis=1)
    all_above = np.prod([(own[:, None] > values[:, :, None]).mean(axis=2) for own in samples], axis=0)
    probabilities = -np.diff(all_above, axis=1, prepend=1.0)
    return (probabilities * np.where(probabilities > 0, np.where(np.isinf(values), worst, values), 0)).sum(axis=1)
