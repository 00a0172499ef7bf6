"""The solver contract and the built-in solvers."""

from tspsel.solvers.contract import Search, Solver

__all__ = ["Search", "Solver"]
