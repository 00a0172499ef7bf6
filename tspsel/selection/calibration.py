"""Mixes a model's answers with the training set's own rates and means. `evaluation.calibrating` finds the weights."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tspsel.models import Outputs
from tspsel.models.trend import trend_at
from tspsel.portfolio.weighted_runs import Neighbours
from tspsel.selection.baselines import beats_baseline
from tspsel.selection.deciding import Evidence
from tspsel.selection.model_files import ModelCard
from tspsel.selection.targets import TargetEncoder
from tspsel.selection.tasks import task_named

_SHARPNESS = 8
"""A power this high assigns an instance almost wholly to one solver, and unlike a maximum it has no jumps."""


@dataclass(frozen=True)
class Calibration:
    """A baseline, and the weights of the model beside it, from 0 to 1. A model's card stores these fields."""

    rates: list[float]
    """Each class's share of the training instances."""
    trend: list[list[float]]
    """The baseline's values, as power laws in the size."""
    class_weight: float
    value_weights: list[float]
    cost_factors: list[list[float]] | None = None
    """For each favoured solver, what every solver cost in validation, as a multiple of the baseline's cost."""
    own_picks: bool = True
    """Whether the model may pick a solver other than the single best."""
    own_plans: bool = True
    """Whether plans use the model's probabilities."""
    sharpness: float = 1.0
    """A forest's neighbours may be more mixed than the outcome is uncertain. Plans then favour the likelier winners."""

    @classmethod
    def of(cls, card: ModelCard) -> "Calibration":
        return cls(**card.calibration) if card.calibration else _of_older_card(card).with_fallbacks(card.held_out)

    def weighted(self, classes: float, values: float) -> Self:
        return replace(self, class_weight=classes, value_weights=[values] * len(self.value_weights))

    def with_fallbacks(self, held_out: Mapping[str, float]) -> Self:
        """Replaces each answer that did no better than its baseline on held-out instances by the baseline's answer."""
        if "par10" in held_out:
            picks, plans = beats_baseline(held_out, "pick_par10"), beats_baseline(held_out, "par10")
            kept = self if picks or plans else self.weighted(0.0, 0.0)
            return replace(kept, own_picks=self.own_picks and picks, own_plans=plans)
        if not beats_baseline(held_out):  # A hardness model also loses its times, which could contradict the class.
            return self.weighted(0.0, 0.0)
        if "mse" in held_out and not beats_baseline(held_out, "mse"):
            return self.weighted(self.class_weight, 0.0)
        return self

    @property
    def is_baseline(self) -> bool:
        return not (self.class_weight or any(self.value_weights))

    def baseline(self, sizes: ArrayLike) -> Outputs:
        """The answers that need no model."""
        return Outputs(np.tile(self.rates, (np.size(sizes), 1)), trend_at(np.array(self.trend), sizes))

    def apply(self, encoder: TargetEncoder, outputs: Outputs | None, sizes: ArrayLike) -> Outputs:
        """The final probabilities and estimates. Without a model's outputs, they are the baseline's."""
        baseline = self.baseline(sizes)
        outputs = outputs or baseline
        classes = baseline.classes + self.class_weight * (outputs.classes - baseline.classes)
        if not self.value_weights:
            return replace(outputs, classes=classes, values=encoder.values_from_classes(classes))
        values, intervals = self._values(encoder, outputs, baseline.values, sizes), outputs.intervals
        if self.is_baseline:
            intervals = outputs.bounds
            values = values if intervals is None else np.clip(values, intervals[:, :1], intervals[:, 1:])
        return replace(outputs, classes=classes, values=values, cut_off=None, intervals=intervals)

    def _values(self, encoder: TargetEncoder, outputs: Outputs, baseline: np.ndarray, sizes: ArrayLike) -> np.ndarray:
        """The baseline is first corrected by the likely winner, and then by the model's own estimates.

        Far fewer instances are needed to learn who wins than to learn a mean that rare timeouts decide.
        """
        values, estimates, weights = baseline, encoder.estimates(outputs, sizes), np.array(self.value_weights)
        if self.cost_factors and self.class_weight:
            values = baseline * (self.favoured_solvers(outputs.classes) @ np.array(self.cost_factors))
        if estimates.size:
            values = estimates**weights * values ** (1 - weights)
        if self.own_picks:
            return values
        return np.where((values.argmin(axis=1) == baseline.argmin(axis=1))[:, None], values, baseline)

    def favoured_solvers(self, probabilities: np.ndarray) -> np.ndarray:
        """(instances, solvers): nearly 1 for the solver whose probability is furthest above its usual rate."""
        powers = (probabilities / (np.array(self.rates) + 0.01)) ** _SHARPNESS
        return powers / powers.sum(axis=1, keepdims=True)

    def evidence(self, kind: str, size: int, outputs: Outputs) -> Evidence:
        """`outputs` is what `apply` gave for one instance."""
        if not (self.class_weight and self.own_plans):
            return Evidence(kind, size, outputs.values[0], None)
        out_of_distribution = outputs.strange is not None and bool(outputs.strange[0])
        rows, similarities = outputs.neighbours, outputs.similarities
        neighbours = (
            None if rows is None or similarities is None else Neighbours(rows[0], similarities[0], self.sharpness)
        )
        return Evidence(kind, size, outputs.values[0], outputs.classes[0], out_of_distribution, neighbours)


def _of_older_card(card: ModelCard) -> Calibration:
    """Formats 1 and 2 hold no baseline, so it is pieced together from their held-out scores and mean costs."""
    task, by_winner = task_named(card.task), np.array(card.cost_by_winner)
    rates = np.zeros(len(classes)) if (classes := task.stored_encoder(card).classes) else np.empty(0)
    if classes:
        best, share = classes.index(card.held_out["sbs"]), np.clip(card.held_out["sbs_accuracy"], 0.51, 0.95)
        rates[:] = (1 - share) / (len(classes) - 1)
        rates[best] = share
    if card.unit == "error":
        return Calibration(rates.tolist(), [[], []], 1.0, [])
    means = by_winner.mean(axis=0)
    if task.chooses_solvers:
        means = rates @ by_winner if (rates @ by_winner).argmin() == best else by_winner[best]
    intercepts, ones = np.log(np.maximum(means, 1e-9) / np.sqrt(card.smallest * card.largest)), [1.0] * len(means)
    return Calibration(rates.tolist(), [intercepts.tolist(), ones], 1.0, ones)
