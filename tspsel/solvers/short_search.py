"""The short heuristic search that the model `bounded` and the solver `cpsat:hint=true` begin with."""

from dataclasses import replace
from functools import singledispatch
from typing import ClassVar

from tspsel.problems import JobShop, Problem, Tsp
from tspsel.solvers.chained import Clk
from tspsel.solvers.contract import Search, Solver
from tspsel.solvers.eax import Eax
from tspsel.solvers.in_process import ignore
from tspsel.solvers.tabu import Tabu

_MOVES_PER_OPERATION = 40
_MOST_WORK = 2 * 10**8
"""The limit on tabu moves times operations. This much work takes about a second."""
_MOST_CITIES_FOR_EAX, _MOST_CITIES_FOR_KICKS = 2000, 200_000


class _EaxWithoutEffort(Eax):
    """Bound features are made from the effort, and stored models learned that it is 0 for asymmetric problems."""

    reports_effort: ClassVar[bool] = False

    def solve(self, problem: Tsp, search: Search) -> None:
        super().solve(problem, replace(search, report_effort=ignore))


@singledispatch
def short_search(problem: Problem) -> Solver:
    """Chooses a solver that stops after work in proportion to the size, a percent or two above the optimum."""
    raise NotImplementedError


@short_search.register
def _short_tour_search(problem: Tsp) -> Solver:
    if not problem.symmetric and problem.size <= _MOST_CITIES_FOR_EAX:
        return _EaxWithoutEffort(population=min(max(problem.size // 2, 8), 30), agree=1)
    return Clk(kicks=max(problem.size // 8, 200) if problem.size <= _MOST_CITIES_FOR_KICKS else 0)


@short_search.register
def _short_shop_search(shop: JobShop) -> Solver:
    return Tabu(moves=min(_MOVES_PER_OPERATION * shop.size, _MOST_WORK // shop.size))


def warm_up_short_searches() -> None:
    for solver in (Tabu(), Eax(), Clk()):
        solver.warm_up()
