"""Our most accurate model: extra trees and a logistic regression, whose errors differ, on probing features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from tspsel.models import forests, logistic
from tspsel.models.contract import Arrays, Outputs, Training
from tspsel.models.feature_model import FeatureModel
from tspsel.problems import Problem, Tsp, example_problem

_BLEND_WEIGHTS = np.linspace(0, 1, 5)
_TUNING_TREES = 40
_MIN_TO_BLEND = 20


@dataclass(frozen=True)
class Hybrid(FeatureModel):
    """Spanning trees, Held-Karp and short searches, for any instance. It predicts without torch or scikit-learn."""

    censors: ClassVar[bool] = True
    max_leaves: ClassVar[int] = 2000
    """Roughly the most leaves in a tree. With more data the leaves get larger, so a model stays at a few megabytes."""

    trees: int = 300

    def __post_init__(self) -> None:
        self.require(1 <= self.trees <= 10_000, "trees must be from 1 to 10000.")

    @property
    def input_key(self) -> str:
        return "signals 2"

    def refusal(self, problem: Problem) -> str | None:
        return None

    def encode(self, problem: Tsp) -> Arrays:
        return self.input_of(problem)

    def input_of(self, problem: Problem) -> Arrays:
        features = np.array(list(self._features(problem).values()), np.float32)
        return {"features": features, "size": np.array(problem.size)}

    def feature_names(self, kind: str) -> list[str]:
        return list(self._features(example_problem(kind)))

    def _features(self, problem: Problem) -> dict[str, float]:
        from tspsel.features.probing import probing_features

        return probing_features(problem)

    def holds_back(self, training: Training) -> bool:
        return training.holds_back

    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        inputs, targets, training = training.learnable(inputs, targets)
        table, sizes = forests.tabulate(inputs)
        medians = forests.medians(table)
        features = np.where(np.isnan(table), medians, table)
        trial = partial(self._forest, training, min(self.trees, _TUNING_TREES))
        share, penalty = _choose_blend(features, sizes, targets, training, trial)
        weights = self._forest(training, self.trees, features, sizes, targets)
        weights |= {"usual": medians, "share": np.array(share)}
        return weights | logistic.fit(features, targets.classes, penalty) if share else weights

    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        table, sizes = forests.tabulate(inputs, len(weights["usual"]))
        features, share = np.where(np.isnan(table), weights["usual"], table), weights["share"]
        outputs = forests.predict(weights, features, sizes)
        if not share:
            return outputs
        return replace(outputs, classes=(1 - share) * outputs.classes + share * logistic.predict(weights, features))

    def _forest(
        self, training: Training, trees: int, features: np.ndarray, sizes: np.ndarray, targets: Outputs
    ) -> Arrays:
        from sklearn.ensemble import ExtraTreesRegressor

        leaf = len(features) // self.max_leaves + 1
        estimator = ExtraTreesRegressor(trees, min_samples_leaf=leaf, max_features="sqrt")
        estimator.set_params(random_state=training.seed % 2**32, n_jobs=training.jobs)
        rows = training.draw(np.arange(len(features)), targets, np.random.default_rng(training.seed))
        return forests.fit(estimator, features, sizes, targets, rows)


def _choose_blend(
    features: np.ndarray, sizes: np.ndarray, targets: Outputs, training: Training, fit_forest: Callable[..., Arrays]
) -> tuple[float, float]:
    """The logistic regression's weight in the blend, and its penalty, that minimise squared error on inner folds."""
    folds = training.validation if training.folds is None else training.folds
    if len(features) < _MIN_TO_BLEND or len(np.unique(folds)) < 2:
        return 0.0, 0.0
    errors = np.zeros((len(_BLEND_WEIGHTS), len(logistic.PENALTIES)))
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        forest = fit_forest(features[train], sizes[train], targets[train])
        votes = forests.predict(forest, features[test], sizes[test]).classes
        for column, penalty in enumerate(logistic.PENALTIES):
            linear = logistic.predict(logistic.fit(features[train], targets.classes[train], penalty), features[test])
            blends = votes + _BLEND_WEIGHTS[:, None, None] * (linear - votes)
            errors[:, column] += np.square(blends - targets.classes[test]).sum(axis=(1, 2))
    row, column = divmod(int(errors.argmin()), errors.shape[1])
    return float(_BLEND_WEIGHTS[row]), logistic.PENALTIES[column]
