"""How far the winners in a table of runs are the luck of the seeds."""

from dataclasses import dataclass

import numpy as np

from tspsel.study.performance import Performance

_MOST_RUNS = 25
_LEAST_REAL_SHARE = 0.75
"""More runs are advised if less than this share of the oracle's gain holds on other seeds."""


@dataclass(frozen=True)
class LabelNoise:
    """On the instances that have at least two runs of every solver."""

    instances: int
    winner_agreement: float
    """How often two different seeds name the same winner."""
    sbs_par10: float
    vbs_par10: float
    cross_seed_vbs_par10: float
    """The cost of an oracle that chooses on all seeds but one, and is scored on that one."""
    advice: str
    """`time`, `runs` or `instances`: what more of would help a model most."""


def label_noise(table: Performance) -> LabelNoise | None:
    """None where no instance has been run twice."""
    repeated = [row for row, runs in enumerate(table.runs) if min(map(len, runs)) > 1]
    if not repeated:
        return None
    by_seed = [_costs_by_seed(table, row) for row in repeated]
    agreement, cross_seed = np.mean([_between_seeds(costs) for costs in by_seed], axis=0).tolist()
    means = np.array([costs.mean(axis=0) for costs in by_seed])
    sbs, vbs = float(means.mean(axis=0).min()), float(means.min(axis=1).mean())
    if (table.cut_off[repeated] == 1).all(axis=1).mean() > 0.5:
        advice = "time"
    else:
        advice = "runs" if sbs > vbs and sbs - cross_seed < _LEAST_REAL_SHARE * (sbs - vbs) else "instances"
    return LabelNoise(len(repeated), agreement, sbs, vbs, cross_seed, advice)


def _costs_by_seed(table: Performance, row: int) -> np.ndarray:
    """(seeds, solvers)"""
    seeds = min(_MOST_RUNS, *map(len, table.runs[row]))
    return np.array([[run.cost for run in own[:seeds]] for own in table.runs[row]]).T


def _between_seeds(costs: np.ndarray) -> tuple[float, float]:
    """The share of pairs of seeds that have a winner in common, and the cost of choosing on the other seeds."""
    wins = costs == costs.min(axis=1, keepdims=True)
    others = ~np.eye(len(costs), dtype=bool)
    chosen = (others @ costs).argmin(axis=1)
    return (wins @ wins.T)[others].mean(), costs[np.arange(len(costs)), chosen].mean()
