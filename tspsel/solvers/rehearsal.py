"""Runs in this very process, for solvers that are set to stop by themselves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tspsel.problems import JobShop, Problem, Tsp
from tspsel.solvers.contract import Search, Solver

_MOVES_AN_OPERATION = 40
_MOST_WORK = 2 * 10**8
"""Moves times operations, which is about a second."""
_MOST_BRED, _MOST_KICKED = 2000, 200_000
_MOST_KEPT = 64


class Progress(NamedTuple):
    effort: int
    solution: np.ndarray


def follow(solver: Solver, problem: Problem, seed: int = 0) -> list[Progress]:
    """Some of the solutions that a solver reports, unchecked. The last is repeated with all the effort spent."""
    reports: list[Progress] = []
    efforts = [0]

    def keep(solution: ArrayLike) -> None:
        if len(reports) == _MOST_KEPT:  # The older half is thinned out.
            del reports[1 : _MOST_KEPT // 2 : 2]
        reports.append(Progress(efforts[-1], np.asarray(solution)))

    solver.work_on(problem, Search(seed, 1.0, None, keep, ignore, efforts.append))
    return [*reports, Progress(efforts[-1], reports[-1].solution)]


def listen(solver: Solver, problem: Problem, seed: int = 0) -> np.ndarray:
    """The solver's last solution."""
    return follow(solver, problem, seed)[-1].solution


def ignore(_: object) -> None:
    pass


def rehearse(solver: Solver) -> None:
    """Loads or compiles all that a solver of tours needs."""
    listen(solver, Tsp.from_array(np.random.default_rng(0).random((40, 2))))


def short_search(problem: Problem) -> Solver:
    """A solver that stops after work in proportion to the size, at a percent or two above the optimum."""
    from tspsel.solvers.chained import Clk
    from tspsel.solvers.eax import Eax
    from tspsel.solvers.tabu import Tabu

    if isinstance(problem, JobShop):
        return Tabu(moves=min(_MOVES_AN_OPERATION * problem.size, _MOST_WORK // problem.size))
    if not problem.symmetric and problem.size <= _MOST_BRED:
        return Eax(population=min(max(problem.size // 2, 8), 30), agree=1)
    return Clk(kicks=max(problem.size // 8, 200) if problem.size <= _MOST_KICKED else 0)
