"""Scores with their spread, paired tests between models, and the table of predictions that they come from."""

import hashlib
import re
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from tspsel.formats.writing import write_table
from tspsel.study.evaluation import Evaluation
from tspsel.study.folds import family_numbers
from tspsel.study.scores import Verdicts, means
from tspsel.study.significance import BASELINES, bootstrap_interval
from tspsel.study.summary import noise_record, paired_test, summarise

_COSTS = ("par10", "pick_par10", "excess", "pick_excess")


def compare(evaluation: Evaluation, results: Mapping[str, Verdicts]) -> list[dict[str, Any]]:
    """A record for each model. A spread is the standard deviation of the folds' means."""
    table, recipe = evaluation.tested, evaluation.course.recipe
    families, task = family_numbers(table.entries), recipe.question.task
    records: dict[str, dict[str, Any]] = {
        model: summarise(verdicts, families) | _spreads(verdicts, families) | {"p_values": {}, "better": {}}
        for model, verdicts in results.items()
    }
    for one, other in combinations(results, 2):
        tests = [
            paired_test(metric, {model: results[model][metric] for model in (one, other)}, families)
            for metric in BASELINES
            if metric in results[one]
        ]
        for key, part in (("p_values", "p"), ("better", "better")):
            records[one][key][other] = records[other][key][one] = {test["metric"]: test[part] for test in tests}
    shared: dict[str, Any] = {"task": task, "solvers": table.solvers, "unit": table.unit}
    shared |= {"time_limit": recipe.time_limit} if recipe.time_limit else noise_record(table, task)
    shared |= {"instances": len(table.entries), "left_out": table.left_out}
    return [{"model": model} | shared | record for model, record in records.items()]


def _spreads(verdicts: Verdicts, families: np.ndarray) -> dict[str, Any]:
    folds = [verdicts["fold"] == number for number in np.unique(verdicts["fold"])]
    record: dict[str, Any] = {"folds": len(folds)}
    for score in means(verdicts):
        record[f"{score}_std"] = float(np.std([verdicts[score][fold].mean() for fold in folds]))
        if score in _COSTS:
            record[f"{score}_interval"] = bootstrap_interval(verdicts[score], families)
    return record | {"prediction_seconds": float(verdicts["prediction_seconds"].mean())}


def keep_predictions(evaluation: Evaluation, model: str, verdicts: Verdicts, variant: object = None) -> Path:
    """Writes a row for each instance, to a file that only the same evaluation replaces."""
    table, recipe = evaluation.tested, evaluation.course.recipe
    settings = recipe.seed, recipe.epochs, recipe.time_limit, recipe.calibrate, recipe.shuffle_labels
    terms = model, variant, settings, table.entries
    results = table.costs.tolist(), evaluation.numbers.tolist()
    name = "-".join([re.sub(r"\W+", "-", model)[:80], recipe.question.task, _digest((terms, results))])
    columns = {"instance": np.array([entry.name for entry in table.entries])} | verdicts
    path = evaluation.workspace.folder / "evaluations" / f"{name}.csv"
    write_table(path, list(columns), zip(*(column.tolist() for column in columns.values()), strict=True))
    return path.resolve()


def _digest(terms: object) -> str:
    return hashlib.sha256(repr(terms).encode()).hexdigest()[:8]
