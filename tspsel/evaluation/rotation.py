"""Turns test instances, to show whether a model's answers depend on their orientation."""

import logging
from collections.abc import Iterator

import numpy as np

from tspsel.evaluation.config import TrainConfig
from tspsel.models import Model
from tspsel.problems import Problem
from tspsel.scenario import Scenario
from tspsel.workspace import Workspace
from tspsel.workspace.encoding import encode_all
from tspsel.workspace.inputs import InputStore

log = logging.getLogger(__name__)


def rotated_inputs(workspace: Workspace, scenario: Scenario, model: Model, config: TrainConfig) -> InputStore | None:
    """The model's inputs after a turn by the config's angle, or else by a random one. None if nothing is turned."""
    if not (config.rotates and model.takes_instances):
        return None
    angles, store = np.random.default_rng(config.seed).uniform(0, 360, len(scenario)), InputStore()

    def turned() -> Iterator[tuple[str, Problem]]:
        for digest, angle in zip(scenario.digests, angles, strict=True):
            problem = workspace.instance(digest).problem
            if (other := problem.rotated(angle if config.angle is None else config.angle)) is problem:
                log.warning("%s instances are left as they are, since they cannot turn.", problem.metric_name)
            yield digest, other

    for digest, cached in encode_all(model, turned(), len(scenario), config.jobs):
        store.save(digest, cached)
    return store
