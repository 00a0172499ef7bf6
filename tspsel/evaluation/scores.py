"""Scores a model on each test instance, beside the rules that need no model."""

import time
from dataclasses import dataclass, replace
from functools import cached_property, singledispatch
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tspsel.models import Arrays, Model, Outputs
from tspsel.portfolio.objectives import Objective
from tspsel.portfolio.planner import Planner
from tspsel.problems import reaches
from tspsel.running.plans import Phase, alone, describe
from tspsel.scenario import Scenario
from tspsel.selection.calibration import Calibration
from tspsel.selection.deciding import Evidence, decide
from tspsel.selection.targets import Durations, Optima, SolverCosts, TargetEncoder
from tspsel.workspace.inputs import Examples

InstanceScores: TypeAlias = pd.DataFrame
"""A row for each test instance, or one for each training seed. The index is the instance's digest."""
SCORES = (
    *("accuracy", "uncalibrated_accuracy", "majority_accuracy", "sbs_accuracy"),
    *("mse", "baseline_mse", "error", "coverage"),
    *("par10", "pick_par10", "fixed_par10", "sbs_par10", "split_par10", "vbs_par10"),
    *("excess", "pick_excess", "fixed_excess", "sbs_excess", "split_excess", "vbs_excess"),
)
"""The columns whose means are reported."""
BASELINE_COLUMNS = (
    *("sbs", "majority", "majority_accuracy", "sbs_accuracy", "baseline_mse"),
    *(f"{who}_{cost}" for who in ("fixed", "sbs") for cost in ("par10", "excess")),
)


def timed_predictions(model: Model, weights: Arrays, examples: Examples) -> tuple[Outputs, np.ndarray]:
    """Also returns the CPU time for each example, with that of building its input."""
    encoding_seconds = examples.seconds
    model.predict(weights, examples[:1])  # Imports and compilation are not timed.
    began = time.process_time()
    raw = model.predict(weights, examples)
    return raw, (time.process_time() - began) / len(examples) + encoding_seconds


@dataclass(frozen=True)
class Predictions:
    """A fitted model's raw outputs on test instances, and all that is needed to score them."""

    model: Model
    encoder: TargetEncoder
    calibration: Calibration
    planner: Planner
    objective: Objective
    training: Scenario | None
    """The single best solver is chosen on these instances, or for a stored model, by its baseline."""
    scenario: Scenario
    """It may lack some of the solvers of a stored model."""
    raw: Outputs
    seconds: np.ndarray
    """The time that each prediction took, which is charged to the model."""
    slowness: float = 1.0
    """How many times as long the scenario's machine takes as the one that the model learned from."""
    class_scorer: TargetEncoder | None = None
    """If it is given, only the classes are scored, and it says which are right."""

    @cached_property
    def visible(self) -> Scenario:
        return self.scenario.as_seen_by(self.model)

    @cached_property
    def outputs(self) -> Outputs:
        return self.calibration.apply(self.encoder, self.raw, self.visible.sizes)

    @cached_property
    def baseline(self) -> Outputs:
        return self.calibration.baseline(self.visible.sizes)

    @cached_property
    def scorer(self) -> TargetEncoder:
        return self.class_scorer or replace(self.encoder, solvers=self.encoder.solvers and self.scenario.solvers)

    def classes_of(self, outputs: Outputs) -> np.ndarray:
        """The probabilities of the classes that the scenario has."""
        if self.scorer.classes == self.encoder.classes:
            return outputs.classes
        kept = outputs.classes[:, list(map(self.encoder.classes.index, self.scorer.classes))] + 1e-12
        return kept / kept.sum(axis=1, keepdims=True)

    def for_scenario(self, values: np.ndarray) -> np.ndarray:
        """The columns of the scenario's solvers, from an array with a column for each solver of the model."""
        return values[:, list(map(self.encoder.solvers.index, self.scenario.solvers))]

    def scores(self) -> InstanceScores:
        scenario = self.scenario
        sizes = pd.array(np.where(scenario.has_content, scenario.sizes, np.nan), "Int64")
        instances = {"instance": scenario.names, "set": [sets[0] for sets in scenario.sets], "size": sizes}
        columns = _class_scores(self) if self.class_scorer else _columns(self.scorer, self)
        return pd.DataFrame(instances | columns | {"prediction_seconds": self.seconds}, scenario.digests)


@singledispatch
def _columns(encoder: TargetEncoder, test: Predictions) -> dict[str, Any]:
    return _class_scores(test)


@_columns.register
def _(encoder: Durations, test: Predictions) -> dict[str, Any]:
    values, baseline = (test.slowness * test.for_scenario(each.values) for each in (test.outputs, test.baseline))
    return _class_scores(test) | {
        **_named(encoder.unit, encoder.solvers, values),
        "mse": encoder.losses(test.scenario, values).mean(axis=1),
        "baseline_mse": encoder.losses(test.scenario, baseline).mean(axis=1),
    }


@_columns.register
def _(encoder: SolverCosts, test: Predictions) -> dict[str, Any]:
    scenario, solvers, objective, metric = test.scenario, encoder.solvers, test.objective, test.objective.metric
    # A model whose weights are all 0 is not run, and so it takes no time and needs no features.
    is_run = scenario.runs.are_timed and not test.calibration.is_baseline
    feature_seconds, presolved = (each * (is_run and test.model.takes_features) for each in scenario.feature_costs)
    usable, equal_split = np.isin(test.encoder.solvers, solvers), (Phase(dict.fromkeys(solvers, 1 / len(solvers))),)
    decisions, usual_picks, costs = [], [], []
    for row, (kind, size) in enumerate(zip(test.visible.kinds, test.visible.sizes.tolist(), strict=True)):
        evidence = test.calibration.evidence(kind, size, test.outputs[[row]])
        ours, fixed = (
            decide(test.planner, each, objective.limit_on(scenario, row), usable, test.slowness)
            for each in (evidence, Evidence(kind, size, test.baseline.values[row], None))
        )
        delays = test.seconds[row] * is_run, feature_seconds[row]
        own = [objective.plan_cost(scenario, row, plan, *delays) for plan in (ours.plan, alone(ours.solver))]
        if presolved[row] and metric == "par10" and feature_seconds[row] <= (scenario.limits[row] or np.inf):
            own = [sum(delays)] * 2
        costs.append([*own, *(objective.plan_cost(scenario, row, plan, 0.0) for plan in (fixed.plan, equal_split))])
        decisions.append(ours)
        usual_picks.append(solvers.index(fixed.solver))
    singles, sbs = objective.solver_costs(scenario), int(np.bincount(usual_picks).argmax())
    if training := test.training:
        sbs = int(np.lexsort([training.costs.mean(axis=0), objective.solver_costs(training).mean(axis=0)])[0])
    expected = (
        [decision.scores for decision in decisions] if metric == "excess" else test.slowness * test.outputs.values
    )
    return (
        _class_scores(test, sbs)
        | {
            **_named("expected", solvers, test.for_scenario(np.array(expected))),
            "pick": [decision.solver for decision in decisions],
            "plan": [describe(decision.plan) for decision in decisions],
            **dict(
                zip((metric, f"pick_{metric}", f"fixed_{metric}", f"split_{metric}"), np.transpose(costs), strict=True)
            ),
            f"sbs_{metric}": singles[:, sbs],
            f"vbs_{metric}": singles.min(axis=1),
        }
        | ({"feature_seconds": feature_seconds} if test.model.takes_features else {})
    )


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
    truth, names = test.scorer.truth(test.scenario), np.array(test.scorer.classes)
    probabilities, majority = test.classes_of(test.outputs), int(test.classes_of(test.baseline)[0].argmax())
    likeliest, sbs = probabilities.argmax(axis=1), majority if sbs is None else sbs

    def right(answers: np.ndarray | int) -> np.ndarray:
        return (truth[np.arange(len(truth)), answers] > 0).astype(float)

    return {
        "truth": names[truth.argmax(axis=1)],
        "predicted": names[likeliest],
        **_named("chance", test.scorer.classes, probabilities),
        "accuracy": right(likeliest),
        "uncalibrated_accuracy": right(test.classes_of(test.raw).argmax(axis=1)),
        "majority": str(names[majority]),
        "majority_accuracy": right(majority),
        "sbs": str(names[sbs]),
        "sbs_accuracy": right(sbs),
    }


def _named(prefix: str, names: list[str], columns: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{prefix} {name}": column for name, column in zip(names, columns.T, strict=True)}
