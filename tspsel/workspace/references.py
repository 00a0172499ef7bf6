"""The reference cost that runs aim at, and which stored runs are still valid for it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tspsel.errors import TspselError
from tspsel.problems import reaches
from tspsel.running import Status
from tspsel.scenario.limits import PENALTY, has_target
from tspsel.solvers import Solver
from tspsel.wording import command, option
from tspsel.workspace.records import InstanceRecord, Origin, StoredRun


class Reference(NamedTuple):
    cost: float
    proven: bool
    taken_as_optimum: bool
    """Whether a run that reaches it has nothing left to find."""


def reference_of(
    record: InstanceRecord, runs: Iterable[StoredRun], imported_into: str | None = None
) -> Reference | None:
    """The given optimum, unless runs contradict it. Otherwise it is the best cost found."""
    measured = [run for run in runs if run.set_name == imported_into and run.origin is not Origin.GIVEN]
    best = min((run.cost for run in measured if run.cost is not None), default=None)
    return reference_from(record, best, [run.bound for run in measured])


def best_known(record: InstanceRecord, runs: Iterable[StoredRun]) -> Reference | None:
    """Costs do not depend on the machine, so unlike `reference_of`, this counts imported runs too."""
    return reference_of(record, [run._replace(set_name=None) for run in runs])


def reference_from(record: InstanceRecord, best: float | None, bounds: Iterable[float | None]) -> Reference | None:
    if best is None:
        return None if record.optimum is None else Reference(record.optimum, True, True)
    # A bound above the cost of a real tour is wrong, and proves nothing.
    bound = max((bound for bound in bounds if bound is not None and reaches(bound, best)), default=-math.inf)
    if record.optimum is not None and _is_credible(record.optimum, best, bound):
        return Reference(record.optimum, True, True)
    proven = reaches(best, bound)
    return Reference(best, proven, proven or has_target(record.size))


def _is_credible(optimum: float, best: float, bound: float) -> bool:
    """A given optimum is wrong if a run beat it, or if it is below a proven bound.

    It is also of no use if it is a real cost that was rounded to fewer digits, since no run can reach that.
    """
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
    """Whether the run stopped at a target that has since been beaten."""
    if (reference and run.cost == reference.cost) or run.status is not Status.SOLVED:
        return False
    if run.cost is None or run.target is None:
        return False
    proved = run.bound is not None and reaches(run.cost, run.bound)
    return not proved and not reached(run, reference)


def solvers_with_stale_runs(runs: Sequence[StoredRun], reference: Reference | None) -> set[str]:
    latest = {(run.solver, run.seed): run for run in runs if run.origin is Origin.TIMED}
    return {run.solver for run in latest.values() if is_stale(run, reference)}


def covers_limit(run: StoredRun, limit: float, reference: Reference | None, *, anytime: bool) -> bool:
    """Whether a stored run shows what a run with this limit would have done."""
    if run.status.failed and limit < run.seconds_used:  # It would have been stopped before it failed.
        return False
    return horizon(run, reference) >= limit and (anytime or run.time_limit == limit)


def penalised_cost(run: StoredRun, solved: bool, limit: float, unit: str) -> float:
    """The seconds or effort that a run needed. A miss costs ten times what the limit allows."""
    if unit == "seconds":
        return run.seconds if solved else PENALTY * limit
    check_effort(run)
    return run.effort or 0 if solved else PENALTY * (run.effort_used or 0) * limit / max(limit, run.seconds_used)


def lacks_effort(run: StoredRun) -> bool:
    return run.effort_used is None and run.seconds_used > 0  # With up to three cities, no solver is even asked.


def check_effort(run: StoredRun) -> None:
    if not lacks_effort(run):
        return
    if not ((solver := Solver.find(run.solver)) and solver.reports_effort):
        raise TspselError(
            f"{run.solver} reports no search effort. Use {option('measure', 'seconds')}, or other solvers."
        )
    again = command("label", solvers=run.solver, measure="effort")
    if run.set_name:
        raise TspselError(
            f"the imported runs of {run.solver} have no search effort. "
            f"Label the instances again with {again}, and then use {option('source', 'measured')}."
        )
    raise TspselError(
        f"some stored runs of {run.solver} have no search effort. "
        f"Label again with {again}, and the same {option('runs')} and {option('time_limit')} as before."
    )
