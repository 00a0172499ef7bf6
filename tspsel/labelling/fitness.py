"""Measures the fitness of the instances that a generator evolves, by running solvers on them."""

import hashlib
import math
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, mode
from typing import Any

import numpy as np

from tspsel.arguments import Measure, check_choice, check_positive
from tspsel.errors import TspselError
from tspsel.formats.arrays import read_arrays, write_arrays
from tspsel.formats.files import errors_in
from tspsel.generators import Order
from tspsel.labelling.config import REFERENCE_LIMITS, REFERENCE_SEED, REFERENCE_SOLVERS
from tspsel.problems import Tsp
from tspsel.running import Executor, Job, Run, Status
from tspsel.scenario.limits import default_limit
from tspsel.scenario.runs import LEAST_COST
from tspsel.solvers import Solver
from tspsel.solving.guiding import CostGuide
from tspsel.wording import option
from tspsel.workspace import StoredRun
from tspsel.workspace.references import penalised_cost

_QUICK_REFERENCE = "eax:agree=2"


@dataclass(frozen=True)
class FitnessSpec:
    """The solvers that instances should be easy and hard for."""

    easy: Solver | None = None
    hard: Solver | None = None
    measure: Measure = "seconds"
    time_limit: float | None = None

    def __post_init__(self) -> None:
        check_choice("measure", self.measure, Measure)
        check_positive(time_limit=self.time_limit)


class SolverFitness:
    """A `FitnessEvaluator` that makes real runs. They stop at the best cost that `eax` finds."""

    def __init__(
        self, spec: FitnessSpec, executor: Executor, bar: Any, folder: Path, generator: str, order: Order
    ) -> None:
        self.spec, self.executor, self.bar = spec, executor, bar
        self.machine = None if spec.measure == "effort" else mode(executor.machines())
        """Children are compared with their parents, so all times come from one kind."""
        sides = (("easy", spec.easy), ("hard", spec.hard))
        self.sides = {column: solver for column, (_, solver) in enumerate(sides) if solver}
        self.two_sided = len(self.sides) == 2
        self.name = "-".join(f"{side}-{solver.spec.replace(':', '-')}" for side, solver in sides if solver)
        versions = [solver.version for solver in self.sides.values()]
        settings = [
            generator,
            self.name,
            versions,
            spec.measure == "effort",
            spec.time_limit,
            order.count,
            order.sizes,
            order.seed,
        ]
        self.checkpoint = folder / f"{hashlib.sha256(repr(settings).encode()).hexdigest()[:16]}.npz"
        self.has_measured = False

    def costs(self, problems: Sequence[Tsp], seeds: Sequence[int], *, thorough: bool = False) -> np.ndarray:
        finder = Solver.load(REFERENCE_SOLVERS["tsp"] if thorough else _QUICK_REFERENCE)
        jobs = {
            Job(problem, finder, REFERENCE_SEED, REFERENCE_LIMITS * self._limit(problem)): (row, -1)
            for row, problem in enumerate(problems)
        }
        waiting, costs = deque(jobs), np.ones((len(problems), 2))
        samples = defaultdict(list)

        def next_job(machine: str) -> Job | None:
            return waiting.popleft() if waiting and self.machine in (None, machine) else None

        for job, run in self.executor.results(next_job):
            if run.status is Status.INTERRUPTED:
                continue
            row, column = jobs.pop(job)
            if column >= 0:
                samples[row, column].append(self._cost(job, run))
                continue
            if not self._is_measured(job, run) or run.cost is None:
                costs[row] = math.nan
                continue
            for column, solver in self.sides.items():
                for seed in seeds:
                    limit, guide = self._limit(problems[row]), CostGuide.wanted_by(solver)
                    waiting.append(Job(job.problem, solver, seed, limit, run.cost, guide=guide))
                    jobs[waiting[-1]] = row, column
        if self.executor.interrupted:
            raise KeyboardInterrupt
        if jobs:
            raise TspselError(
                f"this evolution runs on {self.machine}, and none is at hand. "
                f"Use that kind, or another {option('seed')}."
            )
        for cell, values in samples.items():
            costs[cell] = fmean(values)  # The sum is exact, so the order in which runs end does not matter.
        self.has_measured = True
        return costs

    def _limit(self, problem: Tsp) -> float:
        return self.spec.time_limit or default_limit(problem.size)

    def _is_measured(self, job: Job, run: Run) -> bool:
        """A solver that fails on the first generation is reported. Later, a failure only rules out a child."""
        if not (run.status.measured or self.has_measured):
            raise TspselError(f"{job.solver.spec} cannot be measured ({run.status}): {run.message}")
        return run.status.measured

    def _cost(self, job: Job, run: Run) -> float:
        if not self._is_measured(job, run):
            return math.nan  # A crash is not hardness.
        cost = penalised_cost(StoredRun.of(job, run), run.status is Status.SOLVED, job.time_limit, self.spec.measure)
        return max(cost, LEAST_COST[self.spec.measure])

    def show(self, done: float, ratio: float) -> None:
        if self.two_sided:
            self.bar.set_postfix_str(f"ratio about {ratio:.2f}", refresh=False)
        self.bar.update(done - self.bar.n)

    def load(self) -> dict[str, np.ndarray] | None:
        with errors_in(self.checkpoint):
            if not self.checkpoint.exists():
                return None
            state, header = read_arrays(self.checkpoint)
        self.machine = header.get("machine", self.machine)
        return state

    def save(self, state: dict[str, np.ndarray]) -> None:
        write_arrays(self.checkpoint, state, {"solvers": self.name, "machine": self.machine})
