"""Cross-validation. Each fold's weights are cached as they come, so a stopped evaluation carries on where it was."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
import pandas as pd

from tspsel.errors import TspselError
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.fitting import Fitted, fit_for_cache
from tspsel.evaluation.scores import InstanceScores, Predictions
from tspsel.evaluation.splits import TEST, TrainingSplit, draw_folds, split_roles, usable_instances
from tspsel.models import Model
from tspsel.portfolio.planner import Planner
from tspsel.problems import Problem
from tspsel.progress import progress
from tspsel.running.parallel import in_parallel
from tspsel.scenario import Scenario
from tspsel.scenario.folds import DEFAULT_FOLDS, imported_folds
from tspsel.wording import option
from tspsel.workspace import Workspace, cache
from tspsel.workspace.encoding import encode_all
from tspsel.workspace.inputs import Examples, InputStore

log = logging.getLogger(__name__)


class Fold(NamedTuple):
    number: int
    split: TrainingSplit
    training_rows: np.ndarray
    test_rows: np.ndarray


class CrossValidation:
    """Fits every model on the same folds when it is made, and can then score the fits."""

    def __init__(self, workspace: Workspace, scenario: Scenario, models: Sequence[Model], config: TrainConfig) -> None:
        self.workspace, self.config = workspace, config
        self.scenario = usable_instances(workspace, scenario, models, config)
        self._roles = split_roles(self.scenario, config)
        self.fold_numbers = _fold_numbers(self.scenario, self._roles, config)
        """Each instance's fold, or -1 if it is never tested."""
        self.tested = self.scenario.subset(self.fold_numbers >= 0)
        stores = {model.input_key: InputStore.of(workspace.folder, model) for model in models}
        self.folds = {model: list(self._folds(model, stores[model.input_key])) for model in models}
        self.new_fits = self._fit_missing()
        """How many fits were not in the cache."""
        self._planners: dict[int, Planner] = {}

    def _folds(self, model: Model, inputs: InputStore) -> Iterator[Fold]:
        numbers = self.fold_numbers
        for number in np.unique(numbers[numbers >= 0]).tolist():
            training, test = self._thinned(np.flatnonzero(numbers != number)), np.flatnonzero(numbers == number)
            split = TrainingSplit.of(self.scenario, training, self._roles, self.config, model, inputs)
            yield Fold(number, split, training, test)

    def _thinned(self, rows: np.ndarray) -> np.ndarray:
        """Whole groups are kept, and those of a smaller share are among those of a larger one."""
        groups = self.scenario.group_numbers[rows]
        order = np.random.default_rng(self.config.seed).permutation(np.unique(groups))
        return rows[np.isin(groups, order[: max(round(self.config.training_share * len(order)), 2)])]

    def _fit_missing(self) -> int:
        config, folder = self.config, self.workspace.folder
        splits = {cache.fit_path(folder, fold.split.key): fold.split for folds in self.folds.values() for fold in folds}
        missing = {path: split for path, split in splits.items() if not cache.load(path)}

        def arguments(split: TrainingSplit) -> tuple[object, ...]:
            examples = list(split.examples) if config.scheduler else split.examples  # A cluster cannot read our files.
            return split.model, examples, split.targets, split.training, split.calibration_folds

        calls = ((path, arguments(split)) for path, split in missing.items())
        scheduler = config.scheduler if missing else None
        with closing(in_parallel(fit_for_cache, calls, min(config.jobs, len(missing)), scheduler)) as fits:
            for path, weights in progress("fitting", fits, total=len(splits), initial=len(splits) - len(missing)):
                cache.save(path, weights)
        return len(missing)

    def fit_of(self, fold: Fold) -> Fitted:
        if found := cache.load(cache.fit_path(self.workspace.folder, fold.split.key)):
            return Fitted.from_arrays(found.arrays)
        raise TspselError("the cache was emptied meanwhile. Run the command again.")

    def rotated_inputs(self, model: Model, degrees: float | None = None) -> InputStore:
        """The model's inputs for each instance after a turn by this angle, or else by a random one."""
        digests, store = self.scenario.digests, InputStore()
        angles = np.random.default_rng(self.config.seed).uniform(0, 360, len(digests))

        def turned() -> Iterator[tuple[str, Problem]]:
            for digest, angle in zip(digests, angles, strict=True):
                problem = self.workspace.instance(digest).problem
                if (other := problem.rotated(angle if degrees is None else degrees)) is problem:
                    log.warning("%s instances are left as they are, since they cannot turn.", problem.metric_name)
                yield digest, other

        for digest, cached in encode_all(model, turned(), len(digests), self.config.jobs):
            store.save(digest, cached)
        return store

    def score_fold(self, fold: Fold, rows: np.ndarray, inputs: InputStore | None = None) -> InstanceScores:
        """Scores a fold's fit on these rows of the scenario. `inputs` stands in for the cached inputs."""
        split, fitted, scenario = fold.split, self.fit_of(fold), self.scenario.subset(rows)
        examples = Examples(inputs or split.examples.store, scenario.digests.tolist())
        encoding_seconds = examples.seconds
        split.model.predict(fitted.weights, examples[:1])  # Imports and compilation are not timed.
        began = time.process_time()
        raw = split.model.predict(fitted.weights, examples)
        seconds = (time.process_time() - began) / len(rows) + encoding_seconds
        if fold.number not in self._planners:  # A planner depends only on the runs, so all models share it.
            self._planners[fold.number] = split.planner(self.config, for_limits=bool(self.config.time_limit))
        calibration, planner = split.calibration(fitted), self._planners[fold.number]
        test = Predictions(
            split.encoder, calibration, planner, self.config.objective, split.scenario, scenario, raw, seconds
        )
        return test.scores().assign(prediction_seconds=seconds).set_axis(rows)

    def scores(self, model: Model, inputs: InputStore | None = None) -> InstanceScores:
        """Scores each tested instance by the fit that did not learn from it."""
        parts = [self.score_fold(fold, fold.test_rows, inputs) for fold in self.folds[model]]
        scores = pd.concat(parts).sort_index()
        scores.insert(0, "instance", self.tested.names)
        scores.insert(1, "fold", self.fold_numbers[scores.index] + 1)
        return scores


def _fold_numbers(scenario: Scenario, roles: np.ndarray | None, config: TrainConfig) -> np.ndarray:
    if roles is not None:
        return np.where(roles == TEST, 0, -1)
    count, groups = config.folds, scenario.group_count
    if (imported := imported_folds(scenario)) is not None:
        if count in (None, imported.max() + 1):
            return imported
        log.warning(f"{option('folds', count)} replaces the {imported.max() + 1} folds that were imported.")
    if count and count > groups:
        raise TspselError(f"{option('folds', count)} is more than the {groups} unrelated instances. Use fewer.")
    return draw_folds(scenario, config, count or min(DEFAULT_FOLDS, groups))
