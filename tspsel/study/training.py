"""Fits a model, scores it on instances that it never saw, and stores it."""

from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np

from tspsel.models import Model
from tspsel.running.machines import machine, pace
from tspsel.study.course import INNER_FOLDS, Course, Lesson, Recipe
from tspsel.study.folds import given_folds
from tspsel.study.progress import progress
from tspsel.study.scores import HeldOut, Verdicts, judge, means
from tspsel.workspace import Workspace
from tspsel.workspace.cache import TrainingCheckpoint
from tspsel.workspace.shelf import Card, Shelf, Trained, check_name


def train(workspace: Workspace, model: Model, name: str, recipe: Recipe) -> tuple[Trained, Verdicts, int]:
    """Also returns the number of instances left out."""
    check_name(name)
    model = model.for_task(recipe.question.task)
    course = Course.gather(workspace, [model], recipe)
    folds = given_folds(workspace, recipe.question.sets, course.table.entries)
    if course.parts is not None:
        held = course.parts == 2
    else:
        held = course.folds(INNER_FOLDS) == 0 if folds is None else folds == recipe.seed % (folds.max() + 1)
    lesson, test_rows = course.lesson(model, np.flatnonzero(~held).tolist()), np.flatnonzero(held).tolist()
    checkpoint = TrainingCheckpoint(workspace.folder / "checkpoints" / f"train-{lesson.key}.npz")
    with progress("training", total=recipe.epochs, unit=" epochs") as bar:
        training = replace(lesson.training, jobs=recipe.jobs, on_epoch=bar.update, checkpoint=checkpoint)
        weights = model.fit(lesson.examples, lesson.targets, training)
    outputs, planner = model.predict(weights, course.examples(model, test_rows)), lesson.planner()
    verdicts = judge(lesson.codec, planner, lesson.table, course.table.subset(test_rows), outputs)
    trained = Shelf(workspace.folder).store(name, _card(lesson, verdicts), weights, planner.arrays)
    checkpoint.path.unlink(missing_ok=True)
    return trained, verdicts, course.table.left_out


def _card(lesson: Lesson, verdicts: Verdicts) -> Card:
    table, held_out = lesson.table, HeldOut.of(verdicts)
    return Card(
        model=lesson.model.full_spec,
        version=lesson.model.version,
        kinds=sorted({entry.kind for entry in table.entries}),
        solver_versions=table.versions,
        instances=len(table.entries),
        smallest=int(table.sizes.min()),
        largest=int(table.sizes.max()),
        held_out=asdict(held_out) | means(verdicts),
        beats_baseline=held_out.beats_baseline,
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        machine=next(iter(table.machines)) if len(table.machines) == 1 else "",
        pace=pace() if table.machines == {machine()} else None,
        **asdict(lesson.codec),
    )
