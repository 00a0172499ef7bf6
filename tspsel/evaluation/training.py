"""Fits a model, scores it on instances that it never saw, and stores it."""

import logging
from dataclasses import asdict, replace
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any

import numpy as np

from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.fitting import fit
from tspsel.evaluation.noise import noise_record
from tspsel.evaluation.scores import Predictions
from tspsel.evaluation.splits import INNER_FOLDS, TEST, TrainingSplit, draw_folds, split_roles, usable_instances
from tspsel.evaluation.summary import summarise
from tspsel.models import Model
from tspsel.progress import progress
from tspsel.running.machines import benchmark_seconds, machine
from tspsel.scenario import Scenario
from tspsel.scenario.folds import imported_folds
from tspsel.selection.calibration import Calibration
from tspsel.selection.model_files import ModelCard, ModelStore
from tspsel.selection.resolver import fallback_notes
from tspsel.workspace import Workspace
from tspsel.workspace.cache import TrainingCheckpoint
from tspsel.workspace.inputs import Examples, InputStore

log = logging.getLogger(__name__)


class TrainResult(SimpleNamespace):
    """What `train` answers. Its attributes are the model's `name` and `path`, and the scores on held-out instances."""


def train(workspace: Workspace, scenario: Scenario, model: Model, name: str, config: TrainConfig) -> TrainResult:
    scenario, inputs = usable_instances(workspace, scenario, [model], config), InputStore.of(workspace.folder, model)
    roles = split_roles(scenario, config)
    is_held_out = _held_out(scenario, roles, config)
    split = TrainingSplit.of(scenario, np.flatnonzero(~is_held_out), roles, config, model, inputs)
    checkpoints, stem = workspace.folder / "checkpoints", f"train-{split.key}"

    def checkpoint_of(number: int) -> TrainingCheckpoint:
        return TrainingCheckpoint(checkpoints / f"{stem}-{number}.npz")

    with progress("training", unit=" epochs") as bar:
        training = replace(split.training, jobs=config.jobs, on_epoch=bar.update)
        fitted = fit(model, split.examples, split.targets, training, split.calibration_folds, checkpoint_of)
    calibration, planner, held = split.calibration(fitted), split.planner(config), scenario.subset(is_held_out)
    raw = model.predict(fitted.weights, Examples(inputs, held.digests.tolist()))
    test = Predictions(
        split.encoder, calibration, planner, config.objective, split.scenario, held, raw, np.zeros(len(held))
    )
    scores = {"instances": len(held)} | summarise(test.scores(), held.group_numbers)
    card = _card(split, config, calibration.with_fallbacks(scores), scores)
    trained = ModelStore(workspace.folder).store(name, card, fitted.weights, planner.arrays)
    for path in checkpoints.glob(f"{stem}-*.npz"):
        path.unlink(missing_ok=True)
    for note in fallback_notes(trained):
        log.warning("%s", note)
    record = {"name": trained.name, "model": model.spec, "path": str(trained.path.resolve()), "task": card.task}
    record |= {"solvers": card.solvers, "unit": card.unit, **scores}  # type: ignore[dict-item]
    counts = {"instances": len(scenario), "held_out": len(held), "left_out": scenario.left_out}
    return TrainResult(**record | counts, hard_above=card.hard_above, **noise_record(scenario, config.task))


def _held_out(scenario: Scenario, roles: np.ndarray | None, config: TrainConfig) -> np.ndarray:
    if roles is not None:
        return roles == TEST
    if (folds := imported_folds(scenario)) is not None:
        return folds == config.seed % (folds.max() + 1)
    return draw_folds(scenario, config, INNER_FOLDS) == 0


def _card(split: TrainingSplit, config: TrainConfig, calibration: Calibration, held_out: dict[str, Any]) -> ModelCard:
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
        **asdict(split.encoder),
    )
