"""Fits a model, scores it on instances that it never saw, and stores it."""

import logging
from dataclasses import asdict, replace
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.fitting import Fitted, fit
from tspsel.evaluation.noise import noise_record
from tspsel.evaluation.provenance import provenance
from tspsel.evaluation.scores import Predictions
from tspsel.evaluation.splits import (
    INNER_FOLDS,
    TEST,
    TrainingSplit,
    best_alternative,
    draw_folds,
    split_roles,
    usable_instances,
)
from tspsel.evaluation.summary import summarise
from tspsel.models import Model
from tspsel.progress import progress
from tspsel.running.machines import benchmark_seconds, machine
from tspsel.scenario import Scenario
from tspsel.scenario.folds import imported_folds
from tspsel.selection.calibration import Calibration
from tspsel.selection.explaining import remember_training
from tspsel.selection.model_files import ModelCard, ModelStore
from tspsel.selection.resolver import fallback_notes
from tspsel.workspace import Workspace
from tspsel.workspace.cache import TrainingCheckpoint
from tspsel.workspace.inputs import InputStore
from tspsel.workspace.scenario_inputs import examples_of

log = logging.getLogger(__name__)


class TrainResult(SimpleNamespace):
    """What `train` answers. Its attributes are the model's `name` and `path`, and the scores on held-out instances."""


class _Trial(NamedTuple):
    split: TrainingSplit
    fitted: Fitted
    epochs: int


def train(workspace: Workspace, scenario: Scenario, models: list[Model], name: str, config: TrainConfig) -> TrainResult:
    """Of several `models`, which are alternatives, it stores the one that does best on inner folds."""
    scenario = usable_instances(workspace, scenario, models, config)
    roles = split_roles(scenario, config)
    is_held_out = _held_out(scenario, roles, config)
    rows, held = np.flatnonzero(~is_held_out), scenario.subset(is_held_out)
    stores = {model.input_key: InputStore.of(workspace.folder, model) for model in models}
    splits = [TrainingSplit.of(scenario, rows, roles, config, model, stores[model.input_key]) for model in models]
    trials = [_fit(workspace, split, config.jobs) for split in splits]
    split, fitted, epochs = trials[best_alternative([trial[:2] for trial in trials])]
    model, calibration, planner = split.model, split.calibration(fitted), split.planner(config)
    raw = model.predict(fitted.weights, examples_of(held, model, split.examples.store, split.scenario.feature_names))
    parts = split.encoder, calibration, planner, config.objective
    test = Predictions(model, *parts, split.scenario, held, raw, np.zeros(len(held)))
    scores = {"instances": len(held)} | summarise(test.scores(), held.group_numbers)
    card = _card(split, config, calibration.with_fallbacks(scores), scores, provenance(split, models, config, epochs))
    remembered = remember_training(model, fitted.weights, split.examples, split.scenario, config.task.chooses_solvers)
    trained = ModelStore(workspace.folder).store(name, card, fitted.weights, planner.arrays, remembered)
    for each in splits:
        for path in (workspace.folder / "checkpoints").glob(f"train-{each.key}-*.npz"):
            path.unlink(missing_ok=True)
    for note in fallback_notes(trained):
        log.warning("%s", note)
    record = {"name": trained.name, "model": model.spec, "path": str(trained.path.resolve()), "task": card.task}
    record |= {"solvers": card.solvers, "unit": card.unit, **scores, "provenance": card.provenance}  # type: ignore[dict-item]
    counts = {"instances": len(scenario), "held_out": len(held), "left_out": scenario.left_out}
    return TrainResult(**record | counts, hard_above=card.hard_above, **noise_record(scenario, config.task))


def _fit(workspace: Workspace, split: TrainingSplit, jobs: int) -> _Trial:
    epochs = [0]  # A count for each fit. The first fit's weights are kept, and the others only validate it.

    def checkpoint_of(number: int) -> TrainingCheckpoint:
        epochs.extend([0] if number else [])
        return TrainingCheckpoint(workspace.folder / "checkpoints" / f"train-{split.key}-{number}.npz")

    def count_epoch() -> None:
        epochs[-1] += 1
        bar.update()

    with progress("training", unit=" epochs") as bar:
        training = replace(split.training, jobs=jobs, on_epoch=count_epoch)
        fitted = fit(split.model, split.examples, split.targets, training, split.calibration_folds, checkpoint_of)
    return _Trial(split, fitted, epochs[0])


def _held_out(scenario: Scenario, roles: np.ndarray | None, config: TrainConfig) -> np.ndarray:
    if roles is not None:
        return roles == TEST
    if (folds := imported_folds(scenario)) is not None:
        return folds == config.seed % (folds.max() + 1)
    return draw_folds(scenario, config, INNER_FOLDS) == 0


def _card(
    split: TrainingSplit,
    config: TrainConfig,
    calibration: Calibration,
    held_out: dict[str, Any],
    origins: dict[str, Any],
) -> ModelCard:
    scenario = split.scenario
    return ModelCard(
        model=split.model.full_spec,
        version=split.model.version,
        task=config.task.name,
        kinds=sorted(set(scenario.kinds)),
        solver_versions=scenario.versions,
        instances=len(scenario),
        smallest=int(scenario.sizes.min()),
        largest=int(scenario.sizes.max()),
        held_out=held_out,
        beats_baseline=held_out["beats_baseline"],
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        machine=next(iter(scenario.machines)) if len(scenario.machines) == 1 else "",
        pace=benchmark_seconds() if scenario.machines == {machine()} else None,
        calibration=asdict(calibration),
        features=scenario.feature_names if split.model.takes_features else [],
        provenance=origins,
        **asdict(split.encoder),
    )
