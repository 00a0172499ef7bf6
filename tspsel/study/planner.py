"""Turns any model's chances of who wins into a plan.

Training instances are grouped by kind, size and winner, and every plan of the catalogue is replayed on each group.
A new instance gets the plan that does best on the groups of its kind and size, weighted by those chances.
"""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from tspsel.models import Arrays
from tspsel.running.plans import Phase, Plan
from tspsel.solvers import Solver
from tspsel.study.catalogue import all_plans, coarse_shares, sharing_solvers
from tspsel.study.performance import LEAST_COST, Performance
from tspsel.study.references import LARGE
from tspsel.study.replay import Plans, replay, replay_excess

_MOST_INSTANCES, _MOST_RUNS = 3000, 10
_PACES = np.geomspace(1e-6, 1.0, 41)
"""Time limits are held in seconds a city, at which instances of different sizes are about as far along."""
_WIDTH, _WIDTH_FOR_LIMITS = 0.7, 0.4
"""How far in log size an instance counts."""
_FURTHEST_LOAN = np.log(8)
"""Where no run of a size was long enough for a limit, sizes this far off stand in."""
_PHASE_COST = 0.01
"""What a further phase must gain, since among hundreds of plans some do well by luck."""
_OPENING, _LATE_START = 0.05, 0.05
"""Where a plan would be this much further off than a solver after this share of the limit, that solver opens it.

A solver that starts late may have no tour at all on an odd instance, which is too rare and too dear to learn.
"""
_LEAST_RESCUES = 0.15
_DOUBT = 1.0
"""Each winner's group also holds this many average instances, so that no plan trusts a model or a few runs blindly."""


@dataclass(frozen=True)
class Outlook:
    """What a planner expects of one instance."""

    solvers: list[str]
    plans: Plans
    costs: np.ndarray | None
    """Each plan's relative PAR10. None where instances are too large for anyone to reach the optimum."""
    typical: float
    """Seconds that the best solver needs."""
    limits: np.ndarray
    excesses: np.ndarray | None
    """(limits, the first plans). None if there were no traces."""
    longest: float
    """The limit that runs of this size had, or 0."""
    rescues: np.ndarray
    """How often each solver finished where another was cut off."""
    anytime: frozenset[str]
    probabilities: np.ndarray
    """That each solver is the best, as the plans assume."""

    def to_optimum(self, usable: np.ndarray, pick: int) -> Plan | None:
        """Runs say nothing of what pays after their limit, so from then on all who tend to finish get a share."""
        if self.costs is None:
            return None
        costs = self.costs * (1 + _PHASE_COST * (self.plans.seconds > 0).sum(axis=1))
        *slices, last = self._best(np.where(self._led_by(pick), costs, np.inf), usable, pick)
        weights = usable * self.rescues
        weights = np.round(10 * weights / (weights.sum() or 1.0)) * (weights >= _LEAST_RESCUES * weights.sum())
        if np.count_nonzero(weights) < 2 or not self.longest or not self.anytime >= last.shares.keys():
            return (*slices, last)
        (hedge,) = Plans.lasting(weights[None] / weights.sum()).plan(0, self.solvers)
        left = self.longest - sum(phase.seconds or 0.0 for phase in slices)
        if hedge.shares.keys() <= last.shares.keys():
            return (*slices, last)
        return (*slices, *[replace(last, seconds=left)] * (left > 0), hedge)

    def within(self, limit: float, usable: np.ndarray, pick: int) -> Plan:
        """The plan with the shortest tour by then. With more time than any run had, that is the quickest to the end."""
        if limit > self.longest and (plan := self.to_optimum(usable, pick)):
            return plan
        excess = self.excess_at(limit)
        plan = self._best(excess if self.costs is None else excess + 1e-9 * self.costs[: len(excess)], usable, pick)
        early = dict(compress(zip(self.solvers, self.excess_at(_OPENING * limit), strict=False), usable))
        opener = min(early, key=early.__getitem__)
        if min(map(early.__getitem__, plan[0].shares)) > early[opener] + _LATE_START and opener in self.anytime:
            return (Phase({opener: 1.0}, _OPENING * limit), *plan)
        return plan

    def plan(self, limit: float | None, usable: np.ndarray, pick: int) -> Plan | None:
        """None means to run the pick alone."""
        return self.within(limit, usable, pick) if limit else self.to_optimum(usable, pick)

    def excess_at(self, limit: float) -> np.ndarray:
        """Of each of the first plans, which begin with each solver alone."""
        assert self.excesses is not None
        return np.round([np.interp(np.log(limit), np.log(self.limits), column) for column in self.excesses.T], 8)

    def _best(self, losses: np.ndarray, usable: np.ndarray, pick: int) -> Plan:
        """Of the plans that need only usable solvers, among them the pick, and that never give one of them up.

        A plan that gives a solver up looks best only where the training runs happen to lack a slow one.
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
        """(plans, phases, solvers), with zeros in phases that take no time."""
        return self.plans.shares * (self.plans.seconds > 0)[:, :, None]


@dataclass(frozen=True)
class Planner:
    solvers: list[str]
    arrays: Arrays
    """Empty where there were no seconds to learn from. A model's file holds them."""

    @classmethod
    def fit(cls, table: Performance, limits_above: int = 0) -> Self:
        """Time limits, which take longest to learn, are learned only from instances above that size."""
        if table.unit != "seconds":
            return cls(table.solvers, {})
        table = table.subset(np.random.default_rng(0).permutation(len(table.entries))[:_MOST_INSTANCES].tolist())
        # A solver that plans by its limit would not know what part of it it gets.
        anytime = [solver is None or solver.anytime for solver in map(Solver.find, table.solvers)]
        sharing = sharing_solvers(table.costs, np.flatnonzero(anytime).tolist())
        plans = all_plans(len(table.solvers), sharing)
        lasting = Plans.lasting(coarse_shares(len(table.solvers), sharing))
        arrays = plans._asdict() | {"anytime": np.array(anytime)}
        for kind in {entry.kind for entry in table.entries}:
            part = table.subset([row for row, entry in enumerate(table.entries) if entry.kind == kind])
            steps = int(np.ceil(np.log2(part.sizes.max() / part.sizes.min()) * 2)) + 1
            sizes = np.geomspace(part.sizes.min(), part.sizes.max(), steps)
            weights = _nearness(np.log(part.sizes / sizes[:, None]), _WIDTH_FOR_LIMITS)
            learned = {"sizes": sizes, "longest": weights @ (part.limits / part.sizes) / weights.sum(axis=1)}
            learned |= {"wins": weights @ part.winners / weights.sum(axis=1, keepdims=True)}
            learned |= _learn_times(part, sizes, plans, anytime)
            timed = part.subset(np.flatnonzero(part.sizes > limits_above).tolist())
            learned |= _learn_limits(timed, sizes, lasting) if timed.has_traces else {}
            arrays |= {f"{kind}.{name}": array.astype(np.float32) for name, array in learned.items()}
        return cls(table.solvers, arrays | {"largest": np.array(LARGE if table.has_traces else np.inf)})

    def sizes(self, kind: str) -> tuple[float, float] | None:
        """The smallest and the largest training instance of this kind."""
        sizes = self.arrays.get(f"{kind}.sizes")
        return None if sizes is None else (float(sizes[0]), float(sizes[-1]))

    def outlook(self, kind: str, size: int, chances: np.ndarray | None, slowness: float = 1.0) -> Outlook | None:
        """Without chances, those usual at this size. This machine takes `slowness` times as long as the runs' did."""
        own = {name.partition(".")[2]: array for name, array in self.arrays.items() if name.startswith(f"{kind}.")}
        if not own:
            return None
        near = np.abs(np.log(own["sizes"] / size)).argmin()
        typical = slowness * float(_typical(own["sizes"], own["typical"], np.array(size)))
        chances = own["wins"][near] if chances is None else chances
        racing = "costs" in own and size <= self.arrays["largest"]
        return Outlook(
            self.solvers,
            Plans(self.arrays["shares"], self.arrays["seconds"]).stretched(typical),
            chances @ own["costs"][near] if racing else None,
            typical,
            slowness * size * _PACES,
            np.tensordot(chances, own["excesses"][near], 1) if "excesses" in own else None,
            slowness * size * float(own["longest"][near]),
            own["rescues"][near] if racing else np.zeros(len(self.solvers)),
            frozenset(compress(self.solvers, self.arrays["anytime"])),
            chances,
        )


def _typical(sizes: np.ndarray, log_seconds_a_city: np.ndarray, size: np.ndarray) -> np.ndarray:
    return size * np.exp(np.interp(np.log(size), np.log(sizes), log_seconds_a_city))


def _learn_times(table: Performance, sizes: np.ndarray, plans: Plans, anytime: list[bool]) -> Arrays:
    racing = table.subset(np.flatnonzero((table.sizes <= LARGE) | (not table.has_traces)).tolist())
    if not racing.entries:
        return {"typical": np.zeros(len(sizes))}
    weights = _nearness(np.log(racing.sizes / sizes[:, None]), _WIDTH)
    best = np.maximum(racing.spent.min(axis=1), LEAST_COST["seconds"])
    typical = weights @ np.log(best / racing.sizes) / weights.sum(axis=1)
    units = _typical(sizes, typical, racing.sizes)
    costs = [
        replay([own[:_MOST_RUNS] for own in runs], plans.stretched(unit)) / unit
        for runs, unit in zip(racing.runs, units, strict=True)
    ]
    return {
        "typical": typical,
        "costs": _by_winner(weights, racing.winners, np.array(costs)),
        "rescues": weights @ (anytime * (1 - racing.cut_off) * racing.cut_off.sum(axis=1, keepdims=True)),
    }


def _learn_limits(table: Performance, sizes: np.ndarray, plans: Plans) -> Arrays:
    pairs = zip(table.runs, table.sizes, strict=True)
    excesses = np.array([replay_excess([own[:_MOST_RUNS] for own in runs], plans, n * _PACES) for runs, n in pairs])
    longest, offsets = table.limits / table.sizes, np.log(table.sizes / sizes[:, None])
    learned: list[np.ndarray] = []
    for step, pace in enumerate(_PACES):
        known = np.where((pace <= longest) | (step == 0), offsets, 100.0)
        means = _by_winner(_nearness(known, _WIDTH_FOR_LIMITS), table.winners, excesses[:, step])
        too_far = np.abs(known).min(axis=1) > _FURTHEST_LOAN
        learned.append(np.where(too_far[:, None, None], learned[-1], means) if learned else means)
    return {"excesses": np.stack(learned, axis=2)}


def _nearness(offsets: np.ndarray, width: float) -> np.ndarray:
    """(sizes, instances), with 1 for the nearest."""
    squares = np.square(offsets / width)
    return np.exp((squares.min(axis=1, keepdims=True) - squares) / 2)


def _by_winner(weights: np.ndarray, winners: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """(sizes, winners, plans): weighted means of the (instances, plans) losses."""
    shares = weights[:, None] * winners.T + _DOUBT * (weights / weights.sum(axis=1, keepdims=True))[:, None]
    return shares @ losses / shares.sum(axis=2, keepdims=True)
