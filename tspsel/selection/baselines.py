"""The rule without a model that each of a model's scores is held against."""

from collections.abc import Collection, Mapping
from typing import Any

BASELINES = {
    "par10": "fixed_par10",
    "excess": "fixed_excess",
    "pick_par10": "sbs_par10",
    "pick_excess": "sbs_excess",
    "accuracy": "majority_accuracy",
    "mse": "baseline_mse",
}
"""For each metric, the name of the score of the best rule of the same kind that needs no model."""


def main_metric(scores: Collection[str]) -> str:
    """The metric of `beats_baseline` and `p_baseline`: the plan's cost, or else the accuracy, or else the MSE."""
    return next(metric for metric in BASELINES if metric in scores)


def is_better(metric: str, score: float, other: float) -> bool:
    """Whether one score is better than another by more than rounding."""
    return bool((score - other if metric == "accuracy" else other - score) > 1e-9 * abs(other))


def beats_baseline(scores: Mapping[str, float], metric: str | None = None) -> bool:
    metric = metric or main_metric(scores)
    return is_better(metric, scores[metric], scores[BASELINES[metric]])


def single_best_name(scores: Mapping[str, Any], verb: str = "") -> str:
    """Each fold chooses the single best solver on its own training instances, so folds may disagree about it."""
    return "each fold's single best" if scores["sbs_varies"] else f"always {verb}{scores['sbs']}"
