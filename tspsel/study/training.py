"""Fits a model, scores it on instances that it never saw, and stores it."""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from tspsel.models import Model
from tspsel.running.machines import benchmark_seconds, machine
from tspsel.study.calibration import Calibration
from tspsel.study.course import INNER_FOLDS, Course, Lesson, Recipe
from tspsel.study.fitting import fit
from tspsel.study.folds import family_numbers, given_folds
from tspsel.study.progress import progress
from tspsel.study.scores import judge
from tspsel.study.summary import noise_record, summarise
from tspsel.workspace import Workspace
from tspsel.workspace.cache import TrainingCheckpoint
from tspsel.workspace.shelf import Card, Shelf, Trained, check_name


def train(workspace: Workspace, model: Model, name: str, recipe: Recipe) -> tuple[Trained, dict[str, Any]]:
    """Also returns what is known of the whole study: the number of instances left out, and the labels' noise."""
    check_name(name)
    model = model.for_task(recipe.question.task)
    course = Course.gather(workspace, [model], recipe)
    held = _held_out(workspace, course)
    lesson, test_rows = course.lesson(model, np.flatnonzero(~held).tolist()), np.flatnonzero(held).tolist()
    checkpoints, stem = workspace.folder / "checkpoints", f"train-{lesson.key}"
    with progress("training", unit=" epochs") as bar:
        training = replace(lesson.training, jobs=recipe.jobs, on_epoch=bar.update)
        fitted = fit(
            model, lesson.examples, lesson.targets, training, lesson.calibration_folds,
            lambda number: TrainingCheckpoint(checkpoints / f"{stem}-{number}.npz"),
        )  # fmt: skip
    calibration, planner, test = lesson.calibration(fitted), lesson.planner(), course.table.subset(test_rows)
    outputs = model.predict(fitted.weights, course.examples(model, test_rows))
    verdicts = judge(lesson.codec, calibration, planner, lesson.table, test, outputs)
    held_out = {"instances": len(test_rows)} | summarise(verdicts, family_numbers(test.entries))
    card = _card(lesson, calibration.without_losers(held_out), held_out)
    trained = Shelf(workspace.folder).store(name, card, fitted.weights, planner.arrays)
    for path in checkpoints.glob(f"{stem}-*.npz"):
        path.unlink(missing_ok=True)
    return trained, {"left_out": course.table.left_out} | noise_record(course.table, recipe.question.task)


def _held_out(workspace: Workspace, course: Course) -> np.ndarray:
    if course.parts is not None:
        return course.parts == 2
    folds = given_folds(workspace, course.recipe.question.sets, course.table.entries)
    return course.folds(INNER_FOLDS) == 0 if folds is None else folds == course.recipe.seed % (folds.max() + 1)


def _card(lesson: Lesson, calibration: Calibration, held_out: dict[str, Any]) -> Card:
    table = lesson.table
    return Card(
        model=lesson.model.full_spec,
        version=lesson.model.version,
        kinds=sorted({entry.kind for entry in table.entries}),
        solver_versions=table.versions,
        instances=len(table.entries),
        smallest=int(table.sizes.min()),
        largest=int(table.sizes.max()),
        held_out=held_out,
        beats_baseline=held_out["beats_baseline"],
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        machine=next(iter(table.machines)) if len(table.machines) == 1 else "",
        pace=benchmark_seconds() if table.machines == {machine()} else None,
        calibration=asdict(calibration),
        **asdict(lesson.codec),
    )
