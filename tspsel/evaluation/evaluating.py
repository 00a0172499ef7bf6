"""What `evaluate` does: it scores fitted and stored models on the same instances, as a whole and by set or size."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tspsel.arguments import Names
from tspsel.errors import TspselError
from tspsel.evaluation.comparison import compare_scores, save_predictions
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.cross_validation import CrossValidation
from tspsel.evaluation.scores import BASELINE_COLUMNS, InstanceScores
from tspsel.evaluation.stored_scores import scorable, stored_scores
from tspsel.models import Model
from tspsel.scenario import Scenario
from tspsel.selection.model_files import ModelStore, TrainedModel
from tspsel.selection.resolver import check_task
from tspsel.selection.tasks import Task, model_specs
from tspsel.wording import command, option
from tspsel.workspace import Workspace
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario

log = logging.getLogger(__name__)
Candidates = Mapping[str, list[Model] | TrainedModel]
"""For each name, the alternatives that a fit chooses among, or a model that is already trained."""
_MOST_SIZES = 6


def candidates_named(specs: Names, task: Task, workspace: Path) -> Candidates:
    """The name of a plugin means new fits, even if a stored model has that name too."""
    found: dict[str, list[Model] | TrainedModel] = {}
    store = ModelStore(workspace)
    for spec in model_specs(specs):
        is_plugin = spec.partition(":")[0].strip().lower() in map(str.lower, Model.installed())
        if not is_plugin and store.may_hold(spec):
            check_task(trained := store.find(spec), task)
            found[spec] = trained
        else:
            models = task.alternatives(spec)
            found[models[0].spec if len(models) == 1 else spec] = models
    return found


def evaluate(workspace: Workspace, query: Query, candidates: Candidates, config: TrainConfig) -> pd.DataFrame:
    """Without candidates, it takes the task's default model."""
    stored = {name: each for name, each in candidates.items() if isinstance(each, TrainedModel)}
    only_stored = bool(stored) and len(stored) == len(candidates)
    if stored and (unused := config.unused_by_stored_models(only_stored)):
        raise TspselError(f"{option(unused)} is for models that are fitted here, and {next(iter(stored))} is trained.")
    if config.test_sets:
        workspace.records(*config.test_sets)  # It refuses a set that does not exist.
        query = replace(query, sets=config.test_sets if only_stored else query.sets and query.sets + config.test_sets)
    scenario = _with_known_solvers(workspace, query, list(stored.values()))
    candidates = candidates or {(default := config.task.default_for(scenario)).spec: [default]}
    fitted = {name: each for name, each in candidates.items() if isinstance(each, list)}
    results, keys, new_fits = dict[str, InstanceScores](), dict[str, object](), 0
    if fitted:
        config = replace(config, has_alternatives=any(len(own) > 1 for own in fitted.values()))
        validation = CrossValidation(workspace, scenario, [model for own in fitted.values() for model in own], config)
        tested, new_fits = validation.tested, validation.new_fits
        for name, models in fitted.items():
            results[name] = validation.scores(*models)
            keys[name] = [fold.split.key for model in models for fold in validation.folds[model]]
    else:
        tested = config.objective.restrict(scenario) if scenario else scenario
    for trained in stored.values():
        tested = tested.leaving_out(~scorable(workspace, tested, trained, config)) if tested else tested
    if not tested:
        raise TspselError(f"no instance has results that can be scored. Label some, or narrow {option('solvers')}.")
    for name, trained in stored.items():
        scores = stored_scores(workspace, tested, trained, config)
        results[name], keys[name] = _with_same_baselines(scores, results), trained.card.created
    results = {name: results[name].loc[tested.digests] for name in candidates}
    if config.test_sets:
        test_set_of = _test_set_of(tested, config)
        results = {name: scores.assign(set=scores.index.map(test_set_of)) for name, scores in results.items()}
    paths = {name: save_predictions(workspace, name, scores, config, keys[name]) for name, scores in results.items()}
    records = [*compare_scores(tested, config, results), *_broken_down(tested, config, results)]
    return pd.DataFrame(records).assign(
        rotated=config.rotates,
        shuffled=config.shuffle_labels,
        calibrated=config.calibration,
        fitted=new_fits,
        predictions=[str(paths[record["model"]]) for record in records],
    )


def _test_set_of(tested: Scenario, config: TrainConfig) -> dict[str, str]:
    return {
        digest: min(set(sets) & set(config.test_sets)) for digest, sets in zip(tested.digests, tested.sets, strict=True)
    }


def _with_known_solvers(workspace: Workspace, query: Query, stored: list[TrainedModel]) -> Scenario:
    """A stored model chooses among those of its solvers that have results here."""
    scenario = load_scenario(workspace, query)
    for trained in stored:
        known, card = [solver for solver in scenario.solvers if solver in trained.card.solvers], trained.card
        if not (scenario.solvers and card.solvers) or (card.unit == "error" and not query.task.chooses_solvers):
            continue
        if len(known) < 1 + query.task.chooses_solvers:
            raise TspselError(
                f"{trained.name} knows {', '.join(card.solvers)}, and the results here are for "
                f"{', '.join(scenario.solvers)}. Add its solvers with {command('label')}, "
                f"or choose another {option('source')}."
            )
        if known != card.solvers or known != scenario.solvers:
            log.warning(
                "%s is scored with the solvers that it knows and that have results: %s.", trained.name, ", ".join(known)
            )
        if known != scenario.solvers:
            scenario = load_scenario(workspace, replace(query, solvers=known, source=scenario.source))  # type: ignore[arg-type]
    return scenario


def _with_same_baselines(scores: InstanceScores, earlier: Mapping[str, InstanceScores]) -> InstanceScores:
    """Models in one table must be held against the same baselines, and not each against its own training set's."""
    if earlier:
        other = next(iter(earlier.values()))
        shared = [column for column in BASELINE_COLUMNS if column in scores and column in other]
        scores[shared] = other.loc[~other.index.duplicated(), shared].loc[scores.index]
    return scores


def _broken_down(
    tested: Scenario, config: TrainConfig, results: Mapping[str, InstanceScores]
) -> Iterator[dict[str, Any]]:
    if by := config.by or ("set" if config.leave_one_set_out else None):
        for name, members in (_sets if by == "set" else _size_ranges)(tested, config):
            part = tested.subset(members)
            scores = {model: own.loc[part.digests] for model, own in results.items()}
            for record in compare_scores(part, config, scores):
                yield {key: value for key, value in record.items() if key != "left_out"} | {"by": by, by: name}


def _sets(tested: Scenario, config: TrainConfig) -> Iterator[tuple[str, np.ndarray]]:
    """An instance counts in each set that holds it."""
    for name in sorted({name for sets in tested.sets for name in sets if name in (config.test_sets or sets)}):
        yield name, tested.in_sets([name])


def _size_ranges(tested: Scenario, _: TrainConfig) -> Iterator[tuple[str, np.ndarray]]:
    """Each size by itself if there are only a few, or else ranges that hold about equally many instances."""
    known = tested.has_content
    if not known.any():
        raise TspselError(f"{option('by', 'size')} needs the instances' files.")
    if len(tops := np.unique(tested.sizes[known])) > _MOST_SIZES:
        tops = np.unique(np.quantile(tested.sizes[known], np.linspace(0, 1, 5)[1:], method="lower"))
    for low, high in zip([0, *tops], tops, strict=False):
        sizes = tested.sizes[members := known & (low < tested.sizes) & (tested.sizes <= high)]
        yield f"{sizes.min()}-{high}" if sizes.min() < high else str(high), members
