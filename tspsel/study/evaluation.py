"""Cross-validation. Each fold's weights are kept as they come, so an evaluation carries on where it stopped."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tspsel.errors import TspselError
from tspsel.models import Model
from tspsel.problems import Problem
from tspsel.running.parallel import in_parallel
from tspsel.study.course import Course, Lesson, Recipe
from tspsel.study.fitting import Fitted, fit_for_cache
from tspsel.study.folds import count_families, given_folds
from tspsel.study.inputs import encode_all
from tspsel.study.performance import Performance
from tspsel.study.planner import Planner
from tspsel.study.progress import progress
from tspsel.study.references import LARGE
from tspsel.study.scores import Verdicts, judge
from tspsel.workspace import Workspace, cache
from tspsel.workspace.inputs import Examples, InputStore

log = logging.getLogger(__name__)
DEFAULT_FOLDS = 10


class Fold(NamedTuple):
    number: int
    lesson: Lesson
    learning_rows: list[int]
    test_rows: list[int]


@dataclass
class Evaluation:
    """The same folds for every model."""

    workspace: Workspace
    models: Sequence[Model]
    course: Course
    numbers: np.ndarray
    """Each instance's fold, or -1 if it is never tested."""
    fitted: int = 0
    """Fits that had to be made, rather than found."""
    _folds: dict[Model, list[Fold]] = field(default_factory=dict)
    _planners: dict[int, Planner] = field(default_factory=dict)

    @property
    def tested(self) -> Performance:
        return self.course.table.subset(np.flatnonzero(self.numbers >= 0).tolist())

    def folds(self, model: Model) -> list[Fold]:
        if model not in self._folds:
            numbers = np.unique(self.numbers[self.numbers >= 0]).tolist()
            self._folds[model] = [self._fold(model, number) for number in numbers]
        return self._folds[model]

    def _fold(self, model: Model, number: int) -> Fold:
        learning, test = (np.flatnonzero(side).tolist() for side in (self.numbers != number, self.numbers == number))
        return Fold(number, self.course.lesson(model, learning), learning, test)

    def fit_missing(self) -> None:
        recipe, folder = self.course.recipe, self.workspace.folder
        lessons = {cache.fit_path(folder, fold.lesson.key): fold.lesson for m in self.models for fold in self.folds(m)}
        missing = {path: lesson for path, lesson in lessons.items() if not cache.load(path)}

        def arguments(lesson: Lesson) -> tuple[object, ...]:
            # A cluster's workers cannot read our files.
            examples = list(lesson.examples) if recipe.scheduler else lesson.examples
            return lesson.model, examples, lesson.targets, lesson.training, lesson.calibration_folds

        calls = ((path, arguments(lesson)) for path, lesson in missing.items())
        fits = in_parallel(fit_for_cache, calls, min(recipe.jobs, len(missing)), recipe.scheduler) if missing else ()
        for path, weights in progress("fitting", fits, total=len(lessons), initial=len(lessons) - len(missing)):
            cache.save(path, weights)
            self.fitted += 1

    def fit_of(self, fold: Fold) -> Fitted:
        if found := cache.load(cache.fit_path(self.workspace.folder, fold.lesson.key)):
            return Fitted.from_arrays(found.arrays)
        raise TspselError("the cache was emptied meanwhile. Run the command again.")

    def rotated_inputs(self, model: Model, degrees: float | None = None) -> InputStore:
        """Each instance turned by this angle, or by a random one."""
        entries, recipe = self.course.table.entries, self.course.recipe
        angles = np.random.default_rng(recipe.seed).uniform(0, 360, len(entries))

        def turned() -> Iterator[tuple[str, Problem]]:
            for entry, angle in zip(entries, angles, strict=True):
                problem = self.workspace.instance(entry).problem
                if (other := problem.rotated(angle if degrees is None else degrees)) is problem:
                    log.warning("%s instances are left as they are, since they cannot turn.", entry.metric)
                yield entry.digest, other

        store = InputStore()
        for digest, cached in encode_all(model, turned(), len(entries), recipe.jobs):
            store.save(digest, cached)
        return store

    def judge(self, fold: Fold, rows: list[int], inputs: InputStore | None = None) -> Verdicts:
        lesson, fitted, examples = fold.lesson, self.fit_of(fold), self.course.examples(fold.lesson.model, rows)
        examples = Examples(inputs or examples.store, examples.digests)
        encoding = examples.seconds
        lesson.model.predict(fitted.weights, examples[:1])  # Imports and compilation stay off the clock.
        began = time.process_time()
        outputs = lesson.model.predict(fitted.weights, examples)
        seconds = (time.process_time() - began) / len(rows) + encoding
        limit, test = self.course.recipe.time_limit, self.course.table.subset(rows)
        if fold.number not in self._planners:  # It depends on the runs alone, so all models share it.
            self._planners[fold.number] = lesson.planner(0 if limit else LARGE // 4)  # Large ones always have a limit.
        calibration, planner = lesson.calibration(fitted), self._planners[fold.number]
        verdicts = judge(lesson.codec, calibration, planner, lesson.table, test, outputs, seconds, limit)
        return verdicts | {"prediction_seconds": seconds}

    def verdicts(self, model: Model, inputs: InputStore | None = None) -> Verdicts:
        """On each tested instance, in the table's order, by the fit that did not see it."""
        parts = [self.judge(fold, fold.test_rows, inputs) for fold in self.folds(model)]
        numbers = self.numbers[self.numbers >= 0]
        order = np.argsort(np.argsort(numbers, kind="stable"))
        columns = {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
        return {"fold": numbers + 1} | columns


def cross_validate(
    workspace: Workspace,
    models: Sequence[Model],
    recipe: Recipe,
    folds: int | None = None,
    table: Performance | None = None,
) -> Evaluation:
    course = Course.gather(workspace, models, recipe, table)
    evaluation = Evaluation(workspace, models, course, _fold_numbers(workspace, course, folds))
    evaluation.fit_missing()
    return evaluation


def _fold_numbers(workspace: Workspace, course: Course, count: int | None) -> np.ndarray:
    if course.parts is not None:
        return np.where(course.parts == 2, 0, -1)
    given = given_folds(workspace, course.recipe.question.sets, course.table.entries)
    if given is not None:
        if count in (None, given.max() + 1):
            return given
        log.warning("--folds %d replaces the %d folds that were imported.", count, given.max() + 1)
    families = count_families(course.table.entries)
    if count and count > families:
        raise TspselError(f"--folds {count} is more than the {families} unrelated instances. Use fewer.")
    return course.folds(count or min(DEFAULT_FOLDS, families))
