"""Fits a selector, scores it on instances that it never saw, and stores it."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import numpy as np

from tspsel.errors import TspselError
from tspsel.models import Arrays, Model, Training
from tspsel.study.folds import given_folds, stratified_folds
from tspsel.study.performance import Performance, Question, performance
from tspsel.study.progress import progress
from tspsel.study.scores import HeldOut, cost_by_winner, score_held_out, targets_of
from tspsel.workspace import Entry, Workspace
from tspsel.workspace.cache import encoded
from tspsel.workspace.shelf import Card, Shelf, Trained, check_name

log = logging.getLogger(__name__)
_FOLDS = 5


@dataclass(frozen=True)
class Recipe:
    name: str
    question: Question
    source: str | None = None
    seed: int = 0
    epochs: int | None = None
    jobs: int = 1
    device: str = "cpu"


def model_inputs(workspace: Workspace, model: Model, entries: Sequence[Entry]) -> Iterator[tuple[int, Arrays]]:
    """The position and input of each instance that the model can take. The others are counted in a note."""
    refusals: Counter[str] = Counter()
    for row, entry in enumerate(progress("building graphs", entries, unit=" instances")):
        result = encoded(workspace, model, entry)
        if isinstance(result, str):
            refusals[result] += 1
        else:
            yield row, result
    for reason, count in refusals.items():
        log.warning("%s leaves out %d instances: %s.", model.name, count, reason)


def train(workspace: Workspace, model: Model, recipe: Recipe) -> tuple[Trained, HeldOut, int]:
    """Also returns the number of instances left out."""
    check_name(recipe.name)
    whole = performance(workspace, recipe.question, recipe.source)
    if len(whole.solvers) < 2:
        raise TspselError(
            f"selection needs two solvers or more, and there are results only for {whole.solvers[0]}. "
            "Add another with `tspsel label --solvers`."
        )
    if whole.left_out:
        log.warning(
            "%d instances lack a current result for one of %s, and are left out.",
            whole.left_out,
            ", ".join(whole.solvers),
        )
    inputs = dict(model_inputs(workspace, model, whole.entries))
    table, examples = whole.subset(list(inputs)), list(inputs.values())
    learning_rows, test_rows = _split(workspace, table, recipe)
    learning, test = table.subset(learning_rows), table.subset(test_rows)
    inner = stratified_folds(learning.entries, learning.winners.argmax(axis=1), _FOLDS, recipe.seed)
    with progress("training", total=recipe.epochs, unit=" epochs") as bar:
        training = Training((inner == 1), recipe.seed, recipe.epochs, recipe.jobs, recipe.device, bar.update)
        weights = model.fit([examples[row] for row in learning_rows], targets_of(learning), training)
    held_out = score_held_out(learning, test, model.predict(weights, [examples[row] for row in test_rows]))
    trained = Shelf(workspace.folder).store(recipe.name, _card(model, learning, held_out), weights)
    return trained, held_out, whole.left_out + len(whole.entries) - len(table.entries)


def _split(workspace: Workspace, table: Performance, recipe: Recipe) -> tuple[list[int], list[int]]:
    if len({entry.family or entry.digest for entry in table.entries}) < 2:
        raise TspselError(
            f"training needs at least two unrelated instances with results for all of {', '.join(table.solvers)}. "
            "Add some with `tspsel generate` and `tspsel label`, or narrow --solvers."
        )
    folds = given_folds(workspace, recipe.question.set_name, table.entries)
    if folds is None:
        held = stratified_folds(table.entries, table.winners.argmax(axis=1), _FOLDS, recipe.seed) == 0
    else:
        held = folds == recipe.seed % (folds.max() + 1)
    return np.flatnonzero(~held).tolist(), np.flatnonzero(held).tolist()


def _card(model: Model, table: Performance, held_out: HeldOut) -> Card:
    return Card(
        model=model.full_spec,
        version=model.version,
        task="select",
        kinds=sorted({entry.kind for entry in table.entries}),
        solvers=table.solvers,
        solver_versions=table.versions,
        unit=table.unit,
        cost_by_winner=cost_by_winner(table).tolist(),
        instances=len(table.entries),
        smallest=min(entry.size for entry in table.entries),
        largest=max(entry.size for entry in table.entries),
        held_out=asdict(held_out),
        beats_baseline=held_out.beats_baseline,
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
    )
