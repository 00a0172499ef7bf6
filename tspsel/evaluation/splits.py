"""Divides a scenario into the instances that a model learns from, and those that it is tested on."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np

from tspsel.errors import TspselError
from tspsel.evaluation.calibrating import fit_calibration, uncalibrated
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.fitting import Fitted
from tspsel.models import Model, Outputs, Training
from tspsel.portfolio.learning import learn_planner
from tspsel.portfolio.planner import Planner
from tspsel.scenario import Scenario
from tspsel.scenario.folds import stratified_folds
from tspsel.selection.calibration import Calibration
from tspsel.selection.targets import TargetEncoder
from tspsel.wording import command, option
from tspsel.workspace import Workspace
from tspsel.workspace.inputs import Examples, InputStore
from tspsel.workspace.scenario_inputs import examples_of, prepare_inputs

log = logging.getLogger(__name__)
INNER_FOLDS = 5
VALIDATION, TEST = 1, 2
_CALIBRATION_FOLDS = 3
_FIT_REVISION = 2
"""Raise it when the same settings give other weights, so that cached fits are made again."""


def usable_instances(
    workspace: Workspace, scenario: Scenario, models: Sequence[Model], config: TrainConfig
) -> Scenario:
    """The instances that every model can take. Their inputs are built and cached on the way."""
    solvers = ", ".join(scenario.solvers)
    if config.task.chooses_solvers and len(scenario.solvers) < 2:
        raise TspselError(
            f"selection needs two solvers or more, and there are results only for {solvers}. "
            f"Add another with {command('label', solvers=...)}."
        )
    needs = {"labels": "a label", "optima": "a known optimum above 0"}
    needed = needs.get(scenario.source, f"current results for all of {solvers}")
    if scenario.runs.unit and scenario.left_out and not scenario:
        raise TspselError(
            f"no instance has current results for all {len(scenario.solvers)} solvers. "
            f"Choose a {option('set')} or some {option('solvers')}, or add runs with {command('label')}."
        )
    if scenario.left_out:
        log.warning("%d instances lack %s, and are left out.", scenario.left_out, needed)
    scenario = config.objective.restrict(scenario) if scenario else scenario
    taken = [prepare_inputs(workspace, scenario, model, config.jobs) for model in models if scenario]
    scenario = scenario.leaving_out(~np.all(taken, axis=0)) if scenario else scenario
    if scenario.group_count < 2:
        raise TspselError(
            f"training needs at least two unrelated instances that have {needed} "
            f"and that {' and '.join(model.name for model in models)} can take. Add some with {command('generate')} "
            f"and {command('label')}, or narrow {option('solvers')} or {option('set')}."
        )
    return scenario


def draw_folds(scenario: Scenario, config: TrainConfig, count: int) -> np.ndarray:
    """Folds that are stratified by the task's classes."""
    truth = config.task.encoder(scenario, config.hard_above).truth(scenario)
    classes = truth.argmax(axis=1) if truth.size else np.zeros(len(truth), np.int64)
    return stratified_folds(scenario, classes, count, config.seed)


def split_roles(scenario: Scenario, config: TrainConfig) -> np.ndarray | None:
    """If the config has a split, it gives each instance 0 for learning, `VALIDATION` or `TEST`."""
    if not config.split:
        return None
    steps = np.array(config.split) // np.gcd.reduce(config.split)
    if scenario.group_count < steps.sum():
        raise TspselError(f"this {option('split')} needs at least {steps.sum()} unrelated instances.")
    return np.arange(3).repeat(steps)[draw_folds(scenario, config, steps.sum())]


@dataclass(frozen=True)
class TrainingSplit:
    """One model, and everything that it may know about its training instances."""

    model: Model
    scenario: Scenario
    encoder: TargetEncoder
    examples: Examples
    targets: Outputs
    training: Training
    calibration_folds: np.ndarray | None
    calibrates: bool

    @classmethod
    def of(
        cls,
        whole: Scenario,
        rows: np.ndarray,
        roles: np.ndarray | None,
        config: TrainConfig,
        model: Model,
        inputs: InputStore,
    ) -> Self:
        """`roles` is what `split_roles` gives for the whole scenario."""
        scenario = whole.subset(rows).as_seen_by(model)
        if config.shuffle_labels:
            scenario = scenario.with_shuffled_results(np.random.default_rng([config.seed, *rows.tolist()]))
        encoder, inner = config.task.encoder(scenario, config.hard_above), draw_folds(scenario, config, INNER_FOLDS)
        training = Training(
            (inner if roles is None else roles[rows]) == VALIDATION,
            config.seed,
            config.epochs,
            device=config.device,
            oversample=scenario.labels is not None,
            holds_back=roles is not None,
            folds=inner,
        )
        examples, targets = (
            examples_of(scenario, model, inputs, scenario.feature_names),
            encoder.targets(scenario, model.censors),
        )
        validates = config.calibration or config.has_alternatives
        calibration_folds = draw_folds(scenario, config, _CALIBRATION_FOLDS) if validates else None
        return cls(model, scenario, encoder, examples, targets, training, calibration_folds, config.calibration)

    def calibration(self, fitted: Fitted) -> Calibration:
        whole = uncalibrated(self.encoder, self.scenario)
        return fit_calibration(self.encoder, whole, self.scenario, fitted) if self.calibrates else whole

    def planner(self, config: TrainConfig, *, for_limits: bool = True) -> Planner:
        if not config.task.chooses_solvers:
            return Planner(self.scenario.solvers, {})
        return learn_planner(self.scenario, for_limits=for_limits)

    @cached_property
    def key(self) -> str:
        """A hash of everything that the fitted weights depend on."""
        model, training, targets = self.model, self.training, self.targets
        settings = training.seed, training.epochs, training.device, training.oversample, training.holds_back
        identity = _FIT_REVISION, model.full_spec, model.version, model.input_key, settings
        digest = hashlib.sha256(repr((identity, self.examples.digests)).encode())
        folds = training.validation, training.folds, self.calibration_folds
        for array in (*folds, targets.classes, targets.values, targets.cut_off, self.examples.features):
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()[:32]


def best_alternative(fits: Sequence[tuple[TrainingSplit, Fitted]]) -> int:
    """Compares fits of one training set on the inner instances that each predicted without having learned from them.

    The loss is the Brier score of the classes, or for a cost model the squared error. In a tie, the first one wins.
    """
    rows = reduce(np.intersect1d, (fitted.validated for _, fitted in fits))

    def loss(split: TrainingSplit, fitted: Fitted) -> float:
        if fitted.predictions is None:
            return np.inf
        predicted, truth = (
            fitted.predictions[np.intersect1d(fitted.validated, rows, return_indices=True)[1]],
            split.targets[rows],
        )
        return np.square(
            predicted.classes - truth.classes if truth.classes.size else predicted.values - truth.values
        ).sum()

    return int(np.argmin([loss(*each) for each in fits]))
