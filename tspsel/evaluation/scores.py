"""Scores a model on each test instance, beside the rules that need no model."""

from dataclasses import dataclass
from functools import cached_property, singledispatch
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tspsel.models import Outputs
from tspsel.portfolio.objectives import Objective
from tspsel.portfolio.planner import Planner
from tspsel.problems import reaches
from tspsel.running.plans import Phase, alone, describe
from tspsel.scenario import Scenario
from tspsel.selection.calibration import Calibration
from tspsel.selection.deciding import Evidence, decide
from tspsel.selection.targets import Durations, Optima, SolverCosts, TargetEncoder

InstanceScores: TypeAlias = pd.DataFrame
"""A row for each test instance."""
SCORES = (
    *("accuracy", "uncalibrated_accuracy", "majority_accuracy", "sbs_accuracy"),
    *("mse", "baseline_mse", "error", "coverage"),
    *("par10", "pick_par10", "fixed_par10", "sbs_par10", "split_par10", "vbs_par10"),
    *("excess", "pick_excess", "fixed_excess", "sbs_excess", "split_excess", "vbs_excess"),
)
"""The columns whose means are reported."""


@dataclass(frozen=True)
class Predictions:
    """A fitted model's raw outputs on test instances, and all that is needed to score them."""

    encoder: TargetEncoder
    calibration: Calibration
    planner: Planner
    objective: Objective
    training: Scenario
    """The baselines are chosen on these instances."""
    scenario: Scenario
    raw: Outputs
    seconds: np.ndarray
    """The time that each prediction took, which is charged to the model."""

    @cached_property
    def outputs(self) -> Outputs:
        return self.calibration.apply(self.encoder, self.raw, self.scenario.sizes)

    @cached_property
    def baseline(self) -> Outputs:
        return self.calibration.baseline(self.scenario.sizes)

    def scores(self) -> InstanceScores:
        return pd.DataFrame(_columns(self.encoder, self))


@singledispatch
def _columns(encoder: TargetEncoder, test: Predictions) -> dict[str, Any]:
    return _class_scores(test)


@_columns.register
def _(encoder: Durations, test: Predictions) -> dict[str, Any]:
    return _class_scores(test) | {
        **_named(encoder.unit, encoder.solvers, test.outputs.values),
        "mse": encoder.losses(test.scenario, test.outputs.values).mean(axis=1),
        "baseline_mse": encoder.losses(test.scenario, test.baseline.values).mean(axis=1),
    }


@_columns.register
def _(encoder: SolverCosts, test: Predictions) -> dict[str, Any]:
    scenario, solvers, objective, metric = test.scenario, encoder.solvers, test.objective, test.objective.metric
    sbs = int(np.lexsort([test.training.costs.mean(axis=0), objective.solver_costs(test.training).mean(axis=0)])[0])
    # A model whose weights are all 0 is not run, and so it takes no time.
    delays = test.seconds if scenario.runs.are_timed and not test.calibration.is_baseline else np.zeros(len(scenario))
    equal_split, decisions, costs = (Phase(dict.fromkeys(solvers, 1 / len(solvers))),), [], []
    for row, (kind, size, delay) in enumerate(zip(scenario.kinds, scenario.sizes.tolist(), delays, strict=True)):
        limit = objective.limit_on(scenario, row)
        ours = decide(test.planner, test.calibration.evidence(kind, size, test.outputs[[row]]), limit)
        fixed = decide(test.planner, Evidence(kind, size, test.baseline.values[row], None), limit)
        tried = (ours.plan, delay), (alone(ours.solver), delay), (fixed.plan, 0.0), (equal_split, 0.0)
        costs.append([objective.plan_cost(scenario, row, plan, seconds) for plan, seconds in tried])
        decisions.append(ours)
    singles = objective.solver_costs(scenario)
    expected = np.array([decision.scores for decision in decisions]) if metric == "excess" else test.outputs.values
    return _class_scores(test, sbs) | {
        **_named("expected", solvers, expected),
        "pick": [decision.solver for decision in decisions],
        "plan": [describe(decision.plan) for decision in decisions],
        **dict(zip((metric, f"pick_{metric}", f"fixed_{metric}", f"split_{metric}"), np.transpose(costs), strict=True)),
        f"sbs_{metric}": singles[:, sbs],
        f"vbs_{metric}": singles.min(axis=1),
    }


@_columns.register
def _(encoder: Optima, test: Predictions) -> dict[str, Any]:
    optimum, cost = encoder.measured(test.scenario)[:, 0], test.outputs.values[:, 0]
    columns = {"optimum": optimum, "cost": cost, "mse": np.square(cost - optimum)}
    columns |= {"baseline_mse": np.square(test.baseline.values[:, 0] - optimum), "error": np.abs(cost / optimum - 1)}
    if test.outputs.intervals is None:
        return columns
    low, high = test.outputs.intervals.T
    covered = np.vectorize(reaches)(low, optimum) & np.vectorize(reaches)(optimum, high)
    return columns | {"low": low, "high": high, "coverage": covered.astype(float)}


def _class_scores(test: Predictions, sbs: int | None = None) -> dict[str, Any]:
    """Without runs to choose a single best solver by, the commonest class stands in for it."""
    truth, names = test.encoder.truth(test.scenario), np.array(test.encoder.classes)
    majority, likeliest = int(np.argmax(test.calibration.rates)), test.outputs.classes.argmax(axis=1)
    sbs = majority if sbs is None else sbs

    def right(answers: np.ndarray | int) -> np.ndarray:
        return (truth[np.arange(len(truth)), answers] > 0).astype(float)

    return {
        "truth": names[truth.argmax(axis=1)],
        "predicted": names[likeliest],
        **_named("chance", test.encoder.classes, test.outputs.classes),
        "accuracy": right(likeliest),
        "uncalibrated_accuracy": right(test.raw.classes.argmax(axis=1)),
        "majority": str(names[majority]),
        "majority_accuracy": right(majority),
        "sbs": str(names[sbs]),
        "sbs_accuracy": right(sbs),
    }


def _named(prefix: str, names: list[str], columns: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{prefix} {name}": column for name, column in zip(names, columns.T, strict=True)}
