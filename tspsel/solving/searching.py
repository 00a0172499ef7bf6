"""Runs a solver or a plan on each core, and keeps the best solution."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from tspsel.errors import TspselError
from tspsel.problems import reaches
from tspsel.progress import progress
from tspsel.running import Job, Pool, Run, Status
from tspsel.running.jobs import Improvement
from tspsel.running.plans import Plan, solvers_of, split_across_cores
from tspsel.solvers import Solver
from tspsel.solving.guiding import CostGuide
from tspsel.wording import option

_STARVED = 0.4
"""A search always has half of its limit on the wall clock. If it got less than this share, the machine was busy."""


def jobs_for(template: Job, how: Solver | Plan, cores: int, guide: Path | None) -> list[Job]:
    """A job for each core, each with a seed of its own. `template` has everything but the solver."""
    seeds = [template.seed, *np.random.SeedSequence(template.seed).generate_state(cores - 1).tolist()]
    if isinstance(how, Solver):
        jobs = [replace(template, solver=how, guide=CostGuide.wanted_by(how, guide))] * cores
    else:
        jobs = [job_of(plan, template) for plan in split_across_cores(how, cores)]
    return [replace(job, seed=seed) for job, seed in zip(jobs, seeds, strict=True)]


def job_of(plan: Plan, template: Job) -> Job:
    """The job that carries out a plan on one core."""
    solvers = list(map(Solver.load, solvers_of(plan)))
    guide = next(filter(None, map(CostGuide.wanted_by, solvers)), None)
    return replace(template, solver=solvers[0], partners=tuple(solvers[1:]), plan=plan, guide=guide)


def run_side_by_side(jobs: list[Job], offset: float) -> tuple[list[tuple[Job, Run]], bool]:
    """Returns the runs, and whether Ctrl-C ended them. The progress bar shows the best cost less `offset`."""
    ended, waiting, began = [], iter(jobs), time.monotonic()
    layout = "{desc}: {bar} {n:.0f}/{total:g} s{postfix}"
    with Pool(len(jobs)) as pool, progress("solving", total=jobs[0].time_limit, bar_format=layout) as bar:
        best = np.inf

        def show(improvement: Improvement | None) -> None:
            nonlocal best
            if improvement and improvement.cost < best:
                best = improvement.cost
                bar.set_postfix_str(f"best {best - offset:.10g}", refresh=False)
            bar.update(min(time.monotonic() - began, bar.total) - bar.n)

        for job, run in pool.results(lambda _: next(waiting, None), show):
            ended.append((job, run))
            if run.status is Status.SOLVED:
                pool.stop()
    return ended or [(jobs[0], Run(Status.INTERRUPTED))], pool.interrupted


def best_of(ended: list[tuple[Job, Run]]) -> tuple[Run, list[str]]:
    """The best run, with the best bound of any run, and notes on the runs. It fails if no solver could work."""
    job, best = min(ended, key=lambda pair: (pair[1].status is not Status.SOLVED, _cost(pair[1])))
    name = "the plan" if job.partners else job.solver.spec
    if best.solution is None and best.status not in (Status.TIMEOUT, Status.INTERRUPTED):
        outcome = "does not apply" if best.status is Status.NOT_APPLICABLE else "failed"
        raise TspselError(f"{name} {outcome}: {best.message.rstrip('.')}. Try another {option('solver')}.")
    notes = [run.message if job.partners else f"{job.solver.spec}: {run.message}" for job, run in ended if run.message]
    if best.status is Status.TIMEOUT and not best.message and best.seconds < _STARVED * job.time_limit:
        notes.append(f"the machine was busy, so {name} got only {best.seconds:.2g} s of CPU time.")
    return with_bounds(best, *(run.bound for _, run in ended)), list(dict.fromkeys(notes))


def with_bounds(run: Run, *bounds: float | None) -> Run:
    """The run with the best of its own bound and these. It counts as solved if that bound meets its cost."""
    bound = max((bound for bound in (run.bound, *bounds) if bound is not None), default=None)
    proven = bound is not None and reaches(_cost(run), bound)
    return replace(run, bound=bound, status=Status.SOLVED if proven else run.status)


def _cost(run: Run) -> float:
    return np.inf if run.cost is None else run.cost
