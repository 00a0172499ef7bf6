"""Scores a model that is already trained, on the instances of a scenario that it did not learn from."""

import logging

import numpy as np

from tspsel.errors import TspselError
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.rotation import rotated_inputs
from tspsel.evaluation.scores import InstanceScores, Predictions, timed_predictions
from tspsel.portfolio.planner import Planner
from tspsel.running.machines import machine
from tspsel.scenario import Scenario
from tspsel.selection.calibration import Calibration
from tspsel.selection.deciding import is_within
from tspsel.selection.explaining import DIGEST_LENGTH
from tspsel.selection.model_files import TrainedModel
from tspsel.selection.resolver import fallback_notes, plugin_of, slowness_of, trusting, version_notes
from tspsel.wording import option
from tspsel.workspace import Workspace
from tspsel.workspace.inputs import InputStore
from tspsel.workspace.scenario_inputs import examples_of, prepare_inputs

log = logging.getLogger(__name__)


def scorable(workspace: Workspace, scenario: Scenario, trained: TrainedModel, config: TrainConfig) -> np.ndarray:
    """Marks the instances that the model can take, and that are not related to any that it learned from."""
    card, model = trained.card, plugin_of(trained)
    if scenario.runs.unit and card.unit not in ("error", scenario.runs.unit):
        raise TspselError(f"{trained.name} learned from {card.unit}. Give {option('measure', card.unit)}.")
    if absent := sorted(set(card.features) - set(scenario.feature_names)):
        raise TspselError(f"{trained.name} needs features that were not imported here, such as {absent[0]}.")
    if card.hard_above and config.hard_above not in (None, card.hard_above):
        raise TspselError(
            f"{trained.name} learned that hard means above {card.hard_above:g}. Leave out {option('hard_above')}."
        )
    if config.time_limit and not any(name.endswith(".excesses") for name in trained.planner):
        raise TspselError(f"{trained.name} learned from no traces, so it cannot answer for {option('time_limit')}.")
    usable = ~_learned_from(workspace, scenario, trained)
    usable[usable] = prepare_inputs(workspace, scenario.subset(usable), model, config.jobs)
    if model.takes_instances and (other_kind := usable & ~np.isin(scenario.kinds, card.kinds)).any():
        log.warning("%s leaves out %d instances of kinds that it did not learn from.", trained.name, other_kind.sum())
        usable &= ~other_kind
    sizes = scenario.sizes[usable].tolist() if model.takes_instances else []
    if unlike := sum(not is_within(size, card.smallest, card.largest) for size in sizes):
        log.warning("%d instances have sizes unlike the training data of %s.", unlike, trained.name)
    for note in (*fallback_notes(trained), *version_notes(trained)):
        log.warning("%s", note)
    return usable


def _learned_from(workspace: Workspace, scenario: Scenario, trained: TrainedModel) -> np.ndarray:
    if "digests" not in trained.training:
        log.warning(
            "%s does not record its training instances, so they may be among these, which would flatter it.",
            trained.name,
        )
        return np.zeros(len(scenario), bool)
    digests = set(trained.training["digests"].astype(str))
    groups = {group for digest, group in workspace.related().items() if digest[:DIGEST_LENGTH] in digests}
    identities = zip(scenario.groups, scenario.fingerprints, strict=True)
    seen = np.array([own[0] in groups or any(each[:DIGEST_LENGTH] in digests for each in own) for own in identities])
    if seen.all():
        raise TspselError(f"{trained.name} learned from all these instances, or related ones. Choose another set.")
    if seen.any():
        log.warning("%d instances are left out, since %s learned from them or related ones.", seen.sum(), trained.name)
    return seen


def stored_scores(
    workspace: Workspace, scenario: Scenario, trained: TrainedModel, config: TrainConfig
) -> InstanceScores:
    """It scores the answers that `select` and `predict` give."""
    card, model = trained.card, plugin_of(trained)
    inputs = rotated_inputs(workspace, scenario, model, config) or InputStore.of(workspace.folder, model)
    with trusting(trained):
        encoder, calibration = config.task.stored_encoder(card), Calibration.of(card)
        raw, seconds = timed_predictions(model, trained.weights, examples_of(scenario, model, inputs, card.features))
    if not config.calibration:
        calibration = Calibration(calibration.rates, calibration.trend, 1.0, [1.0] * len(calibration.value_weights))
    # Labels have no times to score a plan by, and a model of labels has no plan.
    is_of_labels = card.unit == "error" or scenario.labels is not None
    scorer = config.task.encoder(scenario, config.hard_above or card.hard_above) if is_of_labels else None
    parts = encoder, calibration, Planner(card.solvers, trained.planner), config.objective
    slowness = slowness_of(trained) if scenario.machines == {machine()} else 1.0
    return Predictions(model, *parts, None, scenario, raw, seconds, slowness, scorer).scores()
