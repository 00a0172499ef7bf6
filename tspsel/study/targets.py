"""From solver results to what a model learns, and from what it predicts back to costs."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tspsel.models import Outputs
from tspsel.models.trend import fit_trend, trend_at
from tspsel.study.performance import HARDNESS_LABELS, LEAST_COST, Performance
from tspsel.workspace.shelf import Card

_LEAST_FINISHING = 0.01


@dataclass(frozen=True)
class Codec:
    """All of it comes from training instances. A model's card holds the same fields."""

    task: str
    unit: str
    solvers: list[str]
    cost_by_winner: list[list[float]]
    penalties: list[list[float]]
    hard_above: float | None

    @classmethod
    def fit(cls, table: Performance, task: str, hard_above: float | None = None) -> Self:
        timed_hardness = task == "hardness" and table.unit != "error"
        hard_above = (hard_above or _middle(table.costs.min(axis=1))) if timed_hardness else None
        return cls(task, table.unit, table.solvers, _cost_by_winner(table).tolist(), _penalties(table), hard_above)

    @classmethod
    def of(cls, card: Card) -> Self:
        return cls(*(getattr(card, field.name) for field in fields(cls)))

    @property
    def classes(self) -> list[str]:
        return {"select": self.solvers, "hardness": HARDNESS_LABELS, "cost": []}[self.task]

    def truth(self, table: Performance) -> np.ndarray:
        """(instances, classes). An instance is as hard as it is for its best solver, and hard if none ever finished."""
        if self.hard_above is None:
            return table.winners[:, : len(self.classes)]
        hard = (table.costs.min(axis=1) > self.hard_above) | (table.cut_off == 1).all(axis=1)
        return np.eye(2)[hard.astype(int)]

    def targets(self, table: Performance, censors: bool) -> Outputs:
        if self.unit == "error":
            return Outputs(self.truth(table), table.costs[:, :0])
        if censors and self.penalties:
            return Outputs(self.truth(table), np.maximum(table.spent, LEAST_COST[self.unit]), table.cut_off)
        return Outputs(self.truth(table), np.maximum(table.costs, LEAST_COST[self.unit]))

    def estimates(self, outputs: Outputs, sizes: ArrayLike) -> np.ndarray:
        """What a model's values come to: expected costs in selection, durations in hardness, or else the optimum."""
        return self.expected_costs(outputs, sizes) if self.task == "select" else durations(outputs)

    def measured(self, table: Performance) -> np.ndarray:
        """What `estimates` aim at. A duration is only a lower bound where every run was cut off."""
        if self.task != "hardness":
            return np.maximum(table.costs, LEAST_COST[self.unit])
        return np.maximum(table.spent, LEAST_COST[self.unit]) / np.where(table.cut_off < 1, 1 - table.cut_off, 1)

    def expected_costs(self, outputs: Outputs, sizes: ArrayLike) -> np.ndarray:
        """(instances, solvers). A model that only says who wins is given each solver's mean cost when that one wins."""
        if not outputs.values.size:
            return outputs.classes @ np.array(self.cost_by_winner)
        if outputs.cut_off is None:
            return outputs.values
        return outputs.values + outputs.cut_off * trend_at(np.array(self.penalties), sizes)


def durations(outputs: Outputs) -> np.ndarray:
    """What reaching the optimum takes with no limit: what a run spends, times the runs needed for one to finish."""
    return outputs.values / (1 if outputs.cut_off is None else np.maximum(1 - outputs.cut_off, _LEAST_FINISHING))


def log_errors(codec: Codec, table: Performance, guesses: np.ndarray) -> np.ndarray:
    """Squared errors of durations, in powers of ten. Where every run was cut off, only a guess too low is an error."""
    gaps = np.log10(guesses / codec.measured(table))
    return np.square(np.where(table.cut_off < 1, gaps, np.minimum(gaps, 0)))


def _middle(costs: np.ndarray) -> float:
    """The median, or where most tie for the greatest cost, the one below that."""
    lower = costs[costs < costs.max()]
    return float(min(np.median(costs), lower.max()) if lower.size else costs.max())


def _cost_by_winner(table: Performance) -> np.ndarray:
    """(winners, solvers). A solver that never won is taken to change nothing by winning."""
    wins = table.winners.sum(axis=0)[:, None]
    means = table.winners.T @ table.costs / np.maximum(wins, 1e-12)
    return 1 - np.eye(len(wins)) if table.unit == "error" else np.where(wins > 0, means, table.costs.mean(axis=0))


def _penalties(table: Performance) -> list[list[float]]:
    """What being cut off adds to a run's cost, as a power law in the size for each solver. Empty if none was."""
    added = table.costs - table.spent
    if not (cut := added > 0).any():
        return []

    def law(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return fit_trend(table.sizes[rows], (added[rows, columns] / table.cut_off[rows, columns])[:, None])

    own = (cut & (np.arange(cut.shape[1]) == column) for column in range(cut.shape[1]))
    return np.hstack([law(*np.nonzero(cells if cells.any() else cut)) for cells in own]).tolist()
