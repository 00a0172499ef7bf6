"""The genetic algorithm with edge assembly crossover (Nagata and Kobayashi 2013)."""

from dataclasses import dataclass
from typing import ClassVar

from tspsel.problems import Tsp
from tspsel.solvers.contract import Search, Solver
from tspsel.solvers.in_process import warm_up_kernels
from tspsel.solvers.reductions import solve_without_duplicates


@dataclass(frozen=True)
class Eax(Solver):
    """Genetic algorithm with edge assembly crossover, restarted with growing populations."""

    reads_in_place: ClassVar[bool] = True
    reports_effort: ClassVar[bool] = True

    population: int = 30
    """Tours in the first population."""
    growth: float = 1.25
    """The factor by which the population grows at each restart."""
    children: int = 30
    """Offspring tried for each pair of parents."""
    agree: int = 0
    """Stop once this many populations have ended at the best cost. 0 never stops."""

    def __post_init__(self) -> None:
        self.require(2 <= self.population <= 10_000, "population must be from 2 to 10000.")
        self.require(1 <= self.growth <= 10, "growth must be from 1 to 10.")
        self.require(1 <= self.children <= 1000, "children must be from 1 to 1000.")
        self.require(self.agree >= 0, "agree cannot be negative.")

    def warm_up(self) -> None:
        warm_up_kernels(Eax(population=4, agree=1))

    def solve(self, problem: Tsp, search: Search) -> None:
        search.report_effort(0)
        solve_without_duplicates(self._search, problem, search)

    def _search(self, problem: Tsp, search: Search) -> None:
        from tspsel.solvers.eax.restarts import run_with_restarts

        run_with_restarts(problem, search, self.population, self.growth, self.children, self.agree)
