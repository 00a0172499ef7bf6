"""What `train` and `evaluate` share: results, model inputs, and fitting on some of them."""

import hashlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tspsel.errors import TspselError
from tspsel.models import Arrays, Model, Outputs, Training
from tspsel.study.folds import count_families, stratified_folds
from tspsel.study.inputs import model_inputs
from tspsel.study.performance import Performance, Question, performance
from tspsel.study.targets import Codec
from tspsel.workspace import Workspace
from tspsel.workspace.cache import Cached

log = logging.getLogger(__name__)
INNER_FOLDS = 5


@dataclass(frozen=True)
class Recipe:
    question: Question
    source: str | None = None
    seed: int = 0
    epochs: int | None = None
    jobs: int = 1
    device: str = "cpu"


@dataclass(frozen=True)
class Course:
    """The instances that have every result and that every model can take."""

    recipe: Recipe
    table: Performance
    inputs: dict[str, list[Cached]]
    """By the models' input keys."""

    @classmethod
    def gather(cls, workspace: Workspace, models: Sequence[Model], recipe: Recipe) -> Self:
        whole = performance(workspace, recipe.question, recipe.source)
        if recipe.question.task == "select" and len(whole.solvers) < 2:
            raise TspselError(
                f"selection needs two solvers or more, and there are results only for {whole.solvers[0]}. "
                "Add another with `tspsel label --solvers`."
            )
        if whole.left_out:
            needed = "a label" if whole.unit == "error" else f"a current result for one of {', '.join(whole.solvers)}"
            log.warning("%d instances lack %s, and are left out.", whole.left_out, needed)
        distinct = {model.input_key: model for model in models}
        found = {key: model_inputs(workspace, model, whole.entries, recipe.jobs) for key, model in distinct.items()}
        rows = [row for row in range(len(whole.entries)) if all(row in own for own in found.values())]
        table = replace(whole.subset(rows), left_out=whole.left_out + len(whole.entries) - len(rows))
        if count_families(table.entries) < 2:
            raise TspselError(
                f"training needs at least two unrelated instances with results for all of {', '.join(table.solvers)} "
                f"that {' and '.join(model.name for model in models)} can take. "
                "Add some with `tspsel generate` and `tspsel label`, or narrow --solvers."
            )
        return cls(recipe, table, {key: [own[row] for row in rows] for key, own in found.items()})

    def folds(self, count: int, rows: Sequence[int] | None = None) -> np.ndarray:
        table = self.table if rows is None else self.table.subset(rows)
        classes = Codec.fit(table, self.recipe.question.task).truth(table).argmax(axis=1)
        return stratified_folds(table.entries, classes, count, self.recipe.seed)

    def examples(self, model: Model, rows: Sequence[int]) -> list[Arrays]:
        return [self.inputs[model.input_key][row].arrays for row in rows]

    def lesson(self, model: Model, rows: Sequence[int]) -> "Lesson":
        recipe, table = self.recipe, self.table.subset(rows)
        codec = Codec.fit(table, recipe.question.task)
        validation = self.folds(INNER_FOLDS, rows) == 1
        training = Training(
            validation, recipe.seed, recipe.epochs, device=recipe.device, oversample=table.unit == "error"
        )
        return Lesson(model, table, codec, self.examples(model, rows), codec.targets(table, model.censors), training)


@dataclass(frozen=True)
class Lesson:
    """One model, and all that it may know of its training instances."""

    model: Model
    table: Performance
    codec: Codec
    examples: list[Arrays]
    targets: Outputs
    training: Training

    @property
    def key(self) -> str:
        """Names all that the fitted weights depend on."""
        model, training, targets = self.model, self.training, self.targets
        terms = model.spec, model.version, model.input_key, training.seed, training.epochs, training.oversample
        digest = hashlib.sha256(repr((terms, [entry.digest for entry in self.table.entries])).encode())
        for array in (training.validation, targets.classes, targets.values, targets.cut_off):
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()[:32]


def fit(model: Model, examples: list[Arrays], targets: Outputs, training: Training) -> Cached:
    began = time.process_time()
    return Cached(model.fit(examples, targets, training), time.process_time() - began)
