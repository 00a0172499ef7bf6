"""Hands a solver the optimum that a model predicts."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tspsel.formats import Instance
from tspsel.problems import Problem
from tspsel.solvers import Guess, Solver
from tspsel.study.advisers import Advisers
from tspsel.study.inputs import small_problem
from tspsel.study.predicting import predict


@dataclass(frozen=True)
class CostGuide:
    """By default the shipped model, so that no experiment changes how a solver runs."""

    model: Path | None = None

    @classmethod
    def wanted_by(cls, solver: Solver, model: Path | None = None) -> "CostGuide | None":
        return cls(model) if solver.wants_guess else None

    def warm_up(self, kind: str) -> None:
        self.guess(small_problem(kind))

    def guess(self, problem: Problem) -> Guess:
        prediction = predict(_advisers(self.model), Instance(problem))
        cost = prediction.cost or 0.0
        return Guess(cost, prediction.interval[1] if prediction.interval else cost)


@cache
def _advisers(model: Path | None) -> Advisers:
    return Advisers("cost", None, model)
