"""What a model is given, and what it must do. A model knows nothing of names, files or solvers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

import numpy as np

from tspsel.errors import TspselError
from tspsel.plugins import Plugin
from tspsel.problems import Problem, Tsp
from tspsel.wording import option

Arrays = dict[str, np.ndarray]
TASKS = ("select", "hardness", "cost")
NO_COORDINATES = "it needs coordinates, and this is a distance matrix"
MISFIT = "the stored weights do not fit the model. Train it again."


@dataclass(frozen=True)
class Outputs:
    """What is learned, or predicted, for n instances."""

    classes: np.ndarray
    """(n, classes) probabilities. In selection, that each solver is the best. For cost there are none."""
    values: np.ndarray
    """(n, values) positive numbers whose mean is wanted. In selection, each solver's cost.

    It has no columns where there are only labels. A model that learns only classes may also predict none.
    """
    cut_off: np.ndarray | None = None
    """(n, values) shares of runs that a limit cut off. Only a model that `censors` gets them, and only if any was.

    Values are then what runs spent within their limits, without a penalty.
    """
    intervals: np.ndarray | None = None
    """(n, 2). A predicted cost may come with ends that hold the optimum nine times in ten."""
    bounds: np.ndarray | None = None
    """(n, 2). Or with ends that always do."""
    strange: np.ndarray | None = None
    """(n,). A model may mark the instances that are unlike all that it learned from."""

    def __getitem__(self, rows: np.ndarray | list[int]) -> "Outputs":
        return Outputs(**{name: part[rows] for name, part in vars(self).items() if part is not None})

    @staticmethod
    def joined(batches: Sequence["Outputs"]) -> "Outputs":
        names = [name for name, part in vars(batches[0]).items() if part is not None]
        return Outputs(**{name: np.concatenate([getattr(batch, name) for batch in batches]) for name in names})


def _nothing() -> None:
    """Unlike a lambda, it can be sent to another process."""


class Checkpoint(Protocol):
    def load(self) -> Arrays | None:
        """What an earlier fit on the same terms last saved."""

    def save(self, state: Callable[[], Arrays]) -> None:
        """Call it whenever the fit could carry on from here. It asks for the state only now and then."""


@dataclass(frozen=True)
class Training:
    validation: np.ndarray
    """Marks examples that a model may hold back to tune itself. Related instances are on one side of it."""
    seed: int = 0
    epochs: int | None = None
    """Exactly this many, or None for the model to decide."""
    jobs: int = 1
    device: str = "cpu"
    on_epoch: Callable[[], object] = _nothing
    oversample: bool = False
    """Whether the classes are labels, of which the rarer should be shown as often as the commonest."""
    holds_back: bool = False
    """Whether the validation examples must not be learned from, even when the epochs are given."""
    folds: np.ndarray | None = None
    """Numbers inner folds, for a model that tunes itself on several. Related instances are in one."""
    checkpoint: Checkpoint | None = None

    def learnable(self, inputs: Sequence[Arrays], targets: Outputs) -> tuple[Sequence[Arrays], Outputs, "Training"]:
        """For a model with no use for validation examples: all examples, or those that are not held back."""
        if not self.holds_back:
            return inputs, targets, self
        rows = np.flatnonzero(~self.validation).tolist()
        return [inputs[row] for row in rows], targets[rows], self.subset(rows)

    def subset(self, rows: np.ndarray | list[int]) -> "Training":
        return replace(self, validation=self.validation[rows], folds=None if self.folds is None else self.folds[rows])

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
    tasks: ClassVar[tuple[str, ...]] = ("select", "hardness")
    """Add `cost` only if the inputs show the scale of the distances."""
    censors: ClassVar[bool] = False
    """Whether it learns and predicts `Outputs.cut_off`. If not, its values count a timeout as ten limits."""

    @property
    def input_key(self) -> str:
        """Names all that `encode` depends on. Models with the same text share cached inputs."""
        return f"{self.full_spec} {self.version}"

    def unsupported(self, problem: Tsp) -> str | None:
        """Why this model cannot take a TSP, or None if it can."""
        return None

    def refusal(self, problem: Problem) -> str | None:
        """As `unsupported`, for any problem. A model that takes job shops overrides this and `input_of`."""
        return self.unsupported(problem) if isinstance(problem, Tsp) else f"it does not take {problem.plural}"

    def input_of(self, problem: Problem) -> Arrays:
        return self.encode(self._require_tsp(problem))

    def _require_tsp(self, problem: Problem) -> Tsp:
        if not isinstance(problem, Tsp):
            raise TspselError(f"{self.name} does not take {problem.plural}.")
        return problem

    def for_task(self, task: str) -> "Model":
        """The model that stands behind this name for a task."""
        if task not in self.tasks:
            other = option("model", "bounded" if task == "cost" else "hybrid")
            raise TspselError(f"{self.name} is for the task {' or '.join(self.tasks)}. For {task}, try {other}.")
        return self

    def holds_back(self, training: Training) -> bool:
        """Whether `fit` leaves the validation examples unlearned. If so, they can stand in for a further fit."""
        return False

    @abstractmethod
    def encode(self, problem: Tsp) -> Arrays:
        """The model's input for one problem."""

    @abstractmethod
    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        """Learns, and returns all that `predict` needs."""

    @abstractmethod
    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        """An answer for each input that does not depend on the others."""
