"""Predicts the optimal cost by learning where it lies between a lower bound and the result of a short search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tspsel.models import forests
from tspsel.models.contract import Arrays, Model, Outputs, Training
from tspsel.problems import KINDS, Problem, Tsp

COVERAGE = 0.9
_MIN_SPREAD = 1e-4


@dataclass(frozen=True)
class Bounded(Model):
    """The optimal cost, between proven bounds and with a 90% interval. It predicts without torch or scikit-learn."""

    tasks: ClassVar[tuple[str, ...]] = ("cost",)

    trees: int = 100

    def __post_init__(self) -> None:
        self.require(1 <= self.trees <= 10_000, "trees must be from 1 to 10000.")

    @property
    def input_key(self) -> str:
        return "estimate 2"

    def refusal(self, problem: Problem) -> str | None:
        return None

    def encode(self, problem: Tsp) -> Arrays:
        return self.input_of(problem)

    def input_of(self, problem: Problem) -> Arrays:
        from tspsel.features.bounds import estimate

        low, high, scale, features = estimate(problem)
        frame = np.array([low, high, scale, list(KINDS).index(problem.kind), problem.integral], np.float64)
        return {"features": np.array(list(features.values())), "frame": frame}

    def holds_back(self, training: Training) -> bool:
        return True

    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        low, high, scale, kinds, _ = np.array([example["frame"] for example in inputs]).T
        excess = (high - np.clip(targets.values[:, 0], low, high)) / scale
        weights: Arrays = {}
        for number, kind in enumerate(KINDS):
            if (rows := np.flatnonzero((kinds == number) & (low < high))).size:
                features = np.array([inputs[row]["features"] for row in rows.tolist()])
                part = self._fit_kind(features, excess[rows], training.validation[rows], training)
                weights |= {f"{kind}.{name}": array for name, array in part.items()}
        return weights

    def _fit_kind(self, features: np.ndarray, excess: np.ndarray, held: np.ndarray, training: Training) -> Arrays:
        """Fits a forest to the upper bound's excess over the optimum. Held-back errors set the interval's width."""
        from sklearn.ensemble import ExtraTreesRegressor

        held = held & ~held.all()
        leaf = int(np.clip(len(excess) // 100, 3, 20))
        estimator = ExtraTreesRegressor(self.trees, min_samples_leaf=leaf, max_features=0.7, n_jobs=training.jobs)
        estimator.set_params(random_state=training.seed % 2**32).fit(features[~held], excess[~held])
        forest = forests.as_arrays(estimator, features[~held], np.column_stack([excess, excess**2])[~held])
        mean, spread = _excess(forest, features[held])
        # Split conformal prediction. With too few instances, the interval stays as wide as the bounds.
        errors = np.append(np.sort(np.abs(excess[held] - mean) / spread), np.inf)
        return forest | {"reach": np.array(errors[math.ceil(COVERAGE * len(errors)) - 1])}

    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        low, high, scale, kinds, integral = np.array([example["frame"] for example in inputs]).T
        below, margin = (high - low) / 2, np.full(len(inputs), np.inf)
        for number, kind in enumerate(KINDS):
            forest = {name.partition(".")[2]: array for name, array in weights.items() if name.startswith(f"{kind}.")}
            if forest and (rows := np.flatnonzero((kinds == number) & (low < high))).size:
                mean, spread = _excess(forest, np.array([inputs[row]["features"] for row in rows.tolist()]))
                below[rows], margin[rows] = scale[rows] * mean, scale[rows] * spread * forest["reach"]
        cost = np.clip(high - below, low, high)
        ends = np.clip([cost - margin, cost + margin], low, high)
        # If costs are whole numbers, rounding the ends inwards loses no coverage. They must still enclose the estimate.
        whole = np.minimum(np.ceil(ends[0]), np.floor(cost)), np.maximum(np.floor(ends[1]), np.ceil(cost))
        intervals, bounds = np.where(integral, whole, ends).T, np.column_stack([low, high])
        return Outputs(np.empty((len(inputs), 0)), cost[:, None], intervals=intervals, bounds=bounds)


def _excess(forest: Arrays, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of the excess among similar training instances."""
    mean, square = forests.leaf_means(forest, features).T
    return mean, np.sqrt(np.maximum(square - mean**2, 0)) + _MIN_SPREAD
