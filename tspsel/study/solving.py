"""Runs a solver on one instance for a user who is waiting."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.problems import JobShop, Problem, reaches
from tspsel.problems.paths import EXACT_PATH_SIZE, Route
from tspsel.problems.tours import quick_tour
from tspsel.running import Job, Pool, Run, Status
from tspsel.running.jobs import Improvement
from tspsel.solvers import Solver
from tspsel.study.guiding import CostGuide
from tspsel.study.progress import progress
from tspsel.study.references import default_limit

_START_UP = 0.6
"""Seconds of start-up that a user waits on top of the limit. Any more are taken from it."""
_FINISH = 7e-7
"""Seconds a city to hand over and write a tour, which are taken from it too."""


@dataclass(frozen=True)
class Solution:
    instance: str
    solver: str
    status: Status
    cost: float
    tour: np.ndarray
    """Positions in the instance's order, from 0. Empty for a job shop."""
    seconds: float
    """CPU time to this solution."""
    bound: float | None
    """A lower bound that the solver proved."""
    notes: tuple[str, ...]
    starts: np.ndarray | None = None
    """For a job shop, (jobs, operations): when each operation starts."""

    @property
    def proven(self) -> bool:
        return self.bound is not None and reaches(self.cost, self.bound)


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
        if self.time_limit is not None and not 0 < self.time_limit < float("inf"):
            raise TspselError(f"the time limit must be a positive number of seconds, not {self.time_limit}.")
        if self.seed < 0 or self.jobs < 1:
            raise TspselError("the seed must be at least 0, and jobs at least 1.")


def default_solver(problem: Problem) -> str:
    return "tabu" if isinstance(problem, JobShop) else "eax"


def solve(instance: Instance, solver: Solver, terms: Terms, asked_at: float) -> Solution:
    """The best solution by the limit or by Ctrl-C. Further jobs search independently, from seeds of their own."""
    if isinstance(instance.problem, JobShop):
        return _schedule(instance.name, instance.problem, solver, terms, asked_at)
    route = Route(instance.problem, terms.start, terms.open)
    target = None if terms.target is None else route.tour_cost(terms.target)
    jobs = _jobs(route.as_tour, instance.problem.size, solver, replace(terms, target=target), asked_at)
    best, notes = _best_of(_race(jobs, route.route_cost), solver)
    if route.open and not route.through_hub:
        notes.append(f"above {EXACT_PATH_SIZE:,} cities, the path is a tour less its longest suitable edge.")
    stops = route.stops(quick_tour(route.as_tour) if best.solution is None else best.solution)
    cost = route.cost(stops)
    status = Status.SOLVED if terms.target is not None and reaches(cost, terms.target) else best.status
    bounded = best.bound is not None and (route.through_hub or not route.open)
    return Solution(
        instance.name, solver.spec, status, cost, stops, _seconds(best),
        route.route_cost(best.bound or 0.0) if bounded else None, tuple(notes),
    )  # fmt: skip


def _schedule(name: str, shop: JobShop, solver: Solver, terms: Terms, asked_at: float) -> Solution:
    if terms.start is not None or terms.open:
        raise TspselError(f"--start and --open are for tours, and {name} is a job shop.")
    best, notes = _best_of(_race(_jobs(shop, shop.size, solver, terms, asked_at), float), solver)
    starts = (shop.quick_schedule() if best.solution is None else best.solution).reshape(shop.machines.shape)
    cost, no_tour = shop.cost(starts), np.empty(0, np.int32)
    return Solution(name, solver.spec, best.status, cost, no_tour, _seconds(best), best.bound, tuple(notes), starts)


def _jobs(problem: Problem, size: int, solver: Solver, terms: Terms, asked_at: float) -> list[Job]:
    limit = terms.time_limit or default_limit(size)
    seeds = [terms.seed, *np.random.SeedSequence(terms.seed).generate_state(terms.jobs - 1).tolist()]
    due, guide = asked_at + _START_UP + limit - _FINISH * size, CostGuide.wanted_by(solver, terms.guide)
    return [Job(problem, solver, seed, limit, terms.target, due, guide=guide) for seed in seeds]


def _best_of(runs: list[Run], solver: Solver) -> tuple[Run, list[str]]:
    """With what the user should know about it."""
    best = min(runs, key=lambda run: (run.status is not Status.SOLVED, np.inf if run.cost is None else run.cost))
    notes = [f"{solver.spec}: {best.message}"] if best.message else []
    if best.solution is None and best.status not in (Status.TIMEOUT, Status.INTERRUPTED):
        verdict = "does not apply" if best.status is Status.NOT_APPLICABLE else "failed"
        raise TspselError(f"{solver.spec} {verdict}: {best.message.rstrip('.')}. Try another --solver.")
    if best.solution is None:
        notes.append(
            f"{solver.spec} had no solution yet, so this is only a rough one. Allow more time, or try another."
        )
    return best, notes


def _seconds(run: Run) -> float:
    return run.trace[-1].seconds if run.trace else run.seconds


def _race(jobs: list[Job], shown: Callable[[float], float]) -> list[Run]:
    runs, waiting, began = [], iter(jobs), time.monotonic()
    layout = "{desc}: {bar} {n:.0f}/{total:g} s{postfix}"
    with (
        Pool(len(jobs)) as pool,
        progress(jobs[0].solver.spec, total=jobs[0].time_limit, bar_format=layout) as bar,
    ):
        best = np.inf

        def show(improvement: Improvement | None) -> None:
            nonlocal best
            if improvement and improvement.cost < best:
                best = improvement.cost
                bar.set_postfix_str(f"best {shown(best):.10g}", refresh=False)
            bar.update(min(time.monotonic() - began, bar.total) - bar.n)

        for _, run in pool.results(lambda: next(waiting, None), show):
            runs.append(run)
            if run.status is Status.SOLVED:
                break
    return runs or [Run(Status.INTERRUPTED)]
