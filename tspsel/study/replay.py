"""What plans would have cost on an instance's stored runs, as the mean over all combinations of those runs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tspsel.running.plans import Phase, Plan
from tspsel.study.performance import PENALTY, Score

Runs = Sequence[Sequence[Score]]
"""Each solver's runs on one instance."""
_NO_TOUR = 0.25
"""No tour counts as the worst that any run began with, and as at least this excess, a nearest-neighbour tour's."""


class Plans(NamedTuple):
    """Many plans, as arrays."""

    shares: np.ndarray
    """(plans, phases, solvers)"""
    seconds: np.ndarray
    """(plans, phases). The last of each is infinite."""

    @classmethod
    def of(cls, plan: Plan, solvers: Sequence[str]) -> Self:
        shares = [[phase.shares.get(solver, 0.0) for solver in solvers] for phase in plan]
        return cls(np.array([shares]), np.array([[phase.seconds or np.inf for phase in plan]]))

    @classmethod
    def lasting(cls, shares: np.ndarray) -> Self:
        """From (plans, solvers) shares that never change."""
        return cls(shares[:, None], np.full((len(shares), 1), np.inf))

    def stretched(self, factor: float) -> "Plans":
        return Plans(self.shares, self.seconds * factor)

    def plan(self, row: int, solvers: Sequence[str]) -> Plan:
        return tuple(
            Phase(
                {solvers[column]: float(shares[column]) for column in np.argsort(-shares) if shares[column]},
                float(seconds) if np.isfinite(seconds) else None,
            )
            for shares, seconds in zip(self.shares[row], self.seconds[row], strict=True)
            if seconds
        )

    def total_at(self, solver: int, own: np.ndarray) -> np.ndarray:
        """(plans, moments): the time of all together when a solver's own clock shows these moments."""
        total, left = np.zeros((len(self.shares), len(own))), own[None]
        with np.errstate(divide="ignore", invalid="ignore"):
            for share, seconds in zip(self.shares[:, :, solver].T, self.seconds.T, strict=True):
                total += np.where(left > 0, np.minimum(left / share[:, None], seconds[:, None]), 0)
                left = left - (share * seconds)[:, None]
        return total

    def own_at(self, totals: np.ndarray) -> np.ndarray:
        """(moments, plans, solvers): each solver's own clock when all together have had these times."""
        starts = np.cumsum(np.insert(self.seconds[:, :-1], 0, 0, axis=1), axis=1)
        return np.einsum("mpq,pqs->mps", np.clip(totals[:, None, None] - starts, 0, self.seconds), self.shares)


def replay(runs: Runs, plans: Plans) -> np.ndarray:
    """Each plan's PAR10. The first solver to finish ends it, and if it passes the limit it is penalised as a run is."""
    limit = max(run.limit for own in runs for run in own) or np.inf
    if any(run.cost > limit and not run.cut_off for own in runs for run in own):  # These costs are not plain times.
        limit = np.inf
    worst = max(run.cost for own in runs for run in own)
    if not any(run.cut_off for own in runs for run in own):
        worst = PENALTY * limit
    ends = []
    for solver, own in enumerate(runs):
        times = plans.total_at(solver, np.array([np.inf if run.cut_off else max(run.cost, 1e-300) for run in own]))
        ends.append(np.where(times > limit, np.inf, times))
    return _mean_of_least(ends, worst)


def replay_excess(runs: Runs, plans: Plans, limits: np.ndarray) -> np.ndarray:
    """(limits, plans): how far the best tour at each limit is above the reference."""
    curves = [[run.trace.excesses() for run in own if run.trace] for own in runs]
    none = max([_NO_TOUR, *(excesses[0] for own in curves for _, excesses in own if excesses.size)])
    clocks = plans.own_at(limits).reshape(-1, len(runs))
    reached = [
        np.column_stack([np.append(none, excesses)[seconds.searchsorted(clock)] for seconds, excesses in own])
        for own, clock in zip(curves, clocks.T, strict=True)
    ]
    return _mean_of_least(reached, none).reshape(len(limits), -1)


def _mean_of_least(samples: list[np.ndarray], worst: float) -> np.ndarray:
    """For each row, of one independent draw from each (rows, draws) array. Infinity counts as `worst`."""
    if all(own.shape[1] == 1 for own in samples):
        return np.nan_to_num(np.minimum.reduce(samples)[:, 0], posinf=worst)
    values = np.sort(np.hstack(samples), axis=1)
    all_above = np.prod([(own[:, None] > values[:, :, None]).mean(axis=2) for own in samples], axis=0)
    chances = -np.diff(all_above, axis=1, prepend=1.0)
    return (chances * np.where(chances > 0, np.where(np.isinf(values), worst, values), 0)).sum(axis=1)
