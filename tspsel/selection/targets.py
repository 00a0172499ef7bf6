"""Turns a scenario into what a model learns, and a model's outputs back into costs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from tspsel.models import Outputs
from tspsel.models.trend import fit_trend, trend_at
from tspsel.scenario import Scenario
from tspsel.scenario.runs import LEAST_COST

HARDNESS_CLASSES = ["easy", "hard"]
_LEAST_FINISHING = 0.01


@dataclass(frozen=True)
class TargetEncoder(ABC):
    """Its fields come from training instances only, and are stored under the same names in a model's card."""

    gives_bounds: ClassVar[bool] = False
    """Whether a model may prove bounds. Such a model is worth running even if its own estimate is not used."""

    unit: str
    solvers: list[str]
    cost_by_winner: list[list[float]] = field(default_factory=list)
    penalties: list[list[float]] = field(default_factory=list)
    hard_above: float | None = None

    @classmethod
    @abstractmethod
    def fit(cls, scenario: Scenario, hard_above: float | None = None) -> Self: ...

    @property
    def classes(self) -> list[str]:
        return self.solvers

    def truth(self, scenario: Scenario) -> np.ndarray:
        """(instances, classes): each instance's share in each class."""
        return scenario.winners

    def measured(self, scenario: Scenario) -> np.ndarray:
        """(instances, values): the true values, which `estimates` should be close to."""
        return np.empty((len(scenario), 0))

    def targets(self, scenario: Scenario, censors: bool) -> Outputs:
        """What a model should learn. `censors` says whether the model can learn from censored runs."""
        return Outputs(self.truth(scenario), self.measured(scenario))

    def estimates(self, outputs: Outputs, sizes: ArrayLike) -> np.ndarray:
        """(instances, values): the estimates that follow from a model's raw outputs."""
        return outputs.values

    def baseline_trend(self, scenario: Scenario) -> np.ndarray:
        """The values that need no model, as power laws in the size."""
        return fit_trend(scenario.sizes, self.measured(scenario))

    def values_from_classes(self, probabilities: np.ndarray) -> np.ndarray:
        """What stands in for the values where only classes were learned."""
        return probabilities[:, :0]


class WinnerLabels(TargetEncoder):
    """Selection from labels. A solver's score is the probability that another solver is better."""

    @classmethod
    def fit(cls, scenario: Scenario, hard_above: float | None = None) -> Self:
        return cls("error", scenario.solvers)

    def values_from_classes(self, probabilities: np.ndarray) -> np.ndarray:
        return 1 - probabilities


class HardnessLabels(TargetEncoder):
    @classmethod
    def fit(cls, scenario: Scenario, hard_above: float | None = None) -> Self:
        return cls("error", [])

    @property
    def classes(self) -> list[str]:
        return HARDNESS_CLASSES

    def truth(self, scenario: Scenario) -> np.ndarray:
        return np.column_stack([scenario.labels == name for name in self.classes]).astype(float)


class RunTargets(TargetEncoder):
    """What selection and hardness have in common when they learn from runs."""

    def targets(self, scenario: Scenario, censors: bool) -> Outputs:
        if censors and self.penalties:
            return Outputs(self.truth(scenario), np.maximum(scenario.spent, LEAST_COST[self.unit]), scenario.censored)
        return Outputs(self.truth(scenario), np.maximum(scenario.costs, LEAST_COST[self.unit]))

    @abstractmethod
    def losses(self, scenario: Scenario, estimates: np.ndarray) -> np.ndarray:
        """(instances, solvers): how wrong each estimate is."""


class SolverCosts(RunTargets):
    """Selection from runs. The classes are the winners, and the values are the solvers' PAR10."""

    @classmethod
    def fit(cls, scenario: Scenario, hard_above: float | None = None) -> Self:
        wins = scenario.winners.sum(axis=0)[:, None]
        means = scenario.winners.T @ scenario.costs / np.maximum(wins, 1e-12)
        by_winner = np.where(wins > 0, means, scenario.costs.mean(axis=0))
        return cls(scenario.runs.unit, scenario.solvers, by_winner.tolist(), _penalties(scenario))

    def measured(self, scenario: Scenario) -> np.ndarray:
        return np.maximum(scenario.costs, LEAST_COST[self.unit])

    def estimates(self, outputs: Outputs, sizes: ArrayLike) -> np.ndarray:
        """A model that only says who wins is given each solver's mean cost under each winner."""
        if not outputs.values.size:
            return outputs.classes @ np.array(self.cost_by_winner)
        if outputs.cut_off is None:
            return outputs.values
        return outputs.values + outputs.cut_off * trend_at(np.array(self.penalties), sizes)

    def baseline_trend(self, scenario: Scenario) -> np.ndarray:
        """All solvers share one slope, so that the single best solver has the lowest cost at every size."""
        values, sizes = self.measured(scenario), scenario.sizes
        _, (slope,) = fit_trend(sizes, np.exp(np.log(values).mean(axis=1, keepdims=True)))
        return np.stack([np.log(values.mean(axis=0) / np.mean(sizes**slope)), np.full(values.shape[1], slope)])

    def losses(self, scenario: Scenario, estimates: np.ndarray) -> np.ndarray:
        """The gamma deviance, which is least where the estimate is the true mean."""
        ratios = self.measured(scenario) / estimates
        return ratios - np.log(ratios)


class Durations(RunTargets):
    """Hardness from runs. The values are what each solver needs to reach the optimum when it has no limit."""

    @classmethod
    def fit(cls, scenario: Scenario, hard_above: float | None = None) -> Self:
        hard_above = hard_above or _median_below_maximum(scenario.costs.min(axis=1))
        return cls(scenario.runs.unit, scenario.solvers, penalties=_penalties(scenario), hard_above=hard_above)

    @property
    def classes(self) -> list[str]:
        return HARDNESS_CLASSES

    def truth(self, scenario: Scenario) -> np.ndarray:
        """An instance is as hard as it is for its best solver. It is always hard if no run finished."""
        hard = (scenario.costs.min(axis=1) > self.hard_above) | (scenario.censored == 1).all(axis=1)
        return np.eye(2)[hard.astype(int)]

    def measured(self, scenario: Scenario) -> np.ndarray:
        """Where every run was censored, this is only a lower bound."""
        finishing = np.where(scenario.censored < 1, 1 - scenario.censored, 1)
        return np.maximum(scenario.spent, LEAST_COST[self.unit]) / finishing

    def estimates(self, outputs: Outputs, sizes: ArrayLike) -> np.ndarray:
        """What one run spends, times the number of runs that are needed for one to finish."""
        return outputs.values / (1 if outputs.cut_off is None else np.maximum(1 - outputs.cut_off, _LEAST_FINISHING))

    def losses(self, scenario: Scenario, estimates: np.ndarray) -> np.ndarray:
        """Squared errors in powers of ten. Where every run was censored, only too low an estimate is an error."""
        gaps = np.log10(estimates / self.measured(scenario))
        return np.square(np.where(scenario.censored < 1, gaps, np.minimum(gaps, 0)))


class Optima(TargetEncoder):
    """Cost prediction. There are no classes, and the one value is the optimum."""

    gives_bounds = True

    @classmethod
    def fit(cls, scenario: Scenario, hard_above: float | None = None) -> Self:
        return cls("cost", [])

    @property
    def classes(self) -> list[str]:
        return []  # Older cards list the optimum among their solvers.

    def truth(self, scenario: Scenario) -> np.ndarray:
        return np.empty((len(scenario), 0))

    def measured(self, scenario: Scenario) -> np.ndarray:
        return np.array(scenario.optima)[:, None]


def _median_below_maximum(costs: np.ndarray) -> float:
    """The median, unless most costs tie for the maximum. Then it is the greatest cost below the maximum."""
    lower = costs[costs < costs.max()]
    return float(min(np.median(costs), lower.max()) if lower.size else costs.max())


def _penalties(scenario: Scenario) -> list[list[float]]:
    """What a timeout adds to a run's cost, as a power law in the size for each solver. Empty if no run timed out."""
    added = scenario.costs - scenario.spent
    if not (penalised := added > 0).any():
        return []

    def law(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return fit_trend(scenario.sizes[rows], (added[rows, columns] / scenario.censored[rows, columns])[:, None])

    by_solver = (penalised & (np.arange(added.shape[1]) == column) for column in range(added.shape[1]))
    return np.hstack([law(*np.nonzero(cells if cells.any() else penalised)) for cells in by_solver]).tolist()
