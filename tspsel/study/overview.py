"""All that a report says about a study."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tspsel.errors import TspselError
from tspsel.features.glance import glance_features
from tspsel.formats import Instance
from tspsel.models import Model, forests
from tspsel.problems import Problem, Tsp
from tspsel.study.comparison import compare
from tspsel.study.course import Recipe
from tspsel.study.evaluation import DEFAULT_FOLDS, cross_validate
from tspsel.study.folds import count_families
from tspsel.study.inputs import model_inputs, small_problem
from tspsel.study.performance import Performance
from tspsel.study.replay import Plans, replay_excess
from tspsel.study.sources import performance
from tspsel.workspace import Entry, Workspace
from tspsel.workspace.inputs import Examples, InputStore
from tspsel.workspace.shelf import Shelf

MOST_SHOWN = 3000
_MOST_CURVES, _SAMPLES = 300, 8


class Sample(NamedTuple):
    instance: Instance
    tour: np.ndarray | None
    winner: str | None


class Features(NamedTuple):
    names: list[str]
    table: np.ndarray
    """(instances, names)"""
    winners: np.ndarray | None
    """Each instance's, as a column of the results."""


@dataclass
class Overview:
    """What a workspace has nothing for is None or empty, and `gaps` says why."""

    entries: list[Entry]
    whole: Performance | None = None
    shown: Performance | None = None
    """All of `whole`, or a random part of a large one."""
    curves: tuple[np.ndarray, np.ndarray] | None = None
    """Seconds, and each solver's mean excess by then."""
    selectors: list[dict[str, Any]] = field(default_factory=list)
    features: Features | None = None
    samples: list[Sample] = field(default_factory=list)
    gaps: dict[str, str] = field(default_factory=dict)


def overview(workspace: Workspace, recipe: Recipe, models: list[Model]) -> Overview:
    found = Overview(workspace.entries(*recipe.question.sets))
    try:
        found.whole = performance(workspace, recipe.question, recipe.source)
    except TspselError as error:
        if recipe.question.solvers or recipe.source:
            raise
        found.gaps["results"] = str(error)
    if found.whole and not found.whole.entries:
        found.whole, found.gaps["results"] = None, "no instance has a result for every solver. Narrow --solvers."
    shown = found.shown = found.whole and found.whole.subset(_some(len(found.whole.entries), MOST_SHOWN))
    entries = shown.entries if shown else [found.entries[row] for row in _some(len(found.entries), MOST_SHOWN)]
    reader = Model.load("glance" if any(entry.is_tsp for entry in entries) else "hybrid")
    found.features = _features(workspace, reader, entries, shown, recipe.jobs)
    found.samples = _samples(workspace, entries, shown)
    if shown and shown.has_traces and shown.unit == "seconds":
        found.curves = _curves(shown.subset(_some(len(entries), _MOST_CURVES)))
    if shown:
        try:
            found.selectors = _cross_validated(workspace, models or [reader], recipe, shown)
        except TspselError as error:
            found.gaps["selectors"] = str(error)
    for trained in Shelf(workspace.folder).newest_first():
        if (card := trained.card).task == "select":
            found.selectors.append(card.held_out | {"model": trained.name, "stored": True})
    return found


def _some(count: int, most: int) -> list[int]:
    return np.sort(np.random.default_rng(0).permutation(count)[:most]).tolist()


def _cross_validated(workspace: Workspace, models: list[Model], recipe: Recipe, table: Performance) -> list[dict]:
    if count_families(table.entries) < DEFAULT_FOLDS:
        raise TspselError(f"cross-validation needs {DEFAULT_FOLDS} unrelated instances.")
    evaluation = cross_validate(workspace, models, recipe, table=table)
    return compare(evaluation, {model.spec: evaluation.verdicts(model) for model in models})


def _curves(table: Performance) -> tuple[np.ndarray, np.ndarray]:
    seconds = np.geomspace(1e-3, max(table.limits.max(), 1e-2), 60)
    singles = Plans.lasting(np.eye(len(table.solvers)))
    return seconds, np.mean([replay_excess(runs, singles, seconds) for runs in table.runs], axis=0)


def _features(
    workspace: Workspace, reader: Model, entries: list[Entry], table: Performance | None, jobs: int
) -> Features:
    names = _feature_names(small_problem("tsp" if reader.name == "glance" else "jssp"))
    rows = model_inputs(workspace, reader, entries, jobs)
    examples = Examples(InputStore.of(workspace.folder, reader), [entries[row].digest for row in rows])
    values = np.ma.masked_invalid(forests.tabulate(examples, len(names))[0])
    filled = np.where(values.mask, np.ma.median(values, axis=0).filled(0), values.data)
    return Features(names, filled, table.winners.argmax(axis=1)[rows] if table else None)


def _feature_names(example: Problem) -> list[str]:
    if isinstance(example, Tsp):
        return list(glance_features(example))
    from tspsel.features.probing import shop_features

    return list(shop_features(example))


def _samples(workspace: Workspace, entries: list[Entry], table: Performance | None) -> list[Sample]:
    """Of those that can be drawn, each solver's clearest wins in turn."""
    rows = [row for row, entry in enumerate(entries) if entry.is_tsp and entry.metric != "EXPLICIT"]
    if table is None:
        return [_sample(workspace, entries[rows[place]], None) for place in _some(len(rows), _SAMPLES)]
    ordered, winners = np.sort(np.maximum(table.costs, 1e-4), axis=1), table.winners.argmax(axis=1)
    rows.sort(key=lambda row: ordered[row, 0] / ordered[row, :2][-1])
    turns = {row: turn for column in set(winners) for turn, row in enumerate(r for r in rows if winners[r] == column)}
    chosen = sorted(rows, key=turns.__getitem__)[:_SAMPLES]
    return [_sample(workspace, entries[row], table.solvers[winners[row]]) for row in chosen]


def _sample(workspace: Workspace, entry: Entry, winner: str | None) -> Sample:
    instance, tour = workspace.instance(entry), workspace.best_solution(entry)
    fits = isinstance(instance.problem, Tsp) and tour is not None and sorted(tour.tolist()) == list(range(entry.size))
    return Sample(instance, tour if fits else None, winner)  # An imported tour may be anything.
