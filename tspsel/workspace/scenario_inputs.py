"""A model's inputs for a scenario: the cached ones of its instances, joined with any imported features."""

import logging
from collections.abc import Sequence

import numpy as np

from tspsel.errors import TspselError
from tspsel.models import Model
from tspsel.scenario import Scenario
from tspsel.wording import command, option
from tspsel.workspace.encoding import build_inputs
from tspsel.workspace.inputs import Examples, InputStore
from tspsel.workspace.store import Workspace

log = logging.getLogger(__name__)


def prepare_inputs(workspace: Workspace, scenario: Scenario, model: Model, jobs: int) -> np.ndarray:
    """Builds and caches the inputs that are missing, and returns a mask of the instances that the model can take."""
    taken = np.ones(len(scenario), bool)
    if model.takes_features and scenario.has_features.any():
        taken = scenario.has_features
        if not taken.all():
            log.warning("%s leaves out %d instances that have no imported features.", model.name, (~taken).sum())
        names = scenario.feature_names
        if lacking := [features for features in scenario.features[taken] if len(features.values) < len(names)]:
            example = next(name for name in names if name not in lacking[0].values)
            log.warning("%d instances lack some features, such as %s. These count as missing.", len(lacking), example)
    elif model.takes_features and model.takes_instances:
        raise TspselError(f"{model.spec} needs imported features. Add them with {command('import', features=...)}.")
    elif model.takes_features:
        log.warning("there are no imported features, so %s gives the same answer for every instance.", model.name)
    if not model.takes_instances:
        return taken
    if (name_only := ~scenario.has_content).any():
        if name_only.all():
            advice = f"Import them into the same set, or use {option('model', 'tabular')}."
            raise TspselError(f"{model.name} needs the instances' files. {advice}")
        log.warning("%s leaves out %d instances that have no file.", model.name, name_only.sum())
    taken = taken & ~name_only
    taken[taken] = build_inputs(workspace, model, scenario.digests[taken], jobs)[0]
    return taken


def examples_of(scenario: Scenario, model: Model, store: InputStore, feature_names: Sequence[str]) -> Examples:
    """`feature_names` are the imported features that the model learns, or has learned, from."""
    features = scenario.feature_table(list(feature_names)) if model.takes_features else None
    return Examples(store, scenario.digests.tolist(), model, features)
