"""The base of models that are torch networks. Listing them does not import torch."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from tspsel.models.contract import Arrays, Model, Outputs, Training

if TYPE_CHECKING:
    from tspsel.models.network import Network

_MIN_TO_STOP_EARLY = 30
"""With fewer validation examples, luck decides which epoch looks best, and it is often one of the first."""


@dataclass(frozen=True)
class NeuralModel(Model):
    """A model that tspsel trains with its own loop, which has Adam, early stopping, checkpoints and GPU support.

    A subclass is a frozen dataclass that defines two methods: `encode`, which turns a problem into arrays (as
    `tspsel.graphs.knn.knn_graph` does), and `network`. It inherits `fit` and `predict`, and may override the other
    members of `Model`. To add the task `cost`, `encode` must also return `scale`, a positive number that is
    proportional to the distances, since costs are learned in that unit.
    """

    censors: ClassVar[bool] = True
    threaded: ClassVar[bool] = True
    """Whether the training steps are large enough to gain from several threads."""

    rate: float = 0.003
    """Adam's learning rate."""
    decay: Literal["cosine", "none"] = "cosine"
    """Whether the learning rate falls to 0 by the last epoch."""
    batch: int = 32
    """The number of examples in each step of Adam."""

    def __post_init__(self) -> None:
        self.require(0 < self.rate <= 1, "rate must be above 0 and at most 1.")
        self.require(self.batch >= 1, "batch must be at least 1.")

    @abstractmethod
    def network(self, outputs: int) -> "Network":
        """A new, untrained `tspsel.models.network.Network` that returns `outputs` numbers for each example."""

    def holds_back(self, training: Training) -> bool:
        return training.holds_back or (training.epochs is None and training.validation.sum() >= _MIN_TO_STOP_EARLY)

    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        from tspsel.models.training import FitConfig, fit

        config = FitConfig(self.rate, self.decay == "cosine", self.batch, self.threaded, self.holds_back(training))
        return fit(self.network, config, inputs, targets, training)

    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        from tspsel.models.network import Predictor

        return Predictor.restore(self.network, weights).predict(inputs)

    def embed(self, weights: Arrays, inputs: Sequence[Arrays]) -> np.ndarray:
        """The embedding that the network's head is given, with a row for each input."""
        from tspsel.models.network import Predictor

        return Predictor.restore(self.network, weights).embed(inputs)
