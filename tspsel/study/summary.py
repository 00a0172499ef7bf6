"""What one model's scores come to: means, shares of the gap to the oracle, and tests against its baselines."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from tspsel.study.noise import label_noise
from tspsel.study.performance import Performance
from tspsel.study.scores import Verdicts, means
from tspsel.study.significance import BASELINES, beats_baseline, is_better, main_metric, paired_p


def summarise(verdicts: Verdicts, families: np.ndarray) -> dict[str, Any]:
    """The keys that `train` and `evaluate` share."""
    scores, metric = means(verdicts), main_metric(verdicts)
    tests = [
        paired_test(name, {"model": verdicts[name], "baseline": verdicts[baseline]}, families) | {"against": baseline}
        for name, baseline in BASELINES.items()
        if name in verdicts
    ]
    return {
        **scores,
        **{key: _commonest(verdicts[key]) if key in verdicts else None for key in ("sbs", "majority")},
        "sbs_varies": "sbs" in verdicts and len(set(verdicts["sbs"].tolist())) > 1,
        **_gaps_closed(scores, metric),
        "baseline_metric": metric,
        "beats_baseline": beats_baseline(scores),
        "p_baseline": next(test["p"] for test in tests if test["metric"] == metric),
        "baseline_tests": tests,
    }


def paired_test(metric: str, sides: Mapping[str, np.ndarray], families: np.ndarray) -> dict[str, Any]:
    """Between two sides' scores on each instance. In a tie, `better` is None."""
    (one, ours), (other, theirs) = sides.items()
    ahead, behind = is_better(metric, ours.mean(), theirs.mean()), is_better(metric, theirs.mean(), ours.mean())
    better = one if ahead else other if behind else None
    return {"metric": metric, "better": better, "p": paired_p(ours - theirs, families) if better else 1.0}


def noise_record(table: Performance, task: str) -> dict[str, Any]:
    """The key `label_noise`, for selection from runs. It is None where no instance has been run twice."""
    if task != "select" or table.unit == "error" or len(table.solvers) < 2:
        return {}
    noise = label_noise(table)
    return {"label_noise": noise and asdict(noise)}


def _commonest(names: np.ndarray) -> str:
    distinct, counts = np.unique(names, return_counts=True)
    return str(distinct[counts.argmax()])


def _gaps_closed(scores: Mapping[str, float], metric: str) -> dict[str, float | None]:
    """Shares of the way from the single best answer to the oracle."""
    if metric == "accuracy":
        gap, gains = 1 - scores["sbs_accuracy"], {"gap_closed": scores["accuracy"] - scores["sbs_accuracy"]}
    elif metric == "mse":
        gap, gains = scores["baseline_mse"], {"gap_closed": scores["baseline_mse"] - scores["mse"]}
    else:
        sbs, fixed, pick, vbs = (scores[f"{who}_{metric}"] for who in ("sbs", "fixed", "pick", "vbs"))
        gap, plan = sbs - vbs, scores[metric]
        gains = {"gap_closed": sbs - plan, "model_gap_closed": fixed - plan, "pick_gap_closed": sbs - pick}
    return {key: gain / gap if gap > 0 else None for key, gain in gains.items()}
