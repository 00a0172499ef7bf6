"""Sums up one model's scores as means, as shares of the gap to the oracle, and as tests against its baselines."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tspsel.evaluation.scores import SCORES, InstanceScores
from tspsel.evaluation.significance import paired_test
from tspsel.selection.baselines import BASELINES, beats_baseline, main_metric


def summarise(scores: InstanceScores, groups: np.ndarray) -> dict[str, Any]:
    """The keys that `train` and `evaluate` share."""
    means = {name: float(scores[name].mean()) for name in SCORES if name in scores}
    metric = main_metric(means)
    tests = [
        paired_test(name, {"model": scores[name], "baseline": scores[baseline]}, groups) | {"against": baseline}
        for name, baseline in BASELINES.items()
        if name in scores
    ]
    return {
        **means,
        **{key: scores[key].mode()[0] if key in scores else None for key in ("sbs", "majority")},
        "sbs_varies": "sbs" in scores and scores["sbs"].nunique() > 1,
        **_gaps_closed(means, metric),
        "baseline_metric": metric,
        "beats_baseline": beats_baseline(means),
        "p_baseline": next(test["p"] for test in tests if test["metric"] == metric),
        "baseline_tests": tests,
    }


def _gaps_closed(means: Mapping[str, float], metric: str) -> dict[str, float | None]:
    """Shares of the way from the single best answer to the oracle."""
    if metric == "accuracy":
        gap, gains = 1 - means["sbs_accuracy"], {"gap_closed": means["accuracy"] - means["sbs_accuracy"]}
    elif metric == "mse":
        gap, gains = means["baseline_mse"], {"gap_closed": means["baseline_mse"] - means["mse"]}
    else:
        sbs, fixed, pick, vbs = (means[f"{who}_{metric}"] for who in ("sbs", "fixed", "pick", "vbs"))
        gap, plan = sbs - vbs, means[metric]
        gains = {"gap_closed": sbs - plan, "model_gap_closed": fixed - plan, "pick_gap_closed": sbs - pick}
    return {key: gain / gap if gap > 0 else None for key, gain in gains.items()}
