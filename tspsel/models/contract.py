"""What a model is given, and what it must do. A model knows nothing of tasks, names or files."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tspsel.plugins import Plugin
from tspsel.problems import Tsp

Arrays = dict[str, np.ndarray]
NO_COORDINATES = "it needs coordinates, and this is a distance matrix"
MISFIT = "the stored weights do not fit the model. Train it again."


@dataclass(frozen=True)
class Outputs:
    """What is learned, or predicted, for n instances."""

    classes: np.ndarray
    """(n, classes) probabilities. In selection, that each solver is the best."""
    values: np.ndarray
    """(n, values) positive numbers whose mean is wanted. In selection, each solver's cost.

    It has no columns where there are only labels. A model that learns only classes may also predict none.
    """
    cut_off: np.ndarray | None = None
    """(n, values) shares of runs that a limit cut off. Only a model that `censors` gets them, and only if any was.

    Values are then what runs spent within their limits, without a penalty.
    """

    def __getitem__(self, rows: np.ndarray | list[int]) -> "Outputs":
        return Outputs(self.classes[rows], self.values[rows], None if self.cut_off is None else self.cut_off[rows])


@dataclass(frozen=True)
class Training:
    validation: np.ndarray
    """Marks examples that a model may hold back to tune itself. Related instances are on one side of it."""
    seed: int = 0
    epochs: int | None = None
    """Exactly this many, or None for the model to decide."""
    jobs: int = 1
    device: str = "cpu"
    on_epoch: Callable[[], object] = lambda: None
    oversample: bool = False
    """Whether the classes are labels, of which the rarer should be shown as often as the commonest."""

    def draw(self, rows: np.ndarray, targets: Outputs, rng: np.random.Generator) -> np.ndarray:
        """These rows in random order, with repeats if they are to be oversampled."""
        if self.oversample:
            labels = targets.classes[rows].argmax(axis=1)
            counts = np.bincount(labels)
            repeats = [rng.choice(rows[labels == label], counts.max() - counts[label]) for label in np.unique(labels)]
            rows = np.concatenate([rows, *repeats])
        return rng.permutation(rows)


@dataclass(frozen=True)
class Model(Plugin, ABC):
    """Inputs and weights are plain arrays, which tspsel caches and stores. Import heavy libraries in methods."""

    role: ClassVar[str] = "model"
    version: ClassVar[str] = "1"
    """Change it when stored weights or cached inputs lose their meaning."""
    censors: ClassVar[bool] = False
    """Whether it learns and predicts `Outputs.cut_off`. If not, its values count a timeout as ten limits."""

    @property
    def input_key(self) -> str:
        """Names all that `encode` depends on. Models with the same text share cached inputs."""
        return f"{self.full_spec} {self.version}"

    def unsupported(self, problem: Tsp) -> str | None:
        """Why this model cannot take a problem, or None if it can."""
        return None

    @abstractmethod
    def encode(self, problem: Tsp) -> Arrays:
        """The model's input for one problem."""

    @abstractmethod
    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        """Learns, and returns all that `predict` needs."""

    @abstractmethod
    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        """An answer for each input that does not depend on the others."""
