"""An exact solver: OR-Tools' CP-SAT."""

from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from typing import ClassVar

from tspsel.problems import JobShop, Problem, Tsp
from tspsel.solvers.contract import Search, Solver
from tspsel.solvers.in_process import run_in_process
from tspsel.solvers.short_search import short_search, warm_up_short_searches

_MOST_CITIES = 500


@dataclass(frozen=True)
class CpSat(Solver):
    """OR-Tools' CP-SAT, which proves tours and schedules optimal. Quick up to about 100 cities, or 12 jobs of 12."""

    exact: ClassVar[bool] = True

    guided: bool = False
    """Whether to search below a predicted cost first, and widen the search only if no solution is that cheap."""
    hint: bool = False
    """Whether to run a short heuristic first, and then search only for solutions that beat its result."""

    @property
    def version(self) -> str:
        revision = 2 if self.hint or self.guided else 1  # These options also depend on the short searches.
        return f"{revision}+ortools{version('ortools')}"

    @property
    def wants_guess(self) -> bool:
        return self.guided

    def unsupported(self, problem: Tsp) -> str | None:
        if problem.size > _MOST_CITIES:
            return f"it has a variable for each pair of cities, and takes at most {_MOST_CITIES}."
        return None

    def warm_up(self) -> None:
        import_module("tspsel.solvers.cpsat.windows")
        if self.hint:
            warm_up_short_searches()

    def solve(self, problem: Problem, search: Search) -> None:
        from tspsel.solvers.cpsat.windows import search_in_windows

        start = run_in_process(short_search(problem), problem, search.seed) if self.hint else None
        if start is not None:
            search.report(start)
        search_in_windows(problem, search, start, search.guess() if self.guided else None)

    def schedule(self, shop: JobShop, search: Search) -> None:
        self.solve(shop, search)
