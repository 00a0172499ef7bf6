"""Hands a solver the optimum that a model predicts."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tspsel.formats import Instance
from tspsel.problems import Problem, example_problem
from tspsel.selection.predicting import predict
from tspsel.selection.resolver import ModelResolver
from tspsel.selection.subjects import Subject
from tspsel.selection.tasks import COST
from tspsel.solvers import Guess, Solver


@dataclass(frozen=True)
class CostGuide:
    """It uses the shipped model by default, so that training a model never changes how a solver runs."""

    model: Path | None = None

    @classmethod
    def wanted_by(cls, solver: Solver, model: Path | None = None) -> "CostGuide | None":
        return cls(model) if solver.wants_guess else None

    def warm_up(self, kind: str) -> None:
        self.guess(example_problem(kind))

    def guess(self, problem: Problem) -> Guess:
        prediction = predict(_resolver(self.model), Subject.of(Instance(problem)))
        cost = prediction.cost or 0.0
        return Guess(cost, prediction.interval[1] if prediction.interval else cost)


@cache
def _resolver(model: Path | None) -> ModelResolver:
    return ModelResolver(COST, None, model)
