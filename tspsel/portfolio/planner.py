"""Turns any model's probabilities that each solver wins into a plan.

A planner holds what each candidate plan cost on the training instances of each kind, size and winner. A new instance
gets the plan that does best at its kind and size, with the winners weighted by the model's probabilities.

For more solvers than the candidates cover, or for instances without files, it holds the training runs themselves. It
then makes a schedule for those runs, weighted by size and by what the model says of the new instance.
"""

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from tspsel.models import Arrays
from tspsel.portfolio.simulation import PlanTable
from tspsel.portfolio.weighted_runs import Neighbours, WeightedRuns, weighted_runs
from tspsel.running.plans import Phase, Plan

LIMITS_PER_CITY = np.geomspace(1e-6, 1.0, 41)
"""Time limits are divided by the number of cities, because instances of different sizes are then about as far along."""
_PHASE_COST = 0.01
"""The share that a further phase must gain, since among hundreds of plans some do well by luck."""
_OPENING, _LATE_START = 0.05, 0.05
"""A solver gets the first `_OPENING` of the limit if, by then, its excess is `_LATE_START` below the plan's.

A solver that starts late may have no tour at all on an unusual instance. That is too rare and too costly to learn.
"""
_LEAST_RESCUES = 0.15


@dataclass(frozen=True)
class PlanEstimates:
    """What a planner expects of each candidate plan on one instance."""

    solvers: list[str]
    plans: PlanTable
    costs: np.ndarray | None
    """Each plan's relative PAR10, unless there are `runs` instead, or the instance has no target."""
    runs: WeightedRuns | None
    typical_seconds: float
    """What the best solver usually needs at this size."""
    limits: np.ndarray
    excesses: np.ndarray | None
    """(limits, plans), for the first plans only, which have one phase. None if the training runs had no traces."""
    cutoff: float
    """The limit that training runs of this size had, or 0 if that is not known."""
    rescues: np.ndarray
    """How often each solver finished where another timed out."""
    anytime_solvers: frozenset[str]
    probabilities: np.ndarray
    """The probability that each solver is the best, as the estimates assume it."""

    @property
    def has_target(self) -> bool:
        """False if the instance is too large for any solver to reach the optimum."""
        return self.costs is not None or self.runs is not None

    def plan(self, limit: float | None, usable: np.ndarray, pick: int) -> Plan | None:
        """The best plan that includes the pick and only usable solvers. None means that the pick should run alone."""
        return self.within(limit, usable, pick) if limit else self.to_optimum(usable, pick)

    def to_optimum(self, usable: np.ndarray, pick: int) -> Plan | None:
        """The quickest plan to the optimum.

        We have no data past the training cutoff, so after it the core is shared among the solvers that often finished
        where another timed out.
        """
        if self.runs and self.solvers[pick] in self.anytime_solvers:
            allowed = usable & [solver in self.anytime_solvers for solver in self.solvers]
            return self.runs.schedule(allowed, pick).stretched(self.typical_seconds).plan(0, self.solvers)
        if self.costs is None:
            return None
        costs = self.costs * (1 + _PHASE_COST * (self.plans.seconds > 0).sum(axis=1))
        *slices, last = self._best(np.where(self._led_by(pick), costs, np.inf), usable, pick)
        weights = usable * self.rescues
        weights = np.round(10 * weights / (weights.sum() or 1.0)) * (weights >= _LEAST_RESCUES * weights.sum())
        if np.count_nonzero(weights) < 2 or not self.cutoff or not self.anytime_solvers >= last.shares.keys():
            return (*slices, last)
        (hedge,) = PlanTable.static(weights[None] / weights.sum()).plan(0, self.solvers)
        if hedge.shares.keys() <= last.shares.keys():
            return (*slices, last)
        left = self.cutoff - sum(phase.seconds or 0.0 for phase in slices)
        return (*slices, replace(last, seconds=left), hedge) if left > 0 else (*slices, hedge)

    def within(self, limit: float, usable: np.ndarray, pick: int) -> Plan:
        """The plan that has the shortest tour at a limit. Past the training cutoff, it is the plan for the optimum."""
        if limit > self.cutoff and (plan := self.to_optimum(usable, pick)):
            return plan
        excess = self.excess_at(limit)
        plan = self._best(excess if self.costs is None else excess + 1e-9 * self.costs[: len(excess)], usable, pick)
        early = dict(compress(zip(self.solvers, self.excess_at(_OPENING * limit), strict=False), usable))
        opener = min(early, key=early.__getitem__)
        if min(map(early.__getitem__, plan[0].shares)) > early[opener] + _LATE_START and opener in self.anytime_solvers:
            return (Phase({opener: 1.0}, _OPENING * limit), *plan)
        return plan

    def excess_at(self, limit: float) -> np.ndarray:
        """The expected excess of each plan that has one phase. The first of these are the solvers by themselves."""
        assert self.excesses is not None
        return np.round([np.interp(np.log(limit), np.log(self.limits), column) for column in self.excesses.T], 8)

    def _best(self, losses: np.ndarray, usable: np.ndarray, pick: int) -> Plan:
        """Considers only plans whose last phase still has every solver that they started.

        A plan that gives a solver up looks best only where the training runs happen to lack a slow run.
        """
        shares = self._shares[: len(losses)]
        needs = shares.sum(axis=1) > 0
        fits = needs[:, pick] & ~needs[:, ~usable].any(axis=1) & ((shares[:, -1] > 0) == needs).all(axis=1)
        return self.plans.plan(int(np.where(fits, losses, np.inf).argmin()), self.solvers)

    def _led_by(self, pick: int) -> np.ndarray:
        """Marks the plans in which this solver has the largest share of some phase."""
        shares = self._shares
        return ((shares[:, :, pick] == shares.max(axis=2)) & (shares[:, :, pick] > 0)).any(axis=1)

    @property
    def _shares(self) -> np.ndarray:
        """(plans, phases, solvers), with zeros in the phases that take no time."""
        return self.plans.shares * (self.plans.seconds > 0)[:, :, None]


@dataclass(frozen=True)
class Planner:
    solvers: list[str]
    arrays: Arrays
    """What `learn_planner` found, as a model file stores it. It is empty if there were no seconds to learn from."""
    _usual_runs: dict[tuple[str, int], WeightedRuns] = field(default_factory=dict)
    """The runs as they are weighted without a model, which keep their schedules for the next instance."""

    def sizes(self, kind: str) -> tuple[float, float] | None:
        """The smallest and the largest training instance of this kind."""
        sizes = self.arrays.get(f"{kind}.sizes")
        return None if sizes is None else (float(sizes[0]), float(sizes[-1]))

    def estimates(
        self,
        kind: str,
        size: int,
        probabilities: np.ndarray | None,
        slowness: float = 1.0,
        neighbours: Neighbours | None = None,
    ) -> PlanEstimates | None:
        """Without probabilities, it assumes those that are usual at this size.

        This machine takes `slowness` times as long as the one that made the training runs.
        """
        own = {name.partition(".")[2]: array for name, array in self.arrays.items() if name.startswith(f"{kind}.")}
        if not own:
            return None
        near = int(np.abs(np.log(own["sizes"] / size)).argmin())
        typical = slowness * float(typical_seconds(own["sizes"], own["typical"], np.array(size)))
        has_target, runs = size <= self.arrays["largest"], None
        if has_target and "run_times" in own:
            kept = self._usual_runs if probabilities is None else {}
            if (kind, near) not in kept:
                kept[kind, near] = weighted_runs(own, own["sizes"][near], probabilities, neighbours)
            runs = kept[kind, near]
        probabilities = own["wins"][near] if probabilities is None else probabilities
        has_costs = has_target and "costs" in own
        return PlanEstimates(
            self.solvers,
            PlanTable(self.arrays["shares"], self.arrays["seconds"]).stretched(typical),
            probabilities @ own["costs"][near] if has_costs else None,
            runs,
            typical,
            slowness * size * LIMITS_PER_CITY,
            np.tensordot(probabilities, own["excesses"][near], 1) if "excesses" in own else None,
            slowness * size * float(own["longest"][near]),
            own["rescues"][near] if has_costs else np.zeros(len(self.solvers)),
            frozenset(compress(self.solvers, self.arrays["anytime"])),
            probabilities,
        )


def typical_seconds(sizes: np.ndarray, log_seconds_per_city: np.ndarray, size: np.ndarray) -> np.ndarray:
    return size * np.exp(np.interp(np.log(size), np.log(sizes), log_seconds_per_city))
