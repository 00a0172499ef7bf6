"""Runs a solver on one instance for a user who is waiting."""

import time
from dataclasses import dataclass

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.problems import reaches
from tspsel.problems.paths import EXACT_PATH_SIZE, Route
from tspsel.problems.tours import quick_tour
from tspsel.running import Job, Pool, Run, Status
from tspsel.running.jobs import Improvement
from tspsel.solvers import Solver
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
    """Positions in the instance's order, from 0."""
    seconds: float
    """CPU time to this solution."""
    bound: float | None
    """A lower bound that the solver proved."""
    notes: tuple[str, ...]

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

    def __post_init__(self) -> None:
        if self.time_limit is not None and not 0 < self.time_limit < float("inf"):
            raise TspselError(f"the time limit must be a positive number of seconds, not {self.time_limit}.")
        if self.seed < 0 or self.jobs < 1:
            raise TspselError("the seed must be at least 0, and jobs at least 1.")


def solve(instance: Instance, solver: Solver, terms: Terms, asked_at: float) -> Solution:
    """The best route by the limit or by Ctrl-C. Further jobs search independently, from seeds of their own."""
    route = Route(instance.tsp, terms.start, terms.open)
    limit = terms.time_limit or default_limit(instance.tsp.size)
    target = None if terms.target is None else route.tour_cost(terms.target)
    seeds = [terms.seed, *np.random.SeedSequence(terms.seed).generate_state(terms.jobs - 1).tolist()]
    due = asked_at + _START_UP + limit - _FINISH * instance.tsp.size
    runs = _race(
        [Job(route.as_tour, solver, seed, limit, target, due) for seed in seeds],
        route,
    )
    best = min(runs, key=lambda run: (run.status is not Status.SOLVED, np.inf if run.cost is None else run.cost))
    notes = [f"{solver.spec}: {best.message}"] if best.message else []
    if best.solution is None and best.status not in (Status.TIMEOUT, Status.INTERRUPTED):
        verdict = "does not apply" if best.status is Status.NOT_APPLICABLE else "failed"
        raise TspselError(f"{solver.spec} {verdict}: {best.message.rstrip('.')}. Try another --solver.")
    if best.solution is None:
        notes.append(
            f"{solver.spec} had no tour yet, so this is only a rough one. Allow more time, or try another solver."
        )
    if route.open and not route.through_hub:
        notes.append(f"above {EXACT_PATH_SIZE:,} cities, the path is a tour less its longest suitable edge.")
    stops = route.stops(quick_tour(route.as_tour) if best.solution is None else best.solution)
    cost = route.cost(stops)
    status = Status.SOLVED if terms.target is not None and reaches(cost, terms.target) else best.status
    bounded = best.bound is not None and (route.through_hub or not route.open)
    return Solution(
        instance.name, solver.spec, status, cost, stops, best.trace[-1].seconds if best.trace else best.seconds,
        route.route_cost(best.bound or 0.0) if bounded else None, tuple(notes),
    )  # fmt: skip


def _race(jobs: list[Job], route: Route) -> list[Run]:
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
                bar.set_postfix_str(f"best {route.route_cost(best):.10g}", refresh=False)
            bar.update(min(time.monotonic() - began, bar.total) - bar.n)

        for _, run in pool.results(lambda: next(waiting, None), show):
            runs.append(run)
            if run.status is Status.SOLVED:
                break
    return runs or [Run(Status.INTERRUPTED)]
