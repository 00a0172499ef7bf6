"""Asks a trained model which solver to run, and how to hedge that choice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tspsel.arguments import check_positive
from tspsel.errors import TspselError
from tspsel.portfolio.planner import PlanEstimates, Planner
from tspsel.problems import UNKNOWN_KIND, Problem
from tspsel.running.plans import Phase, Plan, restricted, solvers_of
from tspsel.scenario.limits import default_limit
from tspsel.selection.deciding import Decision, Evidence, decide
from tspsel.selection.explaining import Explanation, explain_pick
from tspsel.selection.resolver import ModelAnswer, ModelResolver, NoModelError
from tspsel.selection.subjects import Subject
from tspsel.solvers import Solver
from tspsel.wording import command, option

_FIXED_PLANS: dict[str, tuple[Plan, str]] = {
    "jssp": (
        (Phase({"tabu": 1.0}, 0.1), Phase({"tabu": 0.5, "cpsat": 0.5})),
        "tabu finds good schedules soonest, and cpsat may prove one optimal.",
    )
}
"""A plan and its reason, for each kind of problem that the shipped selector has not learned from."""
_PATIENCE, _LEAST_PATIENCE = 30, 0.25
"""`solve` stops after this many times the typical time to the optimum, but runs for at least this many seconds."""


@dataclass(frozen=True)
class Selection:
    """What `select` answers."""

    instance: str
    model: str | None
    """The model that answered. None if the plan is the fixed one for job shops."""
    solver: str
    """The pick, which is the solver to run if you run only one."""
    scores: dict[str, float]
    """Each solver's expected cost. The pick has the lowest."""
    unit: str
    """`seconds` (PAR10), `effort`, `excess` over the optimum, or `error`: the probability that another solver wins."""
    notes: tuple[str, ...]
    """Anything that the user should know about this answer."""
    plan: Plan
    """How to share one core among solvers, which is safer than running the pick alone."""
    why: str
    """The reason for the pick and the plan, in a sentence."""
    time_limit: float
    """The limit that was asked for, or else the seconds after which `solve` stops by itself."""
    explanation: Explanation | None = None
    """What lies behind the pick, if `explain` was asked for."""


def select(
    resolver: ModelResolver,
    subject: Subject,
    time_limit: float | None = None,
    *,
    solvers: Sequence[str] = (),
    to_run: bool = False,
    explain: bool = False,
) -> Selection:
    """With `to_run`, the plan has only installed solvers, and a model that knows nothing of limits is still used.

    If `solvers` are given, the pick and the plan have only those.
    """
    check_positive(time_limit=time_limit)
    problem = subject.problem
    try:
        answer = resolver.ask(problem, subject.features)
    except NoModelError:
        if subject.features or not problem or problem.kind not in _FIXED_PLANS:
            raise
        (plan, why), limit = _FIXED_PLANS[problem.kind], time_limit or default_limit(problem.size)
        plan = restricted(plan, wanted := _among(solvers, solvers_of(plan), "the plan for job shops"))
        why = why if len(wanted) > 1 else f"{wanted[0]} is the only solver at hand."
        note = f"no selector has learned from {problem.plural}, so this is a safe plan."
        return Selection(subject.name, None, solvers_of(plan)[0], {}, "seconds", (note,), plan, why, limit)
    name, wanted = answer.model.name, _among(solvers, answer.encoder.solvers, answer.model.name)
    solvers, usable = answer.encoder.solvers, _usable(answer, wanted, problem, to_run)
    evidence = answer.calibration.evidence(answer.kind, answer.size, answer.outputs)
    decision = decide(Planner(solvers, answer.model.planner), evidence, time_limit, usable, answer.slowness)
    if time_limit and not decision.time_limit and not to_run:
        raise TspselError(
            f"{name} learned from no traces, so it cannot answer for {option('time_limit')}. "
            f"Train on runs from {command('label')}, or use {option('model', 'shipped-select')}."
        )
    scores = dict(compress(zip(solvers, decision.scores.tolist(), strict=True), usable))
    notes, unit = answer.notes, "excess" if decision.time_limit else answer.encoder.unit
    if decision.safe:
        notes += ("the plan is therefore a safe one.",)
    if absent := [solver for solver in wanted if solver not in scores]:
        notes += (f"these solvers are left out, as not installed or not for this instance: {', '.join(absent)}.",)
    if to_run or answer.model.card.solver_versions:  # An imported table's solver may only share a name with ours.
        notes = *_licence_notes(decision.plan, list(scores)), *notes
    why = f"{decision.solver} is the only solver at hand." if len(scores) == 1 else _why(name, evidence, decision)
    limit = time_limit or _stopping_time(decision.estimates, answer)
    explanation = explain_pick(answer, decision.solver) if explain else None
    return Selection(subject.name, name, decision.solver, scores, unit, notes, decision.plan, why, limit, explanation)


def _among(specs: Sequence[str], known: list[str], owner: str) -> list[str]:
    """The known solvers that the user named, or all of them if the user named none."""
    try:
        named = {Solver.spelling_among(spec, known) for spec in specs}
    except TspselError:
        raise TspselError(f"{owner} knows only {', '.join(known)}. Give {option('solvers')} some of those.") from None
    return [solver for solver in known if solver in named or not named]


def _licence_notes(plan: Plan, usable: list[str]) -> Iterator[str]:
    for spec in solvers_of(plan):
        if (solver := Solver.find(spec)) and solver.licence_limit:
            others = ",".join(other for other in usable if other != spec)
            yield f"{solver.licence_limit}." + (
                f" To leave it out, give {option('solvers', others)}." if others else ""
            )


def _usable(answer: ModelAnswer, wanted: list[str], problem: Problem | None, to_run: bool) -> np.ndarray:
    """Marks the solvers that may be picked. Those of an imported table all may, since the user can run them somehow."""
    solvers = answer.encoder.solvers
    is_wanted = np.isin(solvers, wanted)
    if not (problem and (to_run or answer.model.card.solver_versions)):
        return is_wanted
    found = list(map(Solver.find, solvers))
    usable = is_wanted & [solver is not None and not solver.refusal(problem) for solver in found]
    if problem.shared_file:
        in_place = usable & [solver is not None and solver.reads_in_place for solver in found]
        usable = in_place if in_place.any() else usable
    if to_run and not usable.any():
        raise TspselError(
            f"none of the solvers of {answer.model.name} ({', '.join(wanted)}) is installed and applies. "
            f"Give {option('solver')}."
        )
    return usable if usable.any() else is_wanted


def _stopping_time(estimates: PlanEstimates | None, answer: ModelAnswer) -> float:
    size = answer.size
    if estimates and estimates.cutoff and not answer.plugin.takes_instances:
        return float(f"{estimates.cutoff:.5g}")
    if estimates is None or not estimates.has_target:
        return default_limit(size)
    return float(f"{min(max(_PATIENCE * estimates.typical_seconds, _LEAST_PATIENCE), default_limit(size)):.2g}")


def _why(model: str, evidence: Evidence, decision: Decision) -> str:
    """The reason begins with the pick, and accounts for every other solver in the plan."""
    pick, estimates, limit = decision.solver, decision.estimates, decision.time_limit
    if estimates is None:
        return f"{pick} has the lowest expected cost, and {model} holds no times to share the core by."
    others = [solver for solver in solvers_of(decision.plan) if solver != pick]
    alike = "like this one" if evidence.probabilities is not None else "of this size"
    if evidence.probabilities is None and evidence.kind == UNKNOWN_KIND:
        alike = "in training"
    if decision.safe:
        return f"{pick} is the best guess, and this plan did best on the nearest sizes, whichever solver was quickest."
    if limit and (limit <= estimates.cutoff or not estimates.has_target):
        basis = (
            f"on instances {alike}" if limit <= estimates.cutoff else "judging by shorter runs and smaller instances"
        )
        hedge = f", and sharing the time with {_listed(others)} does better still" if others else ""
        return f"{pick} is the best single solver for {limit:g} s, {basis}{hedge}."
    probabilities = dict(zip(estimates.solvers, estimates.probabilities, strict=True))
    favourite = max([pick, *probabilities], key=probabilities.__getitem__)
    odds = f"{favourite} wins on {probabilities[favourite]:.0%} of instances {alike}"
    hedge = f"time for {_listed(others)} insures against a slow run" if others else "sharing the core would not pay"
    if favourite == pick:
        return f"{odds}, and {hedge}."
    return f"{pick} has the lowest expected cost by itself, although {odds}, and {hedge}."


def _listed(solvers: list[str]) -> str:
    return " and ".join(solvers) if len(solvers) < 3 else f"{len(solvers)} other solvers"
