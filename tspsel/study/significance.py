"""Which baseline each score is held against, and whether a difference may be luck."""

from collections.abc import Collection, Mapping

import numpy as np

BASELINES = {
    "par10": "fixed_par10",
    "excess": "fixed_excess",
    "pick_par10": "sbs_par10",
    "pick_excess": "sbs_excess",
    "accuracy": "majority_accuracy",
    "mse": "baseline_mse",
}
"""For each metric, the score of the best rule of the same kind that needs no model."""
_RESAMPLES = 9999


def main_metric(scores: Collection[str]) -> str:
    """The one that `beats_baseline` and `p_baseline` are about: the plan's cost, or else accuracy, or else the MSE."""
    return next(metric for metric in BASELINES if metric in scores)


def is_better(metric: str, score: float, other: float) -> bool:
    """By more than rounding."""
    return bool((score - other if metric == "accuracy" else other - score) > 1e-9 * abs(other))


def beats_baseline(means: Mapping[str, float], metric: str | None = None) -> bool:
    metric = metric or main_metric(means)
    return is_better(metric, means[metric], means[BASELINES[metric]])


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
