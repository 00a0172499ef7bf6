"""Concorde (Applegate, Bixby, Chvatal and Cook) through pyconcorde. Its licence allows academic use only."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

import numpy as np

from tspsel.formats.tsplib import format_tsplib
from tspsel.problems import Tsp
from tspsel.problems.tours import EXHAUSTIVE_SIZE, exhaustive_tour, quick_tour
from tspsel.solvers import Search, Solver
from tspsel.solvers.reductions import IntegerForm, as_matrix, integer_form, longest_distance

_NATIVE = {"EXPLICIT", "EUC_2D", "CEIL_2D", "ATT", "GEO"}
_LONGEST = 10**7
_LONGEST_TOUR = 2**31
"""Concorde computes its bounds in fixed point, and aborts when one reaches this."""
_MOST_AS_MATRIX = 3000


@dataclass(frozen=True)
class Concorde(Solver):
    """The exact branch-and-cut solver for symmetric problems. For academic use only."""

    exact: ClassVar[bool] = True
    licence_limit: ClassVar[str] = "Concorde is for academic use only"

    @classmethod
    def unavailable(cls) -> str | None:
        if find_spec("concorde"):
            return None
        return "it needs pyconcorde: `pip install 'pyconcorde @ git+https://github.com/jvkersch/pyconcorde'`."

    def unsupported(self, problem: Tsp) -> str | None:
        if not problem.symmetric:
            return "Concorde needs symmetric distances."
        if problem.size > _MOST_AS_MATRIX and problem.metric.name not in {*_NATIVE, "EXACT_2D"}:
            return f"Concorde needs {problem.metric.name} as a matrix, of at most {_MOST_AS_MATRIX:,} cities."
        return None

    def warm_up(self) -> None:
        import_module("concorde.tsp")

    def solve(self, problem: Tsp, search: Search) -> None:
        from concorde.tsp import TSPSolver

        if problem.size <= EXHAUSTIVE_SIZE:
            tour, exact = exhaustive_tour(problem), True
        else:
            # pyconcorde replaces any seed but 0 with the clock, so the seed shuffles the cities instead.
            cities = np.random.default_rng(search.seed).permutation(problem.size)
            shuffled = problem.subset(cities)
            native = problem.metric.name in {*_NATIVE, "EXACT_2D"}
            rounded, exact = integer_form_for_concorde(shuffled if native else as_matrix(shuffled))
            path = Path("instance.tsp")  # The run has a temporary folder, where Concorde's scratch files also go.
            path.write_text(format_tsplib(rounded))
            # Concorde's time bound is inexact and spoils the result, so we leave the limit to the runner.
            result = TSPSolver.from_tspfile(str(path)).solve(time_bound=-1, verbose=False, random_seed=0)
            if not result.found_tour:
                raise RuntimeError("Concorde found no tour.")
            tour, exact = cities[np.asarray(result.tour)], exact and result.success
        search.report(tour)
        if exact:
            search.report_bound(problem.cost(tour))


def integer_form_for_concorde(problem: Tsp) -> IntegerForm:
    """Converts to whole distances, and scales them down further if the best tour might be too long for Concorde."""
    form = integer_form(problem, _LONGEST)
    length = form.problem.cost(quick_tour(form.problem))
    if length < _LONGEST_TOUR:
        return form
    # Aiming at half of the limit leaves room for rounding, and for the partial sums of a bound.
    return integer_form(problem, longest_distance(form.problem) * _LONGEST_TOUR / 2 / length)
