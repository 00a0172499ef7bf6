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
from tspsel.study.scores import Verdicts, gap_closed, losses, means

_COSTS = ("par10", "pick_par10", "excess", "pick_excess")
_TESTED = ("accuracy", "mse", *_COSTS)
_RESAMPLES = 9999


def paired_p(differences: np.ndarray, families: np.ndarray) -> float:
    """The chance of so large a total if either side were as likely to be ahead on each family of instances.

    A two-sided permutation test, which for right and wrong answers is McNemar's exact one.
    """
    totals = np.bincount(families, differences)
    totals, rng = totals[totals != 0], np.random.default_rng(0)
    blocks = np.array_split(np.arange(_RESAMPLES), min(len(totals) // 200 + 1, _RESAMPLES))
    sums = np.concatenate([rng.choice([-1.0, 1.0], (len(block), len(totals))) @ totals for block in blocks])
    return float((1 + (np.abs(sums) >= abs(totals.sum()) * (1 - 1e-12)).sum()) / (1 + _RESAMPLES))


def bootstrap_interval(values: np.ndarray, families: np.ndarray) -> list[float]:
    """Of their mean, at 95%, from drawing whole families again."""
    totals, counts, rng = np.bincount(families, values), np.bincount(families), np.random.default_rng(0)
    draws = (rng.integers(len(totals), size=len(totals)) for _ in range(_RESAMPLES // 5))
    return np.percentile([totals[drawn].sum() / counts[drawn].sum() for drawn in draws], [2.5, 97.5]).tolist()


def compare(evaluation: Evaluation, results: Mapping[str, Verdicts]) -> list[dict[str, Any]]:
    """A record for each model. A spread is the standard deviation of the folds' means."""
    table = evaluation.tested
    families = family_numbers(table.entries)
    records = {model: _summary(verdicts, families) for model, verdicts in results.items()}
    for (one, ours), (other, theirs) in combinations(results.items(), 2):
        tested = [score for score in _TESTED if score in ours and score in theirs]
        chances = {score: paired_p(ours[score] - theirs[score], families) for score in tested}
        records[one]["p_values"][other] = records[other]["p_values"][one] = chances
    shared: dict[str, Any] = {
        "task": evaluation.course.recipe.question.task,
        "solvers": table.solvers,
        "unit": table.unit,
    }
    shared |= {"time_limit": limit} if (limit := evaluation.course.recipe.time_limit) else {}
    shared_counts = {"instances": len(table.entries), "left_out": table.left_out}
    return [{"model": model} | shared | shared_counts | record for model, record in records.items()]


def _summary(verdicts: Verdicts, families: np.ndarray) -> dict[str, Any]:
    folds = [verdicts["fold"] == number for number in np.unique(verdicts["fold"])]
    record: dict[str, Any] = {"folds": len(folds)}
    for score, mean in means(verdicts).items():
        record[score] = mean
        record[f"{score}_std"] = float(np.std([verdicts[score][fold].mean() for fold in folds]))
        if score in _COSTS:
            record[f"{score}_interval"] = bootstrap_interval(verdicts[score], families)
    ours, fixed, least = losses(verdicts)
    if "sbs" in verdicts:
        names, counts = np.unique(verdicts["sbs"], return_counts=True)
        record["sbs"] = str(names[counts.argmax()])
    return record | {
        "gap_closed": gap_closed(*(float(loss.mean()) for loss in (ours, fixed, least))),
        "p_baseline": paired_p(ours - fixed, families),
        "prediction_seconds": float(verdicts["prediction_seconds"].mean()),
        "p_values": {},
    }


def keep_predictions(evaluation: Evaluation, model: str, verdicts: Verdicts, variant: object = None) -> Path:
    """Writes a row for each instance, to a file that only the same evaluation replaces."""
    table, recipe = evaluation.tested, evaluation.course.recipe
    terms = model, variant, recipe.seed, recipe.epochs, recipe.time_limit, table.entries
    results = table.costs.tolist(), evaluation.numbers.tolist()
    name = "-".join([re.sub(r"\W+", "-", model)[:80], recipe.question.task, _digest((terms, results))])
    columns = {"instance": np.array([entry.name for entry in table.entries])} | verdicts
    path = evaluation.workspace.folder / "evaluations" / f"{name}.csv"
    write_table(path, list(columns), zip(*(column.tolist() for column in columns.values()), strict=True))
    return path.resolve()


def _digest(terms: object) -> str:
    return hashlib.sha256(repr(terms).encode()).hexdigest()[:8]
