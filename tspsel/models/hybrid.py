"""Our own best: what bounds and short searches reveal, read by two learners that err in different places."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tspsel.models import forests
from tspsel.models.contract import Arrays, Model, Outputs, Training
from tspsel.problems import Tsp


@dataclass(frozen=True)
class Hybrid(Model):
    """Spanning trees, Held-Karp and short searches, for any instance. It answers without torch or scikit-learn."""

    censors: ClassVar[bool] = True

    trees: int = 300

    def __post_init__(self) -> None:
        self.require(1 <= self.trees <= 10_000, "trees must be from 1 to 10000.")

    @property
    def input_key(self) -> str:
        return "signals 1"

    def encode(self, problem: Tsp) -> Arrays:
        from tspsel.graphs.signals import signals_of

        return {"features": np.array(list(signals_of(problem).values()), np.float32), "size": np.array(problem.size)}

    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        from sklearn.ensemble import ExtraTreesRegressor

        features, sizes = forests.tabulate(inputs)
        estimator = ExtraTreesRegressor(self.trees, max_features="sqrt", random_state=training.seed % 2**32)
        return forests.grow(estimator, features, sizes, targets, np.arange(len(inputs)))

    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        return forests.consult(weights, *forests.tabulate(inputs))
