"""The baseline that the geometric GNN paper sets out to beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from tspsel.models import forests
from tspsel.models.contract import Arrays, Outputs, Training
from tspsel.models.feature_model import FeatureModel
from tspsel.problems import Tsp

_TOP = 15
_MISSING = -1e30
"""Stands for a missing feature. It is below all real values, so one split separates the instances that lack it."""


@dataclass(frozen=True)
class RandomForest(FeatureModel):
    """Baseline: a random forest on hand-made features."""

    censors: ClassVar[bool] = True

    features: Literal["all", "top15", "mst", "knn"] = "all"
    """`top15` means the 15 features that best separate the classes of the training instances, by a rank test."""
    trees: int = 100
    depth: int = 5

    def __post_init__(self) -> None:
        self.require(1 <= self.trees <= 10_000, "trees must be from 1 to 10000.")
        self.require(1 <= self.depth <= 100, "depth must be from 1 to 100.")

    @property
    def _group(self) -> str | None:
        return None if self.features in ("all", "top15") else self.features

    @property
    def input_key(self) -> str:
        return f"features 1, {self._group or 'all'}"

    def encode(self, problem: Tsp) -> Arrays:
        from tspsel.features.salesperson import features_of

        values = np.array(list(features_of(problem, self._group).values()))
        return {"features": np.nan_to_num(values, nan=_MISSING), "size": np.array(problem.size)}

    def with_features(self, example: Arrays, features: np.ndarray) -> Arrays:
        return super().with_features(example, np.nan_to_num(features, nan=_MISSING))

    def feature_names(self, kind: str) -> list[str]:
        return self._names

    def holds_back(self, training: Training) -> bool:
        return training.holds_back

    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        from sklearn.ensemble import RandomForestRegressor

        inputs, targets, training = training.learnable(inputs, targets)
        features, sizes = forests.tabulate(inputs)
        columns = np.arange(features.shape[1])
        if self.features == "top15":
            columns = np.sort(np.argsort(-_separation(features, targets.classes), kind="stable")[:_TOP])
        # Squared error on class shares is the Gini impurity, so with labels alone this is the usual classifier.
        estimator = RandomForestRegressor(
            self.trees, max_depth=self.depth, max_features="sqrt", random_state=training.seed % 2**32
        )
        rows = training.draw(np.arange(len(inputs)), targets, np.random.default_rng(training.seed))
        forest = forests.fit(estimator.set_params(n_jobs=training.jobs), features[:, columns], sizes, targets, rows)
        return forest | {"columns": columns, "importances": estimator.feature_importances_}

    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        features, sizes = forests.tabulate(inputs)
        return forests.predict(weights, features[:, weights["columns"]], sizes)

    @cached_property
    def _names(self) -> list[str]:
        from tspsel.features.salesperson import features_of

        return list(features_of(Tsp([[0, 0]], "EUC_2D"), self._group))

    def by_name(self, example: Arrays) -> dict[str, float]:
        """An input's features, with NaN for those that the instance lacks."""
        values = np.where(example["features"] == _MISSING, np.nan, example["features"])
        return dict(zip(self._names, values.tolist(), strict=True))

    def importances(self, weights: Arrays) -> dict[str, float]:
        """Each feature's share of the impurity that splits removed."""
        names = np.array(self._names)
        return dict(zip(names[weights["columns"]].tolist(), weights["importances"].tolist(), strict=True))


def _separation(features: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The Kruskal-Wallis statistic of each feature, up to a factor. With two classes it ranks as Wilcoxon's does."""
    from scipy.stats import rankdata

    ranks = rankdata(features, axis=0) - (len(features) + 1) / 2
    between = (np.square(classes.T @ ranks) / np.maximum(classes.sum(axis=0), 1e-12)[:, None]).sum(axis=0)
    return between / np.maximum(np.square(ranks).sum(axis=0), 1e-12)
