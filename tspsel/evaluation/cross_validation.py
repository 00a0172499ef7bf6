"""Cross-validation. Each fold's weights are cached as they come, so a stopped evaluation carries on where it was."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tspsel.errors import TspselError
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.fitting import Fitted, fit_for_cache
from tspsel.evaluation.folds import fold_rows
from tspsel.evaluation.rotation import rotated_inputs
from tspsel.evaluation.scores import InstanceScores, Predictions, timed_predictions
from tspsel.evaluation.splits import TrainingSplit, best_alternative, split_roles, usable_instances
from tspsel.models import Model
from tspsel.portfolio.planner import Planner
from tspsel.progress import progress
from tspsel.running.parallel import in_parallel
from tspsel.scenario import Scenario
from tspsel.workspace import Workspace, cache
from tspsel.workspace.inputs import InputStore
from tspsel.workspace.scenario_inputs import examples_of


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
        self._rows = fold_rows(self.scenario, self._roles, config)
        self.tested = self.scenario.subset(np.sort(np.concatenate([fold.test for fold in self._rows])))
        stores = {model.input_key: InputStore.of(workspace.folder, model) for model in models}
        self.folds = {model: list(self._folds(model, stores[model.input_key])) for model in models}
        """Each model's folds, once for each training seed."""
        self.new_fits = self._fit_missing()
        """How many fits were not in the cache."""
        self._planners: dict[tuple[int, bool], Planner] = {}

    def _folds(self, model: Model, inputs: InputStore) -> Iterator[Fold]:
        for number, (training, test) in enumerate(self._rows):
            split = TrainingSplit.of(self.scenario, training, self._roles, self.config, model, inputs)
            for seed in range(self.config.seed, self.config.seed + self.config.repeats):
                yield Fold(number, replace(split, training=replace(split.training, seed=seed)), training, test)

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

    def score_fold(self, fold: Fold, rows: np.ndarray, inputs: InputStore | None = None) -> InstanceScores:
        """Scores a fold's fit on these rows of the scenario. `inputs` stands in for the cached inputs."""
        split, fitted, scenario = fold.split, self.fit_of(fold), self.scenario.subset(rows)
        examples = examples_of(scenario, split.model, inputs or split.examples.store, split.scenario.feature_names)
        raw, seconds = timed_predictions(split.model, fitted.weights, examples)
        # A planner depends only on the runs and on whether sizes are known, so models share it.
        if (key := (fold.number, split.model.takes_instances)) not in self._planners:
            self._planners[key] = split.planner(self.config, for_limits=bool(self.config.time_limit))
        parts = split.encoder, split.calibration(fitted), self._planners[key], self.config.objective
        scores = Predictions(split.model, *parts, split.scenario, scenario, raw, seconds).scores()
        scores.insert(3, "fold", fold.number + 1)
        scores.insert(4, "seed", split.training.seed)
        return scores

    def scores(self, *alternatives: Model) -> InstanceScores:
        """Scores each tested instance by the fits that did not learn from it. Each fit chooses its own alternative."""
        parts, inputs = [], dict[str, InputStore | None]()
        for folds in zip(*(self.folds[model] for model in alternatives), strict=True):
            fold = folds[best_alternative([(each.split, self.fit_of(each)) for each in folds]) if len(folds) > 1 else 0]
            if (model := fold.split.model).input_key not in inputs:
                inputs[model.input_key] = rotated_inputs(self.workspace, self.scenario, model, self.config)
            scores = self.score_fold(fold, fold.test_rows, inputs[model.input_key])
            parts.append(scores.assign(chosen=model.spec) if len(folds) > 1 else scores)
        return pd.concat(parts).loc[self.tested.digests]
