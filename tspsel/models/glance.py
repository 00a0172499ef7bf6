"""The model that is shipped for selection and hardness, where a prediction must take less time than it saves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tspsel.models import forests
from tspsel.models.contract import Arrays, Model, Outputs, Training
from tspsel.models.hybrid import Hybrid
from tspsel.problems import Problem


@dataclass(frozen=True)
class Glance(Hybrid):
    """The learners of `hybrid` on features that take milliseconds, and need neither numba nor SciPy."""

    max_leaves: ClassVar[int] = 250

    trees: int = 60

    @property
    def input_key(self) -> str:
        return "glance 2"

    def refusal(self, problem: Problem) -> str | None:
        return Model.refusal(self, problem)

    def _features(self, problem: Problem) -> dict[str, float]:
        from tspsel.features.glance import glance_features

        return glance_features(self._require_tsp(problem))

    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        table = _own_features(inputs, None)
        return super().fit(inputs, targets, training) | {"range": np.nanpercentile(table, [0, 100], axis=0)}

    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        """An instance is out of distribution if a feature other than its size is far outside the training range."""
        (low, high), table = weights["range"], _own_features(inputs, len(weights["usual"]))
        beyond = np.maximum(low - table, table - high) > np.maximum(high - low, 0.5)
        return replace(super().predict(weights, inputs), strange=beyond[:, 1:].any(axis=1))


def _own_features(inputs: Sequence[Arrays], width: int | None) -> np.ndarray:
    return forests.tabulate(inputs, width)[0][:, len(inputs[0].get("imported", ())) :]
