"""How a model did on each held-out instance, and what that comes to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tspsel.models import Outputs
from tspsel.models.trend import fit_trend, trend_at
from tspsel.problems import reaches
from tspsel.running.plans import Phase, Plan, alone, describe, solvers_of
from tspsel.study.performance import LEAST_COST, Performance, as_cost
from tspsel.study.planner import Planner
from tspsel.study.references import LARGE
from tspsel.study.replay import Plans, replay, replay_excess
from tspsel.study.selecting import outlook_of
from tspsel.study.targets import Codec, durations

Verdicts = dict[str, np.ndarray]
"""Columns with a row for each instance."""
_SCORES = (
    *("accuracy", "sbs_accuracy", "mse", "baseline_mse", "error", "coverage"),
    *("par10", "pick_par10", "fixed_par10", "sbs_par10", "split_par10", "vbs_par10"),
    *("excess", "pick_excess", "fixed_excess", "sbs_excess", "split_excess", "vbs_excess"),
)


def judge(
    codec: Codec,
    planner: Planner,
    learning: Performance,
    test: Performance,
    outputs: Outputs,
    seconds: np.ndarray | None = None,
    time_limit: float | None = None,
) -> Verdicts:
    """Baselines are chosen on `learning`. The `seconds` that predicting took are charged to the model."""
    if codec.task == "cost":
        return _cost_errors(learning, test, outputs)
    rows, truth, names = np.arange(len(test.entries)), codec.truth(test), np.array(codec.classes)
    selecting = codec.task == "select"
    fixed = _single_best(learning, time_limit) if selecting else codec.truth(learning).sum(axis=0).argmax()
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
        charges = seconds if seconds is not None and codec.unit == "seconds" else np.zeros(len(rows))
        return verdicts | _costs(codec, planner, test, outputs, fixed, charges, time_limit)
    return verdicts | (_duration_errors(codec, learning, test, outputs) if outputs.values.size else {})


def _single_best(table: Performance, limit: float | None) -> int:
    costs = table.costs.mean(axis=0)
    return int(np.lexsort([costs, _alone_at(table, limit).mean(axis=0) if limit else costs])[0])


def _alone_at(table: Performance, limit: float) -> np.ndarray:
    """(instances, solvers): the excess of each solver by itself."""
    singles = Plans.lasting(np.eye(len(table.solvers)))
    return np.array([replay_excess(runs, singles, np.array([limit]))[0] for runs in table.runs])


def _costs(
    codec: Codec,
    planner: Planner,
    test: Performance,
    outputs: Outputs,
    sbs: int,
    charges: np.ndarray,
    limit: float | None,
) -> Verdicts:
    """PAR10, or with a limit, the excess by then."""
    solvers, expected = test.solvers, codec.expected_costs(outputs, test.sizes).copy()
    everyone, equal = np.ones(len(solvers), bool), (Phase(dict.fromkeys(solvers, 1 / len(solvers))),)
    picks, plans, costs = [], [], []
    for row, (entry, charge) in enumerate(zip(test.entries, charges, strict=True)):
        familiar = outputs.strange is None or not outputs.strange[row]
        outlook = outlook_of(planner, entry.kind, entry.size, outputs.classes[row], familiar)
        blind = planner.outlook(entry.kind, entry.size, None)
        knows_limits = outlook is not None and outlook.excesses is not None
        asked = limit or (test.limits[row] if knows_limits and _by_excess(test, row) else None)
        excess = outlook.excess_at(asked)[: len(solvers)] if outlook and asked else expected[row]
        picks.append(solvers[np.lexsort([expected[row], excess])[0]])
        expected[row] = excess if limit else expected[row]
        plans.append((outlook and outlook.plan(asked, everyone)) or alone(picks[-1]))
        fixed = (blind and blind.plan(asked, everyone)) or alone(solvers[sbs])
        tried = (plans[-1], charge), (alone(picks[-1]), charge), (fixed, 0.0), (equal, 0.0)
        costs.append([_replayed(test, row, plan, seconds, limit) for plan, seconds in tried])
    name, singles = ("excess", _alone_at(test, limit)) if limit else ("par10", test.costs)
    return {
        **{f"expected {solver}": column for solver, column in zip(solvers, expected.T, strict=True)},
        "pick": np.array(picks),
        "plan": np.array(list(map(describe, plans))),
        **dict(zip((name, f"pick_{name}", f"fixed_{name}", f"split_{name}"), np.transpose(costs), strict=True)),
        f"sbs_{name}": singles[:, sbs],
        f"vbs_{name}": singles.min(axis=1),
    }


def _by_excess(table: Performance, row: int) -> bool:
    return table.has_traces and table.unit == "seconds" and table.entries[row].size > LARGE


def _replayed(table: Performance, row: int, plan: Plan, charge: float, limit: float | None) -> float:
    runs, plans, used = table.runs[row], Plans.of(plan, table.solvers), solvers_of(plan)
    if limit:
        return float(replay_excess(runs, plans, np.array([limit - charge]))[0, 0])
    if len(used) == 1:
        return float(table.costs[row, table.solvers.index(used[0])] + charge)
    if _by_excess(table, row):
        return as_cost(replay_excess(runs, plans, table.limits[row : row + 1])[0, 0], table.limits[row]) + charge
    return float(replay(runs, plans)[0] + charge)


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
    covered = np.vectorize(reaches)(low, optimum) & np.vectorize(reaches)(optimum, high)
    return verdicts | {"low": low, "high": high, "coverage": covered.astype(float)}


def losses(verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What the model, the single best answer and the oracle lose on each instance: costs if any, or else errors."""
    if "optimum" in verdicts:
        return verdicts["mse"], verdicts["baseline_mse"], np.zeros(len(verdicts["mse"]))
    for name in verdicts.keys() & {"par10", "excess"}:
        return verdicts[name], verdicts[f"sbs_{name}"], verdicts[f"vbs_{name}"]
    return 1 - verdicts["accuracy"], 1 - verdicts["sbs_accuracy"], np.zeros(len(verdicts["accuracy"]))


def means(verdicts: Verdicts) -> dict[str, float]:
    """Of the scores that apply."""
    return {score: float(verdicts[score].mean()) for score in _SCORES if score in verdicts}


def gap_closed(cost: float, sbs_cost: float, vbs_cost: float) -> float | None:
    return (sbs_cost - cost) / (sbs_cost - vbs_cost) if sbs_cost > vbs_cost else None


@dataclass(frozen=True)
class HeldOut:
    """The means of `losses` on one split."""

    instances: int
    sbs: str | None
    """The fixed answer that the model is measured against. None for cost."""
    model_cost: float
    sbs_cost: float
    vbs_cost: float
    standard_error: float
    """Of the difference between `model_cost` and `sbs_cost`."""

    @classmethod
    def of(cls, verdicts: Verdicts) -> Self:
        picked, fixed, least = losses(verdicts)
        gains = fixed - picked
        return cls(
            instances=len(gains),
            sbs=str(verdicts["sbs"][0]) if "sbs" in verdicts else None,
            model_cost=float(picked.mean()),
            sbs_cost=float(fixed.mean()),
            vbs_cost=float(least.mean()),
            standard_error=float(gains.std(ddof=1) / len(gains) ** 0.5 if len(gains) > 1 else abs(gains[0])),
        )

    @property
    def beats_baseline(self) -> bool:
        return self.model_cost < self.sbs_cost * (1 - 1e-9)

    @property
    def gap_closed(self) -> float | None:
        return gap_closed(self.model_cost, self.sbs_cost, self.vbs_cost)
