"""What `train` and `evaluate` share: results, model inputs, and fitting on some of them."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tspsel.errors import TspselError
from tspsel.models import Model, Outputs, Training
from tspsel.study.calibration import Calibration
from tspsel.study.fitting import Fitted
from tspsel.study.folds import count_families, stratified_folds
from tspsel.study.inputs import model_inputs
from tspsel.study.optima import optima
from tspsel.study.performance import Performance, Question
from tspsel.study.planner import Planner
from tspsel.study.sources import performance
from tspsel.study.targets import Codec
from tspsel.workspace import Workspace
from tspsel.workspace.inputs import Examples, InputStore

log = logging.getLogger(__name__)
INNER_FOLDS = 5
_CALIBRATION_FOLDS = 3
_FIT_REVISION = 2
"""Raise it when the same terms give other weights, so that cached fits are made again."""


@dataclass(frozen=True)
class Recipe:
    question: Question
    source: str | None = None
    seed: int = 0
    epochs: int | None = None
    jobs: int = 1
    device: str = "cpu"
    split: tuple[int, int, int] | None = None
    """Percentages to learn from, to choose the epoch on, and to test on."""
    time_limit: float | None = None
    """To score the tours at this limit, rather than the time to the optimum."""
    scheduler: str | None = None
    calibrate: bool = True
    """Whether answers leave the baseline's only as far as validation supports."""
    shuffle_labels: bool = False
    """Whether the training instances swap their results at random. Test instances keep their own."""


@dataclass(frozen=True)
class Course:
    """The instances that have every result and that every model can take."""

    recipe: Recipe
    table: Performance
    inputs: dict[str, InputStore]
    """By the models' input keys."""

    @classmethod
    def gather(
        cls, workspace: Workspace, models: Sequence[Model], recipe: Recipe, whole: Performance | None = None
    ) -> Self:
        """From the results that the recipe asks for, unless they are at hand."""
        question = recipe.question
        if question.task == "cost":
            whole = whole or optima(workspace, *question.sets)
        else:
            whole = whole or performance(workspace, question, recipe.source)
        if recipe.question.task == "select" and len(whole.solvers) < 2:
            raise TspselError(
                f"selection needs two solvers or more, and there are results only for {whole.solvers[0]}. "
                "Add another with `tspsel label --solvers`."
            )
        if whole.left_out:
            needs = {"error": "a label", "cost": "a known optimum above 0"}
            needed = needs.get(whole.unit, f"a current result for one of {', '.join(whole.solvers)}")
            log.warning("%d instances lack %s, and are left out.", whole.left_out, needed)
        whole = whole.standing_for(recipe.time_limit) if recipe.time_limit else whole
        taken = set.intersection(*(set(model_inputs(workspace, each, whole.entries, recipe.jobs)) for each in models))
        rows = sorted(taken)
        table = replace(whole.subset(rows), left_out=whole.left_out + len(whole.entries) - len(rows))
        if count_families(table.entries) < 2:
            raise TspselError(
                f"training needs at least two unrelated instances that have results for {', '.join(table.solvers)} "
                f"and that {' and '.join(model.name for model in models)} can take. "
                "Add some with `tspsel generate` and `tspsel label`, or narrow --solvers or --set."
            )
        return cls(recipe, table, {model.input_key: InputStore.of(workspace.folder, model) for model in models})

    def folds(self, count: int, table: Performance | None = None) -> np.ndarray:
        table = table or self.table
        truth = self._codec(table).truth(table)
        classes = truth.argmax(axis=1) if truth.size else np.zeros(len(truth), np.int64)
        return stratified_folds(table.entries, classes, count, self.recipe.seed)

    def _codec(self, table: Performance) -> Codec:
        return Codec.fit(table, self.recipe.question.task, self.recipe.question.hard_above)

    @cached_property
    def parts(self) -> np.ndarray | None:
        """For a split, whether each instance is for learning (0), validation (1) or the test (2)."""
        if not (split := self.recipe.split):
            return None
        steps = np.array(split) // np.gcd.reduce(split)
        if count_families(self.table.entries) < steps.sum():
            raise TspselError(f"this --split needs at least {steps.sum()} unrelated instances.")
        return np.arange(3).repeat(steps)[self.folds(steps.sum())]

    def examples(self, model: Model, rows: Sequence[int]) -> Examples:
        return Examples(self.inputs[model.input_key], [self.table.entries[row].digest for row in rows])

    def lesson(self, model: Model, rows: Sequence[int]) -> "Lesson":
        recipe, table = self.recipe, self.table.subset(rows)
        if recipe.shuffle_labels:
            order = np.random.default_rng([recipe.seed, *rows]).permutation(len(rows))
            table = replace(table, runs=[table.runs[row] for row in order])
        codec, inner = self._codec(table), self.folds(INNER_FOLDS, table)
        validation = (inner if self.parts is None else self.parts[list(rows)]) == 1
        training = Training(
            validation, recipe.seed, recipe.epochs, device=recipe.device,
            oversample=table.unit == "error", holds_back=self.parts is not None, folds=inner,
        )  # fmt: skip
        examples, targets = self.examples(model, rows), codec.targets(table, model.censors)
        calibration_folds = self.folds(_CALIBRATION_FOLDS, table) if recipe.calibrate else None
        return Lesson(model, table, codec, examples, targets, training, calibration_folds)


@dataclass(frozen=True)
class Lesson:
    """One model, and all that it may know of its training instances."""

    model: Model
    table: Performance
    codec: Codec
    examples: Examples
    targets: Outputs
    training: Training
    calibration_folds: np.ndarray | None

    def calibration(self, fitted: Fitted) -> Calibration:
        if self.calibration_folds is None:
            return Calibration.trusting(self.codec, self.table)
        return Calibration.fit(self.codec, self.table, fitted.validated, fitted.predictions)

    def planner(self, limits_above: int = 0) -> Planner:
        if self.codec.task != "select":
            return Planner(self.table.solvers, {})
        return Planner.fit(self.table, limits_above)

    @cached_property
    def key(self) -> str:
        """Names all that the fitted weights depend on."""
        model, training, targets = self.model, self.training, self.targets
        settings = training.seed, training.epochs, training.device, training.oversample, training.holds_back
        terms = _FIT_REVISION, model.full_spec, model.version, model.input_key, settings
        digest = hashlib.sha256(repr((terms, [entry.digest for entry in self.table.entries])).encode())
        folds = training.validation, training.folds, self.calibration_folds
        for array in (*folds, targets.classes, targets.values, targets.cut_off):
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()[:32]
