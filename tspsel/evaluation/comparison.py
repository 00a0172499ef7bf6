"""Compares cross-validated models, and writes the predictions that the comparison comes from."""

import hashlib
import re
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.cross_validation import CrossValidation
from tspsel.evaluation.noise import noise_record
from tspsel.evaluation.scores import SCORES, InstanceScores
from tspsel.evaluation.significance import bootstrap_interval, paired_test
from tspsel.evaluation.summary import summarise
from tspsel.formats.writing import write_table
from tspsel.scenario import Scenario
from tspsel.selection.baselines import BASELINES
from tspsel.workspace import Workspace

_COSTS = ("par10", "pick_par10", "excess", "pick_excess")


def compare(validation: CrossValidation, results: Mapping[str, InstanceScores]) -> list[dict[str, Any]]:
    return compare_scores(validation.tested, validation.config, results)


def compare_scores(
    scenario: Scenario, config: TrainConfig, repeated: Mapping[str, InstanceScores]
) -> list[dict[str, Any]]:
    """A record for each model, with its scores, their spread, and paired tests against each other model."""
    results, groups = {model: _per_instance(scores) for model, scores in repeated.items()}, scenario.group_numbers
    records: dict[str, dict[str, Any]] = {
        model: summarise(scores, groups)
        | _spreads(scores, groups)
        | _of_the_fits(repeated[model])
        | {"p_values": {}, "better": {}}
        for model, scores in results.items()
    }
    for one, other in combinations(results, 2):
        tests = [
            paired_test(metric, {model: results[model][metric] for model in (one, other)}, groups)
            for metric in BASELINES
            if metric in results[one] and metric in results[other]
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
    by_fold = scores.groupby(scores.get("fold", np.ones(len(scores))))[
        [name for name in SCORES if name in scores]
    ].mean()
    record: dict[str, Any] = {"folds": len(by_fold)}
    for name, spread in by_fold.std(ddof=0).items():
        record[f"{name}_std"] = float(spread)
        if name in _COSTS:
            record[f"{name}_interval"] = bootstrap_interval(scores[name].to_numpy(), groups)
    return record | {
        name: float(scores[name].mean()) for name in ("prediction_seconds", "feature_seconds") if name in scores
    }


def _per_instance(scores: InstanceScores) -> InstanceScores:
    """The mean scores over the training seeds."""
    first, means = scores[~scores.index.duplicated()], [name for name in SCORES if name in scores]
    return first.assign(**scores.groupby(level=0, sort=False)[means].mean()) if len(first) < len(scores) else scores


def _of_the_fits(scores: InstanceScores) -> dict[str, Any]:
    """How the scores vary with the training seed, and how often each alternative was chosen."""
    record: dict[str, Any] = {}
    if "seed" in scores and len(by_seed := scores.groupby("seed")[[n for n in SCORES if n in scores]].mean()) > 1:
        record = {"repeats": len(by_seed)} | {f"{name}_seed_std": float(std) for name, std in by_seed.std().items()}
    if "chosen" in scores:
        record["chosen"] = scores.drop_duplicates(["fold", "seed"])["chosen"].value_counts().to_dict()
    return record


def save_predictions(
    workspace: Workspace, model: str, scores: InstanceScores, config: TrainConfig, fits: object
) -> Path:
    """The file is named after all that went into the evaluation, so that only the same evaluation replaces it."""
    settings = (
        config.rotate,
        config.angle,
        config.time_limit,
        config.calibration,
        fits,
        list(scores.columns),
        list(scores.index),
    )
    digest = hashlib.sha256(repr(settings).encode()).hexdigest()[:8]
    name = "-".join([re.sub(r"\W+", "-", model)[-80:].strip("-"), config.task.name, digest])
    path = workspace.folder / "evaluations" / f"{name}.csv"
    write_table(path, list(scores.columns), scores.astype(object).where(scores.notna(), None).itertuples(index=False))
    return path.resolve()
