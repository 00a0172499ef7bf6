"""Problems, their distances, and checks of their solutions."""

from tspsel.problems.jobshop import JobShop
from tspsel.problems.problem import Problem, reaches
from tspsel.problems.tsp import Tsp

__all__ = ["KINDS", "UNKNOWN_KIND", "JobShop", "Problem", "Tsp", "example_problem", "reaches"]

KINDS: dict[str, type[Problem]] = {"tsp": Tsp, "atsp": Tsp, "jssp": JobShop}
"""The class of each kind of problem. Stored cost models depend on this order."""
UNKNOWN_KIND = "unknown"
"""The kind of an instance that is known only by its name. Its size counts as 1."""


def example_problem(kind: str) -> Problem:
    return KINDS[kind].example(kind)
