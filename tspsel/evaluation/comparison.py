"""Compares cross-validated models, and writes the predictions that the comparison comes from."""

import hashlib
import re
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from tspsel.evaluation.cross_validation import CrossValidation
from tspsel.evaluation.noise import noise_record
from tspsel.evaluation.scores import SCORES, InstanceScores
from tspsel.evaluation.significance import bootstrap_interval, paired_test
from tspsel.evaluation.summary import summarise
from tspsel.formats.writing import write_table
from tspsel.models import Model
from tspsel.selection.baselines import BASELINES

_COSTS = ("par10", "pick_par10", "excess", "pick_excess")


def compare(validation: CrossValidation, results: Mapping[str, InstanceScores]) -> list[dict[str, Any]]:
    """A record for each model, with its scores, their spread, and paired tests against each other model."""
    scenario, config, groups = validation.tested, validation.config, validation.tested.group_numbers
    records: dict[str, dict[str, Any]] = {
        model: summarise(scores, groups) | _spreads(scores, groups) | {"p_values": {}, "better": {}}
        for model, scores in results.items()
    }
    for one, other in combinations(results, 2):
        tests = [
            paired_test(metric, {model: results[model][metric] for model in (one, other)}, groups)
            for metric in BASELINES
            if metric in results[one]
        ]
        for key, part in (("p_values", "p"), ("better", "better")):
            records[one][key][other] = records[other][key][one] = {test["metric"]: test[part] for test in tests}
    shared: dict[str, Any] = {"task": config.task.name, "solvers": scenario.solvers}
    shared["unit"] = config.task.encoder(scenario).unit
    shared |= {"time_limit": config.time_limit} if config.time_limit else noise_record(scenario, config.task)
    shared |= {"instances": len(scenario), "left_out": scenario.left_out}
    return [{"model": model} | shared | record for model, record in records.items()]


def _spreads(scores: InstanceScores, groups: np.ndarray) -> dict[str, Any]:
    """A spread is the standard deviation of the folds' means."""
    by_fold = scores.groupby("fold")[[name for name in SCORES if name in scores]].mean()
    record: dict[str, Any] = {"folds": len(by_fold)}
    for name, spread in by_fold.std(ddof=0).items():
        record[f"{name}_std"] = float(spread)
        if name in _COSTS:
            record[f"{name}_interval"] = bootstrap_interval(scores[name].to_numpy(), groups)
    return record | {"prediction_seconds": float(scores["prediction_seconds"].mean())}


def save_predictions(validation: CrossValidation, model: Model, scores: InstanceScores, variant: object) -> Path:
    """The file is named after all that went into the evaluation, so that only the same evaluation replaces it."""
    config = validation.config
    settings = (
        variant,
        config.time_limit,
        [fold.split.key for fold in validation.folds[model]],
        list(scores["instance"]),
    )
    digest = hashlib.sha256(repr(settings).encode()).hexdigest()[:8]
    name = "-".join([re.sub(r"\W+", "-", model.spec)[:80], config.task.name, digest])
    path = validation.workspace.folder / "evaluations" / f"{name}.csv"
    write_table(path, list(scores.columns), scores.itertuples(index=False))
    return path.resolve()
