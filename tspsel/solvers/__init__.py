"""The solver contract and the built-in solvers."""

from tspsel.solvers.contract import Guess, Search, Solver

__all__ = ["Guess", "Search", "Solver"]
