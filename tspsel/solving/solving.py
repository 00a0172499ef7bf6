"""Solves one instance with a named solver, or with the plan that a selector gives."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

import numpy as np

from tspsel.arguments import PathLike, check_positive, check_whole
from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.formats.roads import check_roads, first_missing_road
from tspsel.problems import Problem, Tsp, reaches
from tspsel.problems.paths import Reduction, Route
from tspsel.running import Job, Run, Status, cores_for
from tspsel.running.plans import Plan
from tspsel.scenario.limits import default_limit
from tspsel.selection.resolver import ModelResolver
from tspsel.selection.selecting import select
from tspsel.selection.subjects import Subject
from tspsel.selection.tasks import COST, SELECT
from tspsel.solvers import Solver
from tspsel.solving.searching import best_of, jobs_for, run_side_by_side, with_bounds
from tspsel.solving.solution import Interrupted, Solution
from tspsel.wording import option

_START_UP = 0.6
"""The seconds of start-up that a user waits on top of the limit. A longer start-up is taken out of the limit."""
_FINISH_PER_CITY, _FINISH_PER_BYTE = 7e-7, 5e-10
"""The seconds needed to hand over and write a tour, and to free the instance. They are also taken out of the limit."""


@dataclass(frozen=True)
class SolveConfig:
    """The arguments of `tspsel.solve`."""

    solver: str | None = None
    model: PathLike | None = None
    workspace: Path | None = None
    time_limit: float | None = None
    target: float | None = None
    seed: int = 0
    jobs: int = 1
    start: int | str | None = None
    open: bool = False
    solvers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_positive(time_limit=self.time_limit)
        check_whole("seed", self.seed, 0)
        check_whole("jobs", self.jobs, 1)
        if not isinstance(self.target, Real | None):
            raise TspselError(f"{option('target')} must be a number, not {self.target!r}.")
        if self.solver and self.solvers:
            raise TspselError(f"give {option('solver')} or {option('solvers')}, not both.")
        if self.solver and self.model and not Solver.load(self.solver).wants_guess:
            raise TspselError(f"give {option('solver')} or {option('model')}, not both, unless the solver is guided.")


def solve(instance: Instance, config: SolveConfig, asked_at: float) -> Solution:
    """`asked_at` is the `time.time()` at which the user began to wait. Ctrl-C raises `Interrupted`."""
    reduction = _reduction(instance, config)
    problem, closed = reduction.for_solvers, not config.open
    jobs, plan, notes = _jobs(instance, reduction, config, asked_at)
    ended, interrupted = run_side_by_side(jobs, reduction.offset)
    best, run_notes = best_of(ended)
    if not (config.time_limit or config.target is not None or interrupted):
        try:
            best = _with_lower_bound(best, problem)
        except KeyboardInterrupt:  # The user gives up the bound, but not the solution.
            interrupted = True
    if _is_unimproved(best, problem):
        run_notes.append("this is only a starting solution, which the search has not improved. Allow more time.")
    answer = reduction.answer(problem.first_solution() if best.solution is None else best.solution)
    cost, seconds = reduction.cost(answer), best.trace[-1].seconds if best.trace else best.seconds
    solution = Solution(
        instance.name,
        best.found_by or jobs[0].solver.spec,
        Status.SOLVED if config.target is not None and reaches(cost, config.target) else best.status,
        cost,
        np.empty(0, np.int32),
        sum(min(run.seconds, seconds) for _, run in ended) if plan else seconds,
        None if best.bound is None or reduction.caveat else best.bound - reduction.offset,
        tuple(filter(None, [*notes, *run_notes, reduction.caveat])),
        plan=plan,
    )
    solution = replace(solution, **{problem.solution_key: answer})  # type: ignore[arg-type]
    if interrupted and first_missing_road(instance, answer, closed=closed):
        raise KeyboardInterrupt  # There is no solution to hand over yet.
    check_roads(instance, answer, closed=closed, proven=solution.proven, bound=solution.bound)
    if interrupted:
        raise Interrupted(solution)
    return solution


def _reduction(instance: Instance, config: SolveConfig) -> Reduction:
    if config.start is None and not config.open:
        return Reduction(instance.problem)
    if not isinstance(instance.problem, Tsp):
        raise TspselError(f"{option('start')} and {option('open')} are for tours, and {instance.name} is a job shop.")
    return Route(instance.problem, None if config.start is None else instance.position(config.start), config.open)


def _jobs(
    instance: Instance, reduction: Reduction, config: SolveConfig, asked_at: float
) -> tuple[list[Job], Plan, tuple[str, ...]]:
    """A job for each core. If no solver is named, it also returns the selected plan and the selector's notes."""
    problem, cores, guide = instance.problem, cores_for(config.jobs), None
    limit, plan, notes = config.time_limit or default_limit(problem.size), Plan(), tuple[str, ...]()
    if not config.solver:
        resolver = ModelResolver(SELECT, config.workspace if config.model else None, config.model)
        selection = select(resolver, Subject.of(instance), config.time_limit, solvers=config.solvers, to_run=True)
        limit, plan, notes = selection.time_limit if config.target is None else limit, selection.plan, selection.notes
    elif config.model:
        guide = ModelResolver(COST, config.workspace, config.model).model_for(problem)[0].path.resolve()
    target = None if config.target is None else config.target + reduction.offset
    # A limit that the user did not set counts only CPU time, so a busy machine gives the same answer, only later.
    finish = _FINISH_PER_CITY * problem.size + _FINISH_PER_BYTE * problem.data.nbytes
    deadline = asked_at + _START_UP + limit - finish if config.time_limit else math.inf
    template = Job(reduction.for_solvers, Solver(), config.seed, limit, target, deadline)
    return jobs_for(template, Solver.load(config.solver) if config.solver else plan, cores, guide), plan, notes


def _with_lower_bound(run: Run, problem: Problem) -> Run:
    if run.status not in (Status.TIMEOUT, Status.FINISHED) or run.solution is None:
        return run
    return with_bounds(run, problem.lower_bound(run.solution))


def _is_unimproved(run: Run, problem: Problem) -> bool:
    """Whether a search was stopped with nothing better than the kind of solution that searches begin with."""
    if run.cost is None:
        return True
    if run.status in (Status.SOLVED, Status.FINISHED) or len(run.trace) > 2:
        return False
    return run.trace[-1].effort == 0 or run.cost >= 0.99 * problem.cost(problem.first_solution())
