"""Asks a trained model which solver to run, and how to hedge that."""

from dataclasses import dataclass

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.problems import JobShop, Problem
from tspsel.running.plans import Phase, Plan, alone, solvers_of
from tspsel.solvers import Solver
from tspsel.study.advisers import Advice, Advisers, NoModelError
from tspsel.study.planner import Outlook, Planner
from tspsel.study.references import check_time_limit, default_limit

_SHOP_PLAN = (Phase({"tabu": 1.0}, 0.1), Phase({"tabu": 0.5, "cpsat": 0.5}))
_SAFE_SLOWNESS = 4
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
    planner = Planner(codec.solvers, advice.trained.planner)
    outlook = outlook_of(
        planner, problem.kind, problem.size, advice.outputs.classes[0], advice.familiar, advice.slowness
    )
    if outlook is None or outlook.excesses is None:
        if time_limit and not to_run:
            raise TspselError(
                f"{advice.model} learned from no traces, so it cannot answer for --time-limit. "
                "Train on runs from `tspsel label`, or use --model shipped-select."
            )
        asked = None
    else:  # Where nobody reaches the optimum, the question is who is nearest when `solve` stops.
        asked = time_limit or (default_limit(problem.size) if outlook.costs is None else None)
    to_optimum = advice.slowness * codec.expected_costs(advice.outputs, [problem.size])[0]
    costs, unit = (outlook.excess_at(asked)[: len(usable)], "excess") if outlook and asked else (to_optimum, codec.unit)
    scores = {solver: float(cost) for solver, cost, able in zip(codec.solvers, costs, usable, strict=True) if able}
    pick = codec.solvers[np.lexsort([to_optimum, costs, ~usable])[0]]
    plan = (outlook and outlook.plan(asked, usable)) or alone(pick)
    notes = advice.notes + ("the plan is therefore a safe one.",) * bool(outlook and not advice.familiar)
    if absent := [solver for solver in codec.solvers if solver not in scores]:
        notes += (f"left out, as not installed or not for this instance: {', '.join(absent)}.",)
    why = f"{pick} is the only solver at hand." if len(scores) == 1 else _why(advice, plan, outlook, asked)
    limit = time_limit or _patience(outlook, problem.size)
    return Selection(instance.name, advice.model, pick, scores, unit, notes, plan, why, limit)


def outlook_of(
    planner: Planner, kind: str, size: int, chances: np.ndarray, familiar: bool, slowness: float = 1.0
) -> Outlook | None:
    """A safe plan takes any solver to be as likely to win, and allows for all of them being much slower."""
    if familiar:
        return planner.outlook(kind, size, chances, slowness)
    return planner.outlook(kind, size, np.full(len(chances), 1 / len(chances)), slowness * _SAFE_SLOWNESS)


def _usable(advice: Advice, problem: Problem, to_run: bool) -> np.ndarray:
    """Solvers that are known only from a user's tables may be run by other means, so those all count."""
    solvers = advice.codec.solvers
    if not (to_run or advice.trained.card.solver_versions):
        return np.ones(len(solvers), bool)
    usable = np.array([solver is not None and not solver.refusal(problem) for solver in map(Solver.find, solvers)])
    if to_run and not usable.any():
        raise TspselError(
            f"none of the solvers of {advice.model} ({', '.join(solvers)}) is installed and applies. Give --solver."
        )
    return usable if usable.any() else ~usable


def _patience(outlook: Outlook | None, size: int) -> float:
    if outlook is None or outlook.costs is None:
        return default_limit(size)
    return float(f"{min(max(_PATIENCE * outlook.typical, _LEAST_PATIENCE), default_limit(size)):.2g}")


def _why(advice: Advice, plan: Plan, outlook: Outlook | None, time_limit: float | None) -> str:
    chances, used = dict(zip(advice.codec.solvers, advice.outputs.classes[0], strict=True)), solvers_of(plan)
    if outlook is None:
        return f"{used[0]} has the lowest expected cost, and {advice.model} holds no times to share the core by."
    if not advice.familiar:
        return "This plan did best on the most similar sizes, whichever solver was the quickest."
    if time_limit and (time_limit <= outlook.longest or outlook.costs is None):
        *opening, last = plan
        who = " and ".join(last.shares) + " together" * (len(last.shares) > 1)
        but = f", and {used[0]} makes sure of a tour first" * bool(opening)
        if time_limit > outlook.longest:
            return f"Judging by shorter runs and smaller instances, {who} will have the shortest tour{but}."
        return f"On instances like this one, {who} had the shortest tours after {time_limit:g} s{but}."
    favourite = max(used, key=chances.__getitem__)
    odds = f"{favourite} reaches the optimum first on {chances[favourite]:.0%} of instances like this one"
    if others := [solver for solver in used if solver != favourite]:
        return f"{odds}, and time for {' and '.join(others)} insures against the rest."
    return f"{odds}, and sharing the core would cost more than it saves."
