"""Chained Lin-Kernighan, without and with cluster compensation. Their effort is the count of edge exchanges."""

from dataclasses import dataclass, replace
from typing import ClassVar

from tspsel.problems import Tsp
from tspsel.solvers.contract import Search, Solver
from tspsel.solvers.in_process import warm_up_kernels
from tspsel.solvers.reductions import solve_without_duplicates


@dataclass(frozen=True)
class Clk(Solver):
    """Chained Lin-Kernighan: good tours early, at any size."""

    reads_in_place: ClassVar[bool] = True
    reports_effort: ClassVar[bool] = True
    compensated: ClassVar[bool] = False

    depth: int = 25
    """The greatest number of moves in one chain of edge exchanges."""
    kicks: int = -1
    """Stop after this many double-bridge kicks. -1 never stops."""

    def __post_init__(self) -> None:
        self.require(1 <= self.depth <= 100, "depth must be from 1 to 100.")
        self.require(self.kicks >= -1, "kicks must be at least 0, or -1 for no end.")

    def warm_up(self) -> None:
        warm_up_kernels(replace(self, kicks=1))

    def solve(self, problem: Tsp, search: Search) -> None:
        search.report_effort(0)
        solve_without_duplicates(self._search, problem, search)

    def _search(self, problem: Tsp, search: Search) -> None:
        from tspsel.solvers.chained.kicks import chained_lin_kernighan

        chained_lin_kernighan(problem, search, self.depth, self.kicks, self.compensated)


@dataclass(frozen=True)
class Lkcc(Clk):
    """Chained Lin-Kernighan with cluster compensation, which prunes futile searches between clusters."""

    compensated: ClassVar[bool] = True

    def unsupported(self, problem: Tsp) -> str | None:
        return None if problem.symmetric else "cluster distances need a symmetric problem."
