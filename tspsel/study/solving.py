"""Runs a solver, or the selected plan, on one instance for a user who is waiting."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.formats.roads import check_roads, first_missing_road
from tspsel.problems import JobShop, Problem, reaches
from tspsel.problems.paths import Route
from tspsel.problems.tours import quick_tour
from tspsel.running import Job, Pool, Run, Status
from tspsel.running.jobs import Improvement
from tspsel.running.plans import Phase, Plan, across, solvers_of
from tspsel.solvers import Solver
from tspsel.study.advisers import Advisers
from tspsel.study.guiding import CostGuide
from tspsel.study.progress import progress
from tspsel.study.references import check_time_limit, default_limit
from tspsel.study.selecting import select

_START_UP = 0.6
"""Seconds of start-up that a user waits on top of the limit. Any more are taken from it."""
_FINISH_A_CITY, _FINISH_A_BYTE = 7e-7, 5e-10
"""Seconds to hand over and write a tour, and for all processes to free the instance. They are taken from it too."""
_STARVED = 0.4
"""A search always has half of its limit on the wall clock, so less than this share of it means a busy machine."""


@dataclass(frozen=True)
class Solution:
    instance: str
    solver: str
    """The one that found it."""
    status: Status
    cost: float
    tour: np.ndarray
    """Positions in the instance's order, from 0. Empty for a job shop."""
    seconds: float
    """CPU time to this solution. For a plan, that of all its solvers together."""
    bound: float | None
    """A proven lower bound."""
    notes: tuple[str, ...]
    starts: np.ndarray | None = None
    """For a job shop, (jobs, operations): when each operation starts."""
    plan: Plan = ()
    """Empty if a solver was named."""

    @property
    def proven(self) -> bool:
        return self.bound is not None and reaches(self.cost, self.bound)

    @property
    def gap(self) -> float | None:
        """The most that the cost can be above the optimum, as a share of that."""
        if self.proven:
            return 0.0
        return self.cost / self.bound - 1 if self.bound and self.bound > 0 else None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. `solution` is the best one that had been found."""

    def __init__(self, solution: Solution) -> None:
        super().__init__()
        self.solution = solution


@dataclass(frozen=True)
class Terms:
    time_limit: float | None = None
    target: float | None = None
    seed: int = 0
    jobs: int = 1
    start: int | None = None
    open: bool = False
    guide: Path | None = None
    """The cost model of a guided solver, if not the shipped one."""

    def __post_init__(self) -> None:
        check_time_limit(self.time_limit)
        for name, value, least in (("the seed", self.seed, 0), ("jobs", self.jobs, 1)):
            if not isinstance(value, Integral) or value < least:
                raise TspselError(f"{name} must be a whole number from {least}, not {value!r}.")


class _Outcome(NamedTuple):
    run: Run
    seconds: float
    notes: list[str]


def solve(instance: Instance, how: Solver | Advisers, terms: Terms, asked_at: float) -> Solution:
    """The best solution by the limit, from a solver or from a selector's plan. Ctrl-C raises `Interrupted`."""
    problem = instance.problem
    if isinstance(problem, JobShop) and (terms.start is not None or terms.open):
        raise TspselError(f"--start and --open are for tours, and {instance.name} is a job shop.")
    limit, plan, notes = terms.time_limit or default_limit(problem.size), tuple[Phase, ...](), list[str]()
    if isinstance(how, Advisers):
        selection = select(how, instance, terms.time_limit, to_run=True)
        limit, plan, notes = selection.time_limit if terms.target is None else limit, selection.plan, [*selection.notes]
    route = None if isinstance(problem, JobShop) else Route(problem, terms.start, terms.open)
    target = terms.target + route.offset if route and terms.target is not None else terms.target
    # A limit that the user did not set counts CPU time alone, so that a busy machine gives the same answer later.
    finish = _FINISH_A_CITY * problem.size + _FINISH_A_BYTE * problem.data.nbytes
    due = asked_at + _START_UP + limit - finish if terms.time_limit else math.inf
    blank = Job(route.for_solvers if route else problem, Solver(), terms.seed, limit, target, due)
    jobs = _jobs(blank, how if isinstance(how, Solver) else plan, terms)
    ended, interrupted = _race(jobs, lambda cost: cost - (route.offset if route else 0))
    best, seconds, more = _best_of(ended, together=bool(plan))
    try:
        if terms.time_limit is None and terms.target is None and not interrupted:
            best = _bounded(best, blank.problem)
    except KeyboardInterrupt:  # That gives up the bound, and not the solution.
        interrupted = True
    if _is_unimproved(best, blank.problem):
        more.append("this is only a starting solution, which the search has not improved. Allow more time.")
    found = Solution(
        instance.name, best.finder or jobs[0].solver.spec, best.status, 0, np.empty(0, np.int32), seconds, best.bound,
        (*notes, *more), plan=plan,
    )  # fmt: skip
    if isinstance(problem, JobShop):
        starts = (problem.first_solution() if best.solution is None else best.solution).reshape(problem.machines.shape)
        found = replace(found, cost=problem.cost(starts), starts=starts)
    else:
        assert route
        found = _with_route(found, route, best.solution, terms.target)
        if interrupted and first_missing_road(instance, found.tour, closed=not terms.open):
            raise KeyboardInterrupt  # There is no solution to bring yet.
        check_roads(instance, found.tour, closed=not terms.open, proven=found.proven, bound=found.bound)
    if interrupted:
        raise Interrupted(found)
    return found


def _bounded(run: Run, problem: Problem) -> Run:
    """For a search that ended without a proof."""
    if run.status not in (Status.TIMEOUT, Status.FINISHED) or run.solution is None:
        return run

    bound = max(problem.lower_bound(run.solution), -np.inf if run.bound is None else run.bound)
    return replace(run, bound=bound, status=Status.SOLVED if reaches(_cost(run), bound) else run.status)


def _is_unimproved(run: Run, problem: Problem) -> bool:
    """Whether a search was stopped with nothing better than the kind of solution that searches begin with."""
    if run.solution is None:
        return True
    if run.status in (Status.SOLVED, Status.FINISHED) or len(run.trace) > 2:
        return False
    if run.trace[-1].effort == 0:
        return True
    return not isinstance(problem, JobShop) and _cost(run) >= 0.99 * problem.cost(quick_tour(problem))


def _with_route(found: Solution, route: Route, tour: np.ndarray | None, target: float | None) -> Solution:
    stops = route.answer(quick_tour(route.for_solvers) if tour is None else tour)
    found = replace(found, tour=stops, cost=route.cost(stops))
    if target is not None and reaches(found.cost, target):
        found = replace(found, status=Status.SOLVED)
    if note := route.caveat:
        return replace(found, bound=None, notes=(*found.notes, note))
    return replace(found, bound=None if found.bound is None else found.bound - route.offset)


def _jobs(blank: Job, how: Solver | Plan, terms: Terms) -> list[Job]:
    """One for each core, with a seed of its own."""
    seeds = [terms.seed, *np.random.SeedSequence(terms.seed).generate_state(terms.jobs - 1).tolist()]
    if isinstance(how, Solver):
        jobs = [replace(blank, solver=how, guide=CostGuide.wanted_by(how, terms.guide))] * terms.jobs
    else:
        jobs = [job_of(plan, blank) for plan in across(how, terms.jobs)]
    return [replace(job, seed=seed) for job, seed in zip(jobs, seeds, strict=True)]


def job_of(plan: Plan, blank: Job) -> Job:
    """The job that carries out a plan on one core."""
    solvers = list(map(Solver.load, solvers_of(plan)))
    guide = next(filter(None, map(CostGuide.wanted_by, solvers)), None)
    return replace(blank, solver=solvers[0], partners=tuple(solvers[1:]), plan=plan, guide=guide)


def _best_of(ended: list[tuple[Job, Run]], *, together: bool) -> _Outcome:
    runs = [run for _, run in ended]
    job, best = min(ended, key=lambda pair: (pair[1].status is not Status.SOLVED, _cost(pair[1])))
    name = "the plan" if job.partners else job.solver.spec
    if best.solution is None and best.status not in (Status.TIMEOUT, Status.INTERRUPTED):
        verdict = "does not apply" if best.status is Status.NOT_APPLICABLE else "failed"
        raise TspselError(f"{name} {verdict}: {best.message.rstrip('.')}. Try another --solver.")
    notes = [run.message if job.partners else f"{job.solver.spec}: {run.message}" for job, run in ended if run.message]
    seconds = best.trace[-1].seconds if best.trace else best.seconds
    bound = max((run.bound for run in runs if run.bound is not None), default=None)
    proven = bound is not None and reaches(_cost(best), bound)
    if best.status is Status.TIMEOUT and not best.message and best.seconds < _STARVED * job.time_limit:
        notes.append(f"the machine was busy, so {name} got only {best.seconds:.2g} s of CPU time.")
    return _Outcome(
        replace(best, bound=bound, status=Status.SOLVED if proven else best.status),
        sum(min(run.seconds, seconds) for run in runs) if together else seconds,
        list(dict.fromkeys(notes)),
    )


def _cost(run: Run) -> float:
    return np.inf if run.cost is None else run.cost


def _race(jobs: list[Job], shown: Callable[[float], float]) -> tuple[list[tuple[Job, Run]], bool]:
    """Also returns whether Ctrl-C ended it."""
    ended, waiting, began = [], iter(jobs), time.monotonic()
    layout = "{desc}: {bar} {n:.0f}/{total:g} s{postfix}"
    with Pool(len(jobs)) as pool, progress("solving", total=jobs[0].time_limit, bar_format=layout) as bar:
        best = np.inf

        def show(improvement: Improvement | None) -> None:
            nonlocal best
            if improvement and improvement.cost < best:
                best = improvement.cost
                bar.set_postfix_str(f"best {shown(best):.10g}", refresh=False)
            bar.update(min(time.monotonic() - began, bar.total) - bar.n)

        for job, run in pool.results(lambda _: next(waiting, None), show):
            ended.append((job, run))
            if run.status is Status.SOLVED:
                pool.stop()
    return ended or [(jobs[0], Run(Status.INTERRUPTED))], pool.interrupted
