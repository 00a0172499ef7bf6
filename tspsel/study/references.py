"""The cost that runs aim at, and which stored runs still say what they said."""

from collections.abc import Iterable
from typing import NamedTuple

from tspsel.problems import reaches
from tspsel.running import Status
from tspsel.workspace import Entry, Origin, StoredRun

LARGE = 5000
"""Above this many cities nobody reaches the optimum in the time given, so runs compare by excess instead."""

REFERENCE_SOLVER = "eax:agree=3:population=100"
REFERENCE_SEED = 2**31 - 1
"""Not a seed of timed runs, which would otherwise replay the run that set their target."""
REFERENCE_LIMITS = 3
"""A reference run may take this many times the limit."""


class Reference(NamedTuple):
    cost: float
    proven: bool


def default_limit(size: int) -> float:
    """CPU seconds: a hundredth of the cities, from 1 to 120."""
    return min(max(round(size / 100, 1), 1.0), 120.0)


def reference_of(entry: Entry, runs: Iterable[StoredRun], imported_into: str | None = None) -> Reference | None:
    """The known optimum or else the best cost found here. A given optimum that a run has beaten is dropped."""
    measured = [run for run in runs if run.set_name == imported_into and run.origin is not Origin.GIVEN]
    best = min((run.cost for run in measured if run.cost is not None), default=None)
    if entry.optimum is not None and (best is None or reaches(entry.optimum, best)):
        return Reference(entry.optimum, proven=True)
    if best is None:
        return None
    # A bound above a real tour is wrong, and proves nothing.
    bounds = (run.bound for run in measured if run.bound is not None and reaches(run.bound, best))
    return Reference(best, proven=any(reaches(best, bound) for bound in bounds))


def reached(run: StoredRun, reference: Reference | None) -> bool:
    return reference is not None and run.cost is not None and reaches(run.cost, reference.cost)


def horizon(run: StoredRun, reference: Reference | None) -> float:
    """The longest limit for which this run shows what the solver would have done."""
    if reached(run, reference) or (run.status is Status.SOLVED and run.bound is not None and run.bound == run.cost):
        return float("inf")
    if run.status is Status.SOLVED:  # It stopped at a reference that has since been beaten.
        return 0.0
    return (run.time_limit or 0.0) if run.status is Status.TIMEOUT else float("inf")


def stands_for(run: StoredRun, limit: float, reference: Reference | None, *, anytime: bool) -> bool:
    return horizon(run, reference) >= limit and (anytime or run.time_limit == limit)
