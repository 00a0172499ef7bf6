"""Tabu search for job shops, on the moves of Balas and Vazacopoulos (1998) and Zhang et al. (2007)."""

from dataclasses import dataclass

from tspsel.problems import JobShop
from tspsel.solvers.contract import Search, Solver
from tspsel.solvers.in_process import run_in_process


@dataclass(frozen=True)
class Tabu(Solver):
    """Critical-path tabu search for job shops. Its effort is the count of moves."""

    moves: int = -1
    """Stop after this many moves. -1 never stops."""

    def __post_init__(self) -> None:
        self.require(self.moves >= -1, "moves must be at least 0, or -1 for no end.")

    @property
    def version(self) -> str:
        return "2"

    def warm_up(self) -> None:
        # No schedule of this shop meets its lower bound, so the search runs long enough to use every kernel.
        run_in_process(Tabu(moves=1000), JobShop([[2, 0, 1], [0, 2, 1]], [[1, 2, 3], [2, 2, 3]]))

    def schedule(self, shop: JobShop, search: Search) -> None:
        from tspsel.solvers.tabu.search import tabu_search

        tabu_search(shop, search, self.moves)
