"""Cross-validation. Each fold's weights are kept as they come, so an evaluation carries on where it stopped."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tspsel.errors import TspselError
from tspsel.models import Arrays, Model
from tspsel.problems import Problem
from tspsel.problems.motions import rotated
from tspsel.running.parallel import in_parallel
from tspsel.study.course import Course, Lesson, Recipe, fit
from tspsel.study.folds import count_families, given_folds
from tspsel.study.inputs import encode_all
from tspsel.study.performance import Performance
from tspsel.study.progress import progress
from tspsel.study.scores import Verdicts, judge
from tspsel.workspace import Workspace, cache
from tspsel.workspace.cache import Cached

log = logging.getLogger(__name__)
DEFAULT_FOLDS = 10


class Fold(NamedTuple):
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

    @property
    def tested(self) -> Performance:
        return self.course.table.subset(np.flatnonzero(self.numbers >= 0).tolist())

    def folds(self, model: Model) -> Iterator[Fold]:
        for number in np.unique(self.numbers[self.numbers >= 0]):
            learning, test = (
                np.flatnonzero(side).tolist() for side in (self.numbers != number, self.numbers == number)
            )
            yield Fold(self.course.lesson(model, learning), learning, test)

    def fit_missing(self) -> None:
        lessons = {fold.lesson.key: fold.lesson for model in self.models for fold in self.folds(model)}
        calls = [
            (path, (lesson.model, lesson.examples, lesson.targets, lesson.training))
            for key, lesson in lessons.items()
            if not cache.load(path := cache.fit_path(self.workspace, key))
        ]
        fits = in_parallel(fit, calls, max(1, min(self.course.recipe.jobs, len(calls))))
        for path, weights in progress("fitting", fits, total=len(lessons), initial=len(lessons) - len(calls)):
            cache.save(path, weights)
            self.fitted += 1

    def weights(self, fold: Fold) -> Arrays:
        if found := cache.load(cache.fit_path(self.workspace, fold.lesson.key)):
            return found.arrays
        raise TspselError("the cache was emptied meanwhile. Run the command again.")

    def rotated_inputs(self, model: Model, degrees: float | None = None) -> list[Cached]:
        """Each instance turned by this angle, or by a random one."""
        entries, recipe = self.course.table.entries, self.course.recipe
        angles = np.random.default_rng(recipe.seed).uniform(0, 360, len(entries))

        def turned() -> Iterator[tuple[int, Problem]]:
            for row, entry in enumerate(entries):
                problem = self.workspace.instance(entry).problem
                if (other := rotated(problem, angles[row] if degrees is None else degrees)) is problem:
                    log.warning("%s instances are left as they are, since they cannot turn.", entry.metric)
                yield row, other

        found = dict(encode_all(model, turned(), len(entries), recipe.jobs))
        return [found[row] for row in range(len(entries))]

    def judge(self, fold: Fold, rows: list[int], inputs: Sequence[Cached] | Mapping[int, Cached]) -> Verdicts:
        lesson, weights, examples = fold.lesson, self.weights(fold), [inputs[row].arrays for row in rows]
        lesson.model.predict(weights, examples[:1])  # Imports and compilation stay off the clock.
        began = time.process_time()
        outputs = lesson.model.predict(weights, examples)
        seconds = (time.process_time() - began) / len(rows) + np.array([inputs[row].seconds for row in rows])
        verdicts = judge(lesson.codec, lesson.table, self.course.table.subset(rows), outputs, seconds)
        return verdicts | {"prediction_seconds": seconds}

    def verdicts(self, model: Model, inputs: list[Cached] | None = None) -> Verdicts:
        """On each tested instance, in the table's order, by the fit that did not see it."""
        inputs = inputs or self.course.inputs[model.input_key]
        parts = [self.judge(fold, fold.test_rows, inputs) for fold in self.folds(model)]
        numbers = self.numbers[self.numbers >= 0]
        order = np.argsort(np.argsort(numbers, kind="stable"))
        columns = {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
        return {"fold": numbers + 1} | columns


def cross_validate(
    workspace: Workspace, models: Sequence[Model], recipe: Recipe, folds: int | None = None, shuffled: bool = False
) -> Evaluation:
    """With `shuffled`, instances swap their results at random, after which any score above chance is a leak."""
    course = Course.gather(workspace, models, recipe)
    if shuffled:
        runs = course.table.runs
        swapped = [runs[row] for row in np.random.default_rng(recipe.seed).permutation(len(runs))]
        course = replace(course, table=replace(course.table, runs=swapped))
    evaluation = Evaluation(workspace, models, course, _fold_numbers(workspace, course, folds))
    evaluation.fit_missing()
    return evaluation


def _fold_numbers(workspace: Workspace, course: Course, count: int | None) -> np.ndarray:
    if course.parts is not None:
        return np.where(course.parts == 2, 0, -1)
    given = given_folds(workspace, course.recipe.question.set_name, course.table.entries)
    if given is not None:
        if count in (None, given.max() + 1):
            return given
        log.warning("--folds %d replaces the %d folds that were imported.", count, given.max() + 1)
    families = count_families(course.table.entries)
    if count and count > families:
        raise TspselError(f"--folds {count} is more than the {families} unrelated instances. Use fewer.")
    return course.folds(count or min(DEFAULT_FOLDS, families))
