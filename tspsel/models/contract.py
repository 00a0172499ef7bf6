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
WEIGHTS_MISMATCH = "the stored weights do not fit the model. Train it again."


@dataclass(frozen=True)
class Outputs:
    """The targets that `Model.fit` is given, or the predictions that `Model.predict` returns, for n instances."""

    classes: np.ndarray
    """(n, classes) probabilities that each solver is best, or of easy and hard. The cost task has no columns."""
    values: np.ndarray
    """(n, values) positive numbers whose mean is to be predicted: each solver's cost, or the optimal cost.

    There are no columns if the data has only labels. A model that learns only classes may predict no columns too.
    """
    cut_off: np.ndarray | None = None
    """(n, values) shares of runs that were censored by a time limit. Only a model that sets `censors` is given
    them, and only if some run was censored. `values` then holds what the runs spent, without a penalty."""
    intervals: np.ndarray | None = None
    """(n, 2). Optional in a prediction of cost: the low and high end of a 90% prediction interval for the optimum."""
    bounds: np.ndarray | None = None
    """(n, 2). Optional in a prediction of cost: a proven lower and upper bound on the optimum."""
    strange: np.ndarray | None = None
    """(n,) booleans. Optional in a prediction: whether each instance is out of distribution."""
    neighbours: np.ndarray | None = None
    """(n, k). Optional in a prediction: the most similar training examples, as their rows in the inputs of `fit`."""
    similarities: np.ndarray | None = None
    """(n, k) weights of the `neighbours`, the greatest first. A schedule is made for the runs on those instances."""

    def __getitem__(self, rows: np.ndarray | list[int]) -> "Outputs":
        return Outputs(**{name: part[rows] for name, part in vars(self).items() if part is not None})

    @staticmethod
    def joined(batches: Sequence["Outputs"]) -> "Outputs":
        names = [name for name, part in vars(batches[0]).items() if part is not None]
        return Outputs(**{name: np.concatenate([getattr(batch, name) for batch in batches]) for name in names})


def _nothing() -> None:
    """The default callback. Unlike a lambda, it can be sent to another process."""


class Checkpoint(Protocol):
    def load(self) -> Arrays | None:
        """The state that an interrupted fit with the same data and settings last saved, or None."""

    def save(self, state: Callable[[], Arrays]) -> None:
        """Call this at every point from which the fit could resume. It calls `state` only when a save is due."""


@dataclass(frozen=True)
class Training:
    """The settings of one call of `Model.fit`, for n examples. A model may ignore those that do not apply to it."""

    validation: np.ndarray
    """(n,) booleans that mark the examples that a model may hold back for tuning. A group is never split."""
    seed: int = 0
    """The seed for all random choices of the fit."""
    epochs: int | None = None
    """The exact number of epochs, or None to let the model decide."""
    jobs: int = 1
    """The number of cores that the fit may use."""
    device: str = "cpu"
    """The torch device to train on, such as `cuda`."""
    on_epoch: Callable[[], object] = _nothing
    """Call this after each epoch. It reports progress, and may raise an exception to stop the fit."""
    oversample: bool = False
    """Whether the classes are plain labels, and each should be drawn as often as the commonest. See `draw`."""
    holds_back: bool = False
    """Whether the model must not learn from the validation examples, even if `epochs` is given. See `learnable`."""
    folds: np.ndarray | None = None
    """(n,) numbers of inner folds, for a model that tunes itself by cross-validation. A group stays in one fold."""
    checkpoint: Checkpoint | None = None
    """Where a long fit can save its state, and load it again after an interruption."""

    def learnable(self, inputs: Sequence[Arrays], targets: Outputs) -> tuple[Sequence[Arrays], Outputs, "Training"]:
        """The examples that a model without a validation step should learn from: all that are not held back."""
        if not self.holds_back:
            return inputs, targets, self
        rows = np.flatnonzero(~self.validation).tolist()
        return [inputs[row] for row in rows], targets[rows], self.subset(rows)

    def subset(self, rows: np.ndarray | list[int]) -> "Training":
        return replace(self, validation=self.validation[rows], folds=None if self.folds is None else self.folds[rows])

    def draw(self, rows: np.ndarray, targets: Outputs, rng: np.random.Generator) -> np.ndarray:
        """Shuffles the rows. With `oversample`, rows of the rarer classes are repeated to balance the classes."""
        if self.oversample:
            labels = targets.classes[rows].argmax(axis=1)
            counts = np.bincount(labels)
            repeats = [rng.choice(rows[labels == label], counts.max() - counts[label]) for label in np.unique(labels)]
            rows = np.concatenate([rows, *repeats])
        return rng.permutation(rows)


@dataclass(frozen=True)
class Model(Plugin, ABC):
    """A learner. Subclass it as a frozen dataclass, and define `encode`, `fit` and `predict`.

    Inputs and weights are dictionaries of NumPy arrays, which tspsel caches and stores. Import heavy libraries inside
    methods, so that listing the models stays quick. For a torch network, subclass `NeuralModel` instead.
    """

    role: ClassVar[str] = "model"
    version: ClassVar[str] = "1"
    """Change this whenever `encode`, `fit` or the weights' meaning changes, since inputs and fits are cached."""
    tasks: ClassVar[tuple[str, ...]] = ("select", "hardness")
    """The tasks that the model can learn. Add `cost` only if its inputs show the scale of the distances."""
    censors: ClassVar[bool] = False
    """Whether the model learns and predicts `Outputs.cut_off`. If not, a timeout counts as ten limits (PAR10)."""
    takes_instances: ClassVar[bool] = True
    """If false, the model sees only imported features, and `blank_input` stands in for `encode`."""

    @property
    def takes_features(self) -> bool:
        """Whether each input is passed through `with_features`."""
        return False

    @property
    def input_key(self) -> str:
        """A text that names everything that `encode` depends on. Models with the same key share cached inputs."""
        return f"{self.full_spec} {self.version}"

    def unsupported(self, problem: Tsp) -> str | None:
        """The reason why the model cannot take this TSP, such as "it needs coordinates", or None if it can."""
        return None

    def refusal(self, problem: Problem) -> str | None:
        """Like `unsupported`, but for any kind of problem. To take job shops, override this and `input_of`."""
        return self.unsupported(problem) if isinstance(problem, Tsp) else f"it does not take {problem.plural}"

    def input_of(self, problem: Problem) -> Arrays:
        """Like `encode`, but for any kind of problem that `refusal` accepts."""
        return self.encode(self._require_tsp(problem))

    def blank_input(self) -> Arrays:
        """The input before `with_features`, for a model that does not take instances."""
        return {}

    def with_features(self, example: Arrays, features: np.ndarray) -> Arrays:
        """Adds an instance's imported features, in which a missing value is NaN, to its input as `imported`."""
        return example | {"imported": features}

    def _require_tsp(self, problem: Problem) -> Tsp:
        if not isinstance(problem, Tsp):
            raise TspselError(f"{self.name} does not take {problem.plural}.")
        return problem

    def for_task(self, task: str) -> "Model":
        """The model to use for a task. Override this if one name stands for different models in different tasks."""
        if task not in self.tasks:
            other = option("model", "bounded" if task == "cost" else "hybrid")
            raise TspselError(f"{self.name} is for the task {' or '.join(self.tasks)}. For {task}, try {other}.")
        return self

    def holds_back(self, training: Training) -> bool:
        """Whether `fit` never learns from the validation examples. Calibration can then use them, and save a fit."""
        return False

    @abstractmethod
    def encode(self, problem: Tsp) -> Arrays:
        """The model's input for one TSP that `unsupported` accepts."""

    @abstractmethod
    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        """Learns from the examples, and returns the weights, which hold everything that `predict` needs.

        Args:
            inputs: What `encode` returned for each example. Each access may read from the disk.
            targets: What to learn, with a row for each input.
            training: The seed, the validation examples and other settings.
        """

    @abstractmethod
    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        """Uses the weights from `fit` to predict a row for each input. No row may depend on the other inputs."""

    def embed(self, weights: Arrays, inputs: Sequence[Arrays]) -> np.ndarray:
        """A row for each input, by which `select` finds similar instances. By default it holds the predictions."""
        outputs = self.predict(weights, inputs)
        return np.hstack([outputs.classes, np.log(outputs.values)])
