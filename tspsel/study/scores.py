"""How a model did on each held-out instance, beside the rules that need no model."""

import numpy as np

from tspsel.models import Outputs
from tspsel.problems import reaches
from tspsel.running.plans import Phase, Plan, alone, describe, solvers_of
from tspsel.study.calibration import Calibration
from tspsel.study.deciding import Evidence, decide
from tspsel.study.performance import Performance, as_cost
from tspsel.study.planner import Planner
from tspsel.study.references import LARGE
from tspsel.study.replay import Plans, replay, replay_excess
from tspsel.study.targets import Codec, log_errors

Verdicts = dict[str, np.ndarray]
"""Columns with a row for each instance."""
_SCORES = (
    *("accuracy", "uncalibrated_accuracy", "majority_accuracy", "sbs_accuracy"),
    *("mse", "baseline_mse", "error", "coverage"),
    *("par10", "pick_par10", "fixed_par10", "sbs_par10", "split_par10", "vbs_par10"),
    *("excess", "pick_excess", "fixed_excess", "sbs_excess", "split_excess", "vbs_excess"),
)


def judge(
    codec: Codec,
    calibration: Calibration,
    planner: Planner,
    learning: Performance,
    test: Performance,
    raw: Outputs,
    seconds: np.ndarray | None = None,
    time_limit: float | None = None,
) -> Verdicts:
    """Baselines are chosen on `learning`. The `seconds` that predicting took are charged to the model."""
    outputs, usual = calibration.apply(codec, raw, test.sizes), calibration.baseline(test.sizes)
    if codec.task == "cost":
        return _cost_errors(test, outputs, usual)
    rows, truth, names = np.arange(len(test.entries)), codec.truth(test), np.array(codec.classes)
    majority, likeliest = int(np.argmax(calibration.rates)), outputs.classes.argmax(axis=1)
    fixed = _single_best(learning, time_limit) if codec.task == "select" else majority

    def right(answers: np.ndarray | int) -> np.ndarray:
        return (truth[rows, answers] > 0).astype(float)

    verdicts = {
        "truth": names[truth.argmax(axis=1)],
        "predicted": names[likeliest],
        **{f"chance {name}": chances for name, chances in zip(names, outputs.classes.T, strict=True)},
        "accuracy": right(likeliest),
        "uncalibrated_accuracy": right(raw.classes.argmax(axis=1)),
        "majority": names[[majority] * len(rows)],
        "majority_accuracy": right(majority),
        "sbs": names[[fixed] * len(rows)],
        "sbs_accuracy": right(fixed),
    }
    if codec.unit == "error":
        return verdicts
    if codec.task == "hardness":
        return verdicts | _duration_errors(codec, test, outputs, usual)
    # A model that counts for nothing is not run, and so takes no time.
    timed = codec.unit == "seconds" and not calibration.is_baseline
    charges = seconds if seconds is not None and timed else np.zeros(len(rows))
    return verdicts | _costs(calibration, planner, test, outputs, fixed, charges, time_limit)


def _single_best(table: Performance, limit: float | None) -> int:
    costs = table.costs.mean(axis=0)
    return int(np.lexsort([costs, _alone_at(table, limit).mean(axis=0) if limit else costs])[0])


def _alone_at(table: Performance, limit: float) -> np.ndarray:
    """(instances, solvers): the excess of each solver by itself."""
    singles = Plans.lasting(np.eye(len(table.solvers)))
    return np.array([replay_excess(runs, singles, np.array([limit]))[0] for runs in table.runs])


def _costs(
    calibration: Calibration,
    planner: Planner,
    test: Performance,
    outputs: Outputs,
    sbs: int,
    charges: np.ndarray,
    limit: float | None,
) -> Verdicts:
    """PAR10, or with a limit, the excess by then."""
    solvers, usual = test.solvers, calibration.baseline(test.sizes)
    equal = (Phase(dict.fromkeys(solvers, 1 / len(solvers))),)
    decisions, costs = [], []
    for row, (entry, charge) in enumerate(zip(test.entries, charges, strict=True)):
        asked = limit or (test.limits[row] if _by_excess(test, row) else None)
        ours = decide(planner, calibration.evidence(entry.kind, entry.size, outputs[[row]]), asked)
        fixed = decide(planner, Evidence(entry.kind, entry.size, usual.values[row], None), asked)
        tried = (ours.plan, charge), (alone(ours.solver), charge), (fixed.plan, 0.0), (equal, 0.0)
        costs.append([_replayed(test, row, plan, seconds, limit) for plan, seconds in tried])
        decisions.append(ours)
    name, singles = ("excess", _alone_at(test, limit)) if limit else ("par10", test.costs)
    expected = np.array([decision.scores for decision in decisions]) if limit else outputs.values
    return {
        **{f"expected {solver}": column for solver, column in zip(solvers, expected.T, strict=True)},
        "pick": np.array([decision.solver for decision in decisions]),
        "plan": np.array([describe(decision.plan) for decision in decisions]),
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


def _duration_errors(codec: Codec, test: Performance, outputs: Outputs, usual: Outputs) -> Verdicts:
    return {
        **{f"{codec.unit} {solver}": column for solver, column in zip(test.solvers, outputs.values.T, strict=True)},
        "mse": log_errors(codec, test, outputs.values).mean(axis=1),
        "baseline_mse": log_errors(codec, test, usual.values).mean(axis=1),
    }


def _cost_errors(test: Performance, outputs: Outputs, usual: Outputs) -> Verdicts:
    optimum, cost = test.costs[:, 0], outputs.values[:, 0]
    verdicts = {"optimum": optimum, "cost": cost, "mse": np.square(cost - optimum)}
    verdicts |= {"baseline_mse": np.square(usual.values[:, 0] - optimum), "error": np.abs(cost / optimum - 1)}
    if outputs.intervals is None:
        return verdicts
    low, high = outputs.intervals.T
    covered = np.vectorize(reaches)(low, optimum) & np.vectorize(reaches)(optimum, high)
    return verdicts | {"low": low, "high": high, "coverage": covered.astype(float)}


def means(verdicts: Verdicts) -> dict[str, float]:
    """Of the scores that apply."""
    return {score: float(verdicts[score].mean()) for score in _SCORES if score in verdicts}
