"""The model for features that the user brings. It needs no instance files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from tspsel.models import forests
from tspsel.models.contract import Arrays, Outputs, Training
from tspsel.models.feature_model import FeatureModel
from tspsel.problems import Problem, Tsp

_QUANTILES = np.linspace(0, 1, 101)
_MISSING_RANK = -0.3
_MOST_LEAVES = 1000
_MOST_NEIGHBOURS = 300
_PAIRWISE_SHARE = 0.8
_LEAST_TRIED = 4
_NEGLIGIBLE = 5e-5
"""Differences between costs below this share of the longest run are of no account."""


@dataclass(frozen=True)
class Tabular(FeatureModel):
    """Extra trees on your imported features, with or without the instances. Plans are made for similar instances."""

    censors: ClassVar[bool] = True
    takes_instances: ClassVar[bool] = False

    imported: bool = field(default=True, init=False)
    trees: int = 300
    leaf: int = 1
    """The fewest instances in a leaf. It is raised for large training sets, so that the model stays small."""
    share: float = 0.25
    """The share of the features among which each split is chosen, but at least four of them."""

    def __post_init__(self) -> None:
        self.require(1 <= self.trees <= 10_000, "trees must be from 1 to 10000.")
        self.require(self.leaf >= 1, "leaf must be at least 1.")
        self.require(0 < self.share <= 1, "share must be above 0 and at most 1.")

    def refusal(self, problem: Problem) -> str | None:
        return None

    def encode(self, problem: Tsp) -> Arrays:
        return self.input_of(problem)

    def input_of(self, problem: Problem) -> Arrays:
        return self.blank_input()

    def blank_input(self) -> Arrays:
        return {"features": np.empty(0), "size": np.array(1)}

    def feature_names(self, kind: str) -> list[str]:
        return []

    def holds_back(self, training: Training) -> bool:
        return training.holds_back

    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        from sklearn.ensemble import ExtraTreesRegressor

        learned = np.flatnonzero(~(training.validation & training.holds_back))
        known = np.hstack([part for part in (targets.classes, targets.values, targets.cut_off) if part is not None])
        inputs, targets, training = training.learnable(inputs, targets)
        table, sizes = forests.tabulate(inputs)
        quantiles = np.array([_quantiles(column) for column in table.T]).reshape(-1, len(_QUANTILES))
        ranks, leaf = _ranks(quantiles, table), max(self.leaf, len(table) // _MOST_LEAVES + 1)
        rng, trees = np.random.default_rng(training.seed), self.trees if table.size else 1
        width = ranks.shape[1]
        shape = {"min_samples_leaf": leaf, "max_features": max(int(self.share * width), min(width, _LEAST_TRIED))}
        pairwise = list(_pairwise_trees(ranks, targets, int(_PAIRWISE_SHARE * trees), shape, rng))
        estimator = ExtraTreesRegressor(trees - len(pairwise), random_state=training.seed % 2**32, **shape)
        rows = training.draw(np.arange(len(table)), targets, rng)
        forest = forests.fit(estimator.set_params(n_jobs=training.jobs), ranks, sizes, targets, rows, pairwise)
        del forest["means"]  # With many solvers, the leaves' members and their targets take far less room.
        return forest | forests.leaf_members(forest, ranks, learned) | {"quantiles": quantiles, "targets": known}

    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        ranks, known, rows = _ranks(weights["quantiles"], forests.tabulate(inputs)[0]), weights["targets"], []
        for shares in forests.member_weights(weights, ranks, len(known)):
            nearest = np.argsort(-shares, kind="stable")[:_MOST_NEIGHBOURS]
            padding = 0, _MOST_NEIGHBOURS - len(nearest)
            rows.append((shares @ known, np.pad(nearest, padding), np.pad(shares[nearest], padding)))
        means, neighbours, similarities = map(np.array, zip(*rows, strict=True))
        classes, values, censored = np.split(means, np.cumsum([weights["classes"], weights["trend"].shape[1]]), axis=1)
        return Outputs(
            classes, values, censored if censored.size else None, neighbours=neighbours, similarities=similarities
        )


def _pairwise_trees(
    ranks: np.ndarray, targets: Outputs, count: int, shape: dict[str, Any], rng: np.random.Generator
) -> Iterator[Any]:
    """Each learns the ratio of two solvers' costs. Trees that learn all costs at once mostly split by hardness."""
    from sklearn.tree import ExtraTreeRegressor

    if targets.values.shape[1] < 2:
        return
    costs = targets.values * (1 if targets.cut_off is None else 1 + 9 * targets.cut_off)
    logs, table = np.log(costs + _NEGLIGIBLE * targets.values.max()), ranks.astype(np.float32)
    for _ in range(count):
        one, other = rng.choice(logs.shape[1], 2, replace=False)
        tree = ExtraTreeRegressor(random_state=rng.integers(2**32), **shape)
        yield tree.fit(table, logs[:, one] - logs[:, other], check_input=False)


def _quantiles(column: np.ndarray) -> np.ndarray:
    known = column[~np.isnan(column)]
    return np.quantile(known if known.size else [0.0], _QUANTILES)


def _ranks(quantiles: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Extra trees draw thresholds evenly over a feature's range, which is of no use where a few values are huge.

    A constant first column lets a table without features give the training set's means.
    """
    ranks = [np.interp(column, own, _QUANTILES) for own, column in zip(quantiles, table.T, strict=True)]
    return np.nan_to_num(np.column_stack([np.zeros(len(table)), *ranks]), nan=_MISSING_RANK)
