"""How a model did on each held-out instance, and what that comes to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tspsel.models import Outputs
from tspsel.models.trend import fit_trend, trend_at
from tspsel.study.performance import LEAST_COST, Performance
from tspsel.study.plans import replay
from tspsel.study.targets import Codec, durations

Verdicts = dict[str, np.ndarray]
"""Columns with a row for each instance."""
_SCORES = (
    *("accuracy", "sbs_accuracy", "mse", "baseline_mse", "error", "coverage"),
    *("par10", "pick_par10", "sbs_par10", "split_par10", "vbs_par10"),
)


def judge(
    codec: Codec, learning: Performance, test: Performance, outputs: Outputs, seconds: np.ndarray | float = 0.0
) -> Verdicts:
    """Baselines are chosen on `learning`. The `seconds` that predicting took are charged to the model."""
    if codec.task == "cost":
        return _cost_errors(learning, test, outputs)
    rows, truth, names = np.arange(len(test.entries)), codec.truth(test), np.array(codec.classes)
    selecting = codec.task == "select"
    fixed = learning.costs.mean(axis=0).argmin() if selecting else codec.truth(learning).sum(axis=0).argmax()
    likeliest = outputs.classes.argmax(axis=1)
    verdicts = {
        "truth": names[truth.argmax(axis=1)],
        "predicted": names[likeliest],
        **{f"chance {name}": chances for name, chances in zip(names, outputs.classes.T, strict=True)},
        "accuracy": (truth[rows, likeliest] > 0).astype(float),
        "sbs": names[[fixed] * len(rows)],
        "sbs_accuracy": (truth[:, fixed] > 0).astype(float),
    }
    if codec.unit == "error":
        return verdicts
    if selecting:
        return verdicts | _costs(codec, test, outputs, fixed, seconds if codec.unit == "seconds" else 0.0)
    return verdicts | (_duration_errors(codec, learning, test, outputs) if outputs.values.size else {})


def _costs(codec: Codec, test: Performance, outputs: Outputs, sbs: int, charge: np.ndarray | float) -> Verdicts:
    expected = codec.expected_costs(outputs, test.sizes)
    picks, equal = expected.argmin(axis=1), np.full((1, len(test.solvers)), 1 / len(test.solvers))
    return {
        **{f"expected {solver}": costs for solver, costs in zip(test.solvers, expected.T, strict=True)},
        "pick": np.array(test.solvers)[picks],
        # The plan is to run the pick alone.
        **dict.fromkeys(("par10", "pick_par10"), test.costs[np.arange(len(picks)), picks] + charge),
        "sbs_par10": test.costs[:, sbs],
        "split_par10": np.array([replay(runs, equal)[0] for runs in test.runs]),
        "vbs_par10": test.costs.min(axis=1),
    }


def _duration_errors(codec: Codec, learning: Performance, test: Performance, outputs: Outputs) -> Verdicts:
    """Squared errors in powers of ten. Where every run was cut off, only a guess below the limit is an error."""

    def measured(table: Performance) -> np.ndarray:
        return np.maximum(table.spent, LEAST_COST[codec.unit]) / np.where(table.cut_off < 1, 1 - table.cut_off, 1)

    def errors(guesses: np.ndarray) -> np.ndarray:
        gaps = np.log10(guesses / measured(test))
        return np.square(np.where(test.cut_off < 1, gaps, np.minimum(gaps, 0))).mean(axis=1)

    predicted = durations(outputs)
    return {
        **{f"{codec.unit} {solver}": column for solver, column in zip(test.solvers, predicted.T, strict=True)},
        "mse": errors(predicted),
        "baseline_mse": errors(trend_at(fit_trend(learning.sizes, measured(learning)), test.sizes)),
    }


def _cost_errors(learning: Performance, test: Performance, outputs: Outputs) -> Verdicts:
    """The baseline is the mean optimum, as a power law in the size."""
    optimum, cost = test.costs[:, 0], outputs.values[:, 0]
    usual = trend_at(fit_trend(learning.sizes, learning.costs), test.sizes)[:, 0]
    verdicts = {"optimum": optimum, "cost": cost, "mse": np.square(cost - optimum)}
    verdicts |= {"baseline_mse": np.square(usual - optimum), "error": np.abs(cost / optimum - 1)}
    if outputs.intervals is None:
        return verdicts
    low, high = outputs.intervals.T
    covered = (low <= optimum * (1 + 1e-11)) & (optimum * (1 - 1e-11) <= high)
    return verdicts | {"low": low, "high": high, "coverage": covered.astype(float)}


def losses(verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What the model, the single best answer and the oracle lose on each instance: costs if any, or else errors."""
    if "optimum" in verdicts:
        return verdicts["mse"], verdicts["baseline_mse"], np.zeros(len(verdicts["mse"]))
    if "pick_par10" in verdicts:
        return verdicts["pick_par10"], verdicts["sbs_par10"], verdicts["vbs_par10"]
    return 1 - verdicts["accuracy"], 1 - verdicts["sbs_accuracy"], np.zeros(len(verdicts["accuracy"]))


def means(verdicts: Verdicts) -> dict[str, float]:
    """Of the scores that apply."""
    return {score: float(verdicts[score].mean()) for score in _SCORES if score in verdicts}


def habit(task: str, sbs: str | None) -> str:
    """The baseline, in words."""
    return {"select": f"always running {sbs}", "hardness": f"always saying {sbs}"}.get(task, "guessing from the size")


def gap_closed(cost: float, sbs_cost: float, vbs_cost: float) -> float | None:
    return (sbs_cost - cost) / (sbs_cost - vbs_cost) if sbs_cost > vbs_cost else None


@dataclass(frozen=True)
class HeldOut:
    """The means of `losses` on one split."""

    instances: int
    sbs: str | None
    """The fixed answer that the model is measured against. None for cost."""
    pick_cost: float
    sbs_cost: float
    vbs_cost: float
    standard_error: float
    """Of the difference between `pick_cost` and `sbs_cost`."""

    @classmethod
    def of(cls, verdicts: Verdicts) -> Self:
        picked, fixed, least = losses(verdicts)
        gains = fixed - picked
        return cls(
            instances=len(gains),
            sbs=str(verdicts["sbs"][0]) if "sbs" in verdicts else None,
            pick_cost=float(picked.mean()),
            sbs_cost=float(fixed.mean()),
            vbs_cost=float(least.mean()),
            standard_error=float(gains.std(ddof=1) / len(gains) ** 0.5 if len(gains) > 1 else abs(gains[0])),
        )

    @property
    def beats_baseline(self) -> bool:
        return self.pick_cost < self.sbs_cost

    @property
    def gap_closed(self) -> float | None:
        return gap_closed(self.pick_cost, self.sbs_cost, self.vbs_cost)
