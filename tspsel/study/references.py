"""The cost that runs aim at, and which stored runs still say what they said."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tspsel.errors import TspselError
from tspsel.problems import reaches
from tspsel.running import Status
from tspsel.workspace import Entry, Origin, StoredRun

LARGE = 5000
"""Above this many cities nobody reaches the optimum in the time given, so runs compare by excess instead."""

REFERENCE_SOLVER = "eax:agree=3:population=100"
SHOP_REFERENCE_SOLVER = "tabu"
REFERENCE_SEED = 2**31 - 1
"""Not a seed of timed runs, which would otherwise replay the run that set their target."""
REFERENCE_LIMITS = 3
"""A reference run may take this many times the limit."""


class Reference(NamedTuple):
    cost: float
    proven: bool
    taken_as_optimum: bool
    """Whether a run that reaches it has nothing left to find."""


def default_limit(size: int) -> float:
    """CPU seconds: a hundredth of the cities, from 1 to 120."""
    return min(max(round(size / 100, 1), 1.0), 120.0)


def check_time_limit(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise TspselError(f"the time limit must be a positive number of seconds, not {seconds}.")


def reference_of(entry: Entry, runs: Iterable[StoredRun], imported_into: str | None = None) -> Reference | None:
    """The given optimum, unless runs contradict it, or else the best cost found."""
    measured = [run for run in runs if run.set_name == imported_into and run.origin is not Origin.GIVEN]
    best = min((run.cost for run in measured if run.cost is not None), default=None)
    return reference_from(entry, best, [run.bound for run in measured])


def reference_from(entry: Entry, best: float | None, bounds: Iterable[float | None]) -> Reference | None:
    if best is None:
        return None if entry.optimum is None else Reference(entry.optimum, True, True)
    # A bound above a real tour is wrong, and proves nothing.
    bound = max((bound for bound in bounds if bound is not None and reaches(bound, best)), default=-math.inf)
    if entry.optimum is not None and _is_credible(entry.optimum, best, bound):
        return Reference(entry.optimum, True, True)
    proven = reaches(best, bound)
    return Reference(best, proven, proven or entry.size <= LARGE)


def _is_credible(optimum: float, best: float, bound: float) -> bool:
    """Not beaten, not below a proven bound, and not merely a real cost cut to fewer digits, which no run can reach."""
    digits = len(repr(float(optimum)).removesuffix(".0").partition(".")[2])
    is_rounded = not reaches(best, optimum) and round(best, digits) == optimum
    return reaches(optimum, best) and (bound == -math.inf or reaches(bound, optimum)) and not is_rounded


def reached(run: StoredRun, reference: Reference | None) -> bool:
    return reference is not None and run.cost is not None and reaches(run.cost, reference.cost)


def horizon(run: StoredRun, reference: Reference | None) -> float:
    """The longest limit for which this run shows what the solver would have done."""
    if run.status is Status.TIMEOUT:
        at_optimum = reference and reference.taken_as_optimum and reached(run, reference) and run.origin is Origin.TIMED
        return math.inf if at_optimum else run.time_limit or 0.0
    return 0.0 if is_stale(run, reference) else math.inf


def is_stale(run: StoredRun, reference: Reference | None) -> bool:
    """Whether it stopped at a target that has since been beaten."""
    if (reference and run.cost == reference.cost) or run.status is not Status.SOLVED:
        return False
    if run.cost is None or run.target is None:
        return False
    proved = run.bound is not None and reaches(run.cost, run.bound)
    return not proved and not reached(run, reference)


def outdated(runs: Sequence[StoredRun], reference: Reference | None) -> set[str]:
    """The solvers with a seed whose latest timed run is stale."""
    latest = {(run.solver, run.seed): run for run in runs if run.origin is Origin.TIMED}
    return {run.solver for run in latest.values() if is_stale(run, reference)}


def stands_for(run: StoredRun, limit: float, reference: Reference | None, *, anytime: bool) -> bool:
    if run.status.failed and limit < run.seconds_used:  # It would have been stopped before it failed.
        return False
    return horizon(run, reference) >= limit and (anytime or run.time_limit == limit)
