"""Whether a difference between scores may be luck. A group of related instances counts as one observation."""

from typing import Any

import numpy as np
import pandas as pd

from tspsel.selection.baselines import is_better

_RESAMPLES = 9999


def paired_test(metric: str, sides: dict[str, pd.Series], groups: np.ndarray) -> dict[str, Any]:
    """Compares two sides' scores on each instance. In a tie, `better` is None."""
    (one, ours), (other, theirs) = sides.items()
    ahead, behind = is_better(metric, ours.mean(), theirs.mean()), is_better(metric, theirs.mean(), ours.mean())
    better = one if ahead else other if behind else None
    return {"metric": metric, "better": better, "p": paired_p((ours - theirs).to_numpy(), groups) if better else 1.0}


def paired_p(differences: np.ndarray, groups: np.ndarray) -> float:
    """The probability of so large a total difference, if each side were as likely to be ahead on each group.

    This is a two-sided permutation test. For right and wrong answers it is McNemar's exact test.
    """
    totals = np.bincount(groups, differences)
    totals, rng = totals[totals != 0], np.random.default_rng(0)
    blocks = np.array_split(np.arange(_RESAMPLES), min(len(totals) // 200 + 1, _RESAMPLES))
    sums = np.concatenate([rng.choice([-1.0, 1.0], (len(block), len(totals))) @ totals for block in blocks])
    return float((1 + (np.abs(sums) >= abs(totals.sum()) * (1 - 1e-12)).sum()) / (1 + _RESAMPLES))


def bootstrap_interval(values: np.ndarray, groups: np.ndarray) -> list[float]:
    """A 95% interval for the mean of the values, from resampling whole groups."""
    totals, counts, rng = np.bincount(groups, values), np.bincount(groups), np.random.default_rng(0)
    draws = (rng.integers(len(totals), size=len(totals)) for _ in range(_RESAMPLES // 5))
    return np.percentile([totals[drawn].sum() / counts[drawn].sum() for drawn in draws], [2.5, 97.5]).tolist()
