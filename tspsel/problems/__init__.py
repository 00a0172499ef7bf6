"""Problems, their distances, and checks of their solutions."""

from tspsel.problems.jobshop import JobShop
from tspsel.problems.problem import Problem, reaches
from tspsel.problems.tsp import Tsp

__all__ = ["KINDS", "JobShop", "Problem", "Tsp", "example_problem", "reaches"]

KINDS: dict[str, type[Problem]] = {"tsp": Tsp, "atsp": Tsp, "jssp": JobShop}
"""The class of each kind of problem. Stored cost models depend on this order."""


def example_problem(kind: str) -> Problem:
    return KINDS[kind].example(kind)
