"""A throwaway run that loads or compiles all that a solver needs."""

import numpy as np

from tspsel.problems import Tsp
from tspsel.solvers.contract import Search, Solver


def rehearse(solver: Solver) -> None:
    """The solver must be set to stop by itself."""

    def ignore(_: object) -> None:
        pass

    problem = Tsp.from_array(np.random.default_rng(0).random((40, 2)))
    solver.solve(problem, Search(0, 1.0, None, ignore, ignore, ignore))
