"""From a model's outputs to picks, and from picks to scores."""

from dataclasses import dataclass

import numpy as np

from tspsel.models import Outputs
from tspsel.study.performance import LEAST_COST, Performance


def targets_of(table: Performance) -> Outputs:
    values = table.costs[:, :0] if table.unit == "error" else np.maximum(table.costs, LEAST_COST[table.unit])
    return Outputs(table.winners, values)


def expected_costs(outputs: Outputs, cost_by_winner: np.ndarray) -> np.ndarray:
    """(instances, solvers). A model that only says who wins is given each solver's mean cost when that one wins."""
    return outputs.values if outputs.values.size else outputs.classes @ cost_by_winner


def cost_by_winner(table: Performance) -> np.ndarray:
    """(winners, solvers). A solver that never won is taken to change nothing by winning."""
    wins = table.winners.sum(axis=0)[:, None]
    means = table.winners.T @ table.costs / np.maximum(wins, 1e-12)
    return 1 - np.eye(len(wins)) if table.unit == "error" else np.where(wins > 0, means, table.costs.mean(axis=0))


@dataclass(frozen=True)
class HeldOut:
    """Costs are means in the table's unit. The single best solver is chosen on the training instances."""

    instances: int
    accuracy: float
    sbs: str
    sbs_accuracy: float
    pick_cost: float
    sbs_cost: float
    vbs_cost: float
    standard_error: float
    """Of the difference between `pick_cost` and `sbs_cost`."""

    @property
    def beats_baseline(self) -> bool:
        return self.pick_cost < self.sbs_cost

    @property
    def gap_closed(self) -> float | None:
        gap = self.sbs_cost - self.vbs_cost
        return (self.sbs_cost - self.pick_cost) / gap if gap > 0 else None


def score_held_out(training: Performance, test: Performance, outputs: Outputs) -> HeldOut:
    rows, best = np.arange(len(test.entries)), int(training.costs.mean(axis=0).argmin())
    picked = test.costs[rows, expected_costs(outputs, cost_by_winner(training)).argmin(axis=1)]
    won, gains = test.winners > 0, test.costs[:, best] - picked
    return HeldOut(
        instances=len(rows),
        accuracy=float(won[rows, outputs.classes.argmax(axis=1)].mean()),
        sbs=test.solvers[best],
        sbs_accuracy=float(won[:, best].mean()),
        pick_cost=float(picked.mean()),
        sbs_cost=float(test.costs[:, best].mean()),
        vbs_cost=float(test.costs.min(axis=1).mean()),
        standard_error=float(gains.std(ddof=1) / len(rows) ** 0.5 if len(rows) > 1 else abs(gains[0])),
    )
