"""Runs a solver in the calling process, with no time limit. The solver must be set to stop by itself."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tspsel.problems import Problem, Tsp
from tspsel.solvers.contract import Search, Solver

_MOST_KEPT = 64


class Progress(NamedTuple):
    effort: int
    solution: np.ndarray


def record_progress(solver: Solver, problem: Problem, seed: int = 0) -> list[Progress]:
    """Returns a sample of the solver's solutions, unchecked. The last is repeated, with the total effort."""
    reports: list[Progress] = []
    efforts = [0]

    def keep(solution: ArrayLike) -> None:
        if len(reports) == _MOST_KEPT:  # The older half is thinned out.
            del reports[1 : _MOST_KEPT // 2 : 2]
        reports.append(Progress(efforts[-1], np.asarray(solution)))

    solver.work_on(problem, Search(seed, 1.0, None, keep, ignore, efforts.append))
    return [*reports, Progress(efforts[-1], reports[-1].solution)]


def run_in_process(solver: Solver, problem: Problem, seed: int = 0) -> np.ndarray:
    """Returns the solver's last solution, unchecked."""
    return record_progress(solver, problem, seed)[-1].solution


def ignore(_: object) -> None:
    pass


def warm_up_kernels(solver: Solver) -> None:
    """Loads or compiles every kernel that a built-in TSP heuristic needs, by running it on a small problem."""
    from tspsel.solvers.core.candidates import candidates_in_place
    from tspsel.solvers.core.distances import distances_in_place

    run_in_process(solver, Tsp.from_array(np.random.default_rng(0).random((40, 2))))
    candidates_in_place(distances_in_place(Tsp(np.ones((3, 3)), "EXPLICIT"), np.arange(3, dtype=np.int32)), 2)
