"""Asks a trained model which solver to run, and how to hedge that."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.problems import JobShop, Problem, Tsp
from tspsel.running.plans import Phase, Plan, solvers_of
from tspsel.solvers import Solver
from tspsel.study.advisers import Advice, Advisers, NoModelError
from tspsel.study.deciding import Decision, Evidence, decide
from tspsel.study.planner import Outlook, Planner
from tspsel.study.references import check_time_limit, default_limit

_SHOP_PLAN = (Phase({"tabu": 1.0}, 0.1), Phase({"tabu": 0.5, "cpsat": 0.5}))
_PATIENCE, _LEAST_PATIENCE = 30, 0.25
"""`solve` gives up after this many times the typical time to the optimum, and at least this many seconds."""


@dataclass(frozen=True)
class Selection:
    instance: str
    model: str | None
    """None for the fixed plan of job shops."""
    solver: str
    scores: dict[str, float]
    """Each solver's expected cost. The lowest is the pick."""
    unit: str
    """`seconds` (PAR10), `effort`, `excess` over the optimum, or `error`: the chance that another solver is better."""
    notes: tuple[str, ...]
    plan: Plan
    why: str
    time_limit: float
    """The one asked for, or else the seconds after which `solve` stops by itself."""


def select(
    advisers: Advisers, instance: Instance, time_limit: float | None = None, *, to_run: bool = False
) -> Selection:
    """A plan that is `to_run` now has only installed solvers, and makes do with any model for any limit."""
    check_time_limit(time_limit)
    problem = instance.problem
    try:
        advice = advisers.ask(problem)
    except NoModelError:
        if not isinstance(problem, JobShop):
            raise
        why = "tabu finds good schedules soonest, and cpsat may prove one optimal."
        note = "no selector has learned from job shops, so this is a safe plan."
        limit = time_limit or default_limit(problem.size)
        return Selection(instance.name, None, "tabu", {}, "seconds", (note,), _SHOP_PLAN, why, limit)
    codec, usable = advice.codec, _usable(advice, problem, to_run)
    evidence = advice.calibration.evidence(problem.kind, problem.size, advice.outputs)
    decision = decide(Planner(codec.solvers, advice.trained.planner), evidence, time_limit, usable, advice.slowness)
    if time_limit and not decision.time_limit and not to_run:
        raise TspselError(
            f"{advice.model} learned from no traces, so it cannot answer for --time-limit. "
            "Train on runs from `tspsel label`, or use --model shipped-select."
        )
    scores = dict(compress(zip(codec.solvers, decision.scores.tolist(), strict=True), usable))
    notes, unit = advice.notes, "excess" if decision.time_limit else codec.unit
    if decision.safe:
        notes += ("the plan is therefore a safe one.",)
    if absent := [solver for solver in codec.solvers if solver not in scores]:
        notes += (f"left out, as not installed or not for this instance: {', '.join(absent)}.",)
    why = f"{decision.solver} is the only solver at hand." if len(scores) == 1 else _why(advice, evidence, decision)
    limit = time_limit or _patience(decision.outlook, problem.size)
    return Selection(instance.name, advice.model, decision.solver, scores, unit, notes, decision.plan, why, limit)


def _usable(advice: Advice, problem: Problem, to_run: bool) -> np.ndarray:
    """Solvers that are known only from a user's tables may be run by other means, so those all count."""
    solvers = advice.codec.solvers
    if not (to_run or advice.trained.card.solver_versions):
        return np.ones(len(solvers), bool)
    found = list(map(Solver.find, solvers))
    usable = np.array([solver is not None and not solver.refusal(problem) for solver in found])
    if isinstance(problem, Tsp) and problem.shared_file:
        in_place = usable & [solver is not None and solver.reads_in_place for solver in found]
        usable = in_place if in_place.any() else usable
    if to_run and not usable.any():
        raise TspselError(
            f"none of the solvers of {advice.model} ({', '.join(solvers)}) is installed and applies. Give --solver."
        )
    return usable if usable.any() else ~usable


def _patience(outlook: Outlook | None, size: int) -> float:
    if outlook is None or outlook.costs is None:
        return default_limit(size)
    return float(f"{min(max(_PATIENCE * outlook.typical, _LEAST_PATIENCE), default_limit(size)):.2g}")


def _why(advice: Advice, evidence: Evidence, decision: Decision) -> str:
    """It begins with the pick, and accounts for every other solver in the plan."""
    pick, outlook, limit = decision.solver, decision.outlook, decision.time_limit
    if outlook is None:
        return f"{pick} has the lowest expected cost, and {advice.model} holds no times to share the core by."
    others = " and ".join(solver for solver in solvers_of(decision.plan) if solver != pick)
    alike = "like this one" if evidence.probabilities is not None else "of this size"
    if decision.safe:
        return f"{pick} is the best guess, and this plan did best on the nearest sizes, whichever solver was quickest."
    if limit and (limit <= outlook.longest or outlook.costs is None):
        basis = f"on instances {alike}" if limit <= outlook.longest else "judging by shorter runs and smaller instances"
        hedge = f", and sharing the time with {others} does better still" if others else ""
        return f"{pick} is the best single solver for {limit:g} s, {basis}{hedge}."
    chances = dict(zip(outlook.solvers, outlook.probabilities, strict=True))
    favourite = max([pick, *chances], key=chances.__getitem__)
    odds = f"{favourite} wins on {chances[favourite]:.0%} of instances {alike}"
    hedge = f"time for {others} insures against a slow run" if others else "sharing the core would not pay"
    if favourite == pick:
        return f"{odds}, and {hedge}."
    return f"{pick} has the lowest expected cost by itself, although {odds}, and {hedge}."
