"""Measures how much a scenario's winners depend on the solvers' random seeds."""

from typing import Any

import numpy as np

from tspsel.scenario import Scenario
from tspsel.selection.tasks import Task

_MOST_RUNS = 25
_LEAST_REAL_SHARE = 0.75
"""More runs are advised if less than this share of the oracle's gain holds on other seeds."""


def noise_record(scenario: Scenario, task: Task) -> dict[str, Any]:
    """The key `label_noise`, which only selection from runs has."""
    return {"label_noise": label_noise(scenario)} if task.chooses_solvers and scenario.runs.unit else {}


def label_noise(scenario: Scenario) -> dict[str, Any] | None:
    """It uses the instances that have two runs or more of every solver, and is None if there are none."""
    runs, seeds = scenario.runs, np.minimum(scenario.runs.counts.min(axis=1), _MOST_RUNS)
    if not (repeated := np.flatnonzero(seeds > 1)).size:
        return None
    by_seed = [runs.costs[np.array(runs.positions(row, seeds[row]))].T for row in repeated.tolist()]
    agreement, cross_seed = np.mean([_between_seeds(costs) for costs in by_seed], axis=0).tolist()
    means = np.array([costs.mean(axis=0) for costs in by_seed])
    sbs, vbs = float(means.mean(axis=0).min()), float(means.min(axis=1).mean())
    if (scenario.censored[repeated] == 1).all(axis=1).mean() > 0.5:
        advice = "time"
    else:
        advice = "runs" if sbs > vbs and sbs - cross_seed < _LEAST_REAL_SHARE * (sbs - vbs) else "instances"
    return {
        "instances": len(repeated),
        "winner_agreement": agreement,
        "sbs_par10": sbs,
        "vbs_par10": vbs,
        "cross_seed_vbs_par10": cross_seed,
        "advice": advice,
    }


def _between_seeds(costs: np.ndarray) -> tuple[float, float]:
    """Takes (seeds, solvers) costs. Returns the share of pairs of seeds that have a winner in common.

    It also returns the cost of an oracle that chooses on all seeds but one, and is scored on that one.
    """
    wins = costs == costs.min(axis=1, keepdims=True)
    others = ~np.eye(len(costs), dtype=bool)
    chosen = (others @ costs).argmin(axis=1)
    return (wins @ wins.T)[others].mean(), costs[np.arange(len(costs)), chosen].mean()
