"""Keeps a model's answers at the training set's own rates and means, except as far as validation supports them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tspsel.models import Outputs
from tspsel.models.trend import fit_trend, trend_at
from tspsel.study.deciding import Evidence
from tspsel.study.folds import family_numbers
from tspsel.study.performance import Performance
from tspsel.study.significance import beats_baseline
from tspsel.study.targets import Codec, log_errors
from tspsel.workspace.shelf import Card

_WEIGHTS = np.linspace(0, 1, 21)
_SHARPNESS = 8
"""The power that puts an instance almost wholly in one group."""
_TAIL = 0.2
"""The share of a solver's costs, from the top, that is evened out."""
_CLEAR = 2.0
"""A gain over the baseline counts only if it is this many standard errors."""


@dataclass(frozen=True)
class Calibration:
    """A baseline, and how much the model counts beside it: from 0, for not at all, to 1. A model's card holds it."""

    rates: list[float]
    """Each class's share of the training instances."""
    trend: list[list[float]]
    """The baseline's values, as power laws in the size."""
    class_weight: float
    value_weights: list[float]
    cost_factors: list[list[float]] | None = None
    """For each group of `_groups`, what each solver cost in validation, as a multiple of the baseline's cost."""
    own_picks: bool = True
    """Whether the model may pick another solver than the single best."""
    own_plans: bool = True
    """Whether plans use the model's probabilities."""

    @classmethod
    def trusting(cls, codec: Codec, table: Performance) -> Self:
        """It leaves the model's answers as they are."""
        trend = _baseline_trend(codec, table)
        return cls(codec.truth(table).mean(axis=0).tolist(), trend.tolist(), 1.0, [1.0] * trend.shape[1])

    @classmethod
    def fit(cls, codec: Codec, table: Performance, rows: np.ndarray, predictions: Outputs | None) -> Self:
        """From a training set, and predictions for these rows of it that were made without them."""
        whole = cls.trusting(codec, table)
        if predictions is None:  # Without validation, a cost model is still a better guess than the size alone.
            return whole if codec.task == "cost" else whole._weighted(0.0, 0.0)
        held = table.subset(rows.tolist())
        families, truth = family_numbers(held.entries), codec.truth(held)

        def answers(calibration: Calibration) -> Outputs:
            return calibration.apply(codec, predictions, held.sizes)

        if codec.task == "cost":
            # The baseline knows nothing of an instance's scale, so a mix would be wrong at every other scale.
            usual_error, own_error = (
                np.square(answers(whole._weighted(end, end)).values - held.costs).sum() for end in (0.0, 1.0)
            )
            return whole if own_error <= usual_error else whole._weighted(0.0, 0.0)
        brier_scores = np.array(
            [np.square(answers(whole._weighted(weight, 0.0)).classes - truth).sum(axis=1) for weight in _WEIGHTS]
        )
        fitted = whole._weighted(_supported(brier_scores, families), 0.0)
        if codec.unit == "error":
            return fitted
        if codec.task == "select":
            fitted = replace(fitted, cost_factors=fitted._cost_factors(codec, held, predictions).tolist())
        mixes = (answers(fitted._weighted(fitted.class_weight, weight)) for weight in _WEIGHTS)
        losses = [_value_losses(codec, held, mix.values) for mix in mixes]
        fitted = replace(fitted, value_weights=[_supported(own, families) for own in np.transpose(losses, (2, 0, 1))])
        if codec.task == "hardness":
            return fitted
        picks = fitted.apply(codec, predictions, held.sizes).values.argmin(axis=1)
        return replace(fitted, own_picks=_picks_pay(table, held, picks))

    @classmethod
    def of(cls, card: Card) -> "Calibration":
        return cls(**card.calibration) if card.calibration else _of_older_card(card).without_losers(card.held_out)

    def _weighted(self, classes: float, values: float) -> Self:
        return replace(self, class_weight=classes, value_weights=[values] * len(self.value_weights))

    def without_losers(self, held_out: Mapping[str, float]) -> Self:
        """Each answer that did no better than its baseline on held-out instances becomes the baseline's."""
        if "par10" in held_out:
            picks, plans = beats_baseline(held_out, "pick_par10"), beats_baseline(held_out, "par10")
            kept = self if picks or plans else self._weighted(0.0, 0.0)
            return replace(kept, own_picks=self.own_picks and picks, own_plans=plans)
        if not beats_baseline(held_out):  # Times for hardness go with the class, which they could contradict.
            return self._weighted(0.0, 0.0)
        return (
            self if "mse" not in held_out or beats_baseline(held_out, "mse") else self._weighted(self.class_weight, 0.0)
        )

    @property
    def is_baseline(self) -> bool:
        return not (self.class_weight or any(self.value_weights))

    def baseline(self, sizes: ArrayLike) -> Outputs:
        """The answers that need no model."""
        return Outputs(np.tile(self.rates, (np.size(sizes), 1)), trend_at(np.array(self.trend), sizes))

    def apply(self, codec: Codec, outputs: Outputs | None, sizes: ArrayLike) -> Outputs:
        """The final probabilities, and values as `Codec.estimates` gives them. Without outputs, the baseline's."""
        usual = self.baseline(sizes)
        outputs = outputs or usual
        classes = usual.classes + self.class_weight * (outputs.classes - usual.classes)
        if codec.unit == "error":
            return replace(outputs, classes=classes, values=1 - classes if codec.task == "select" else usual.values)
        values, intervals = self._values(codec, outputs, usual.values, sizes), outputs.intervals
        if self.is_baseline:
            intervals = outputs.bounds
            values = values if intervals is None else np.clip(values, intervals[:, :1], intervals[:, 1:])
        return replace(outputs, classes=classes, values=values, cut_off=None, intervals=intervals)

    def _values(self, codec: Codec, outputs: Outputs, usual: np.ndarray, sizes: ArrayLike) -> np.ndarray:
        """Who wins is learned from far fewer instances than a mean that rare timeouts decide, so it comes first."""
        values, estimates, weights = usual, codec.estimates(outputs, sizes), np.array(self.value_weights)
        if self.cost_factors and self.class_weight:
            values = usual * (self._groups(outputs.classes) @ np.array(self.cost_factors))
        if estimates.size:
            values = estimates**weights * values ** (1 - weights)
        if self.own_picks:
            return values
        return np.where((values.argmin(axis=1) == usual.argmin(axis=1))[:, None], values, usual)

    def _groups(self, probabilities: np.ndarray) -> np.ndarray:
        """(instances, solvers). An instance belongs with the solver whose chance is furthest above its usual rate.

        A high power in place of the maximum keeps the costs from jumping at a border.
        """
        powers = (probabilities / (np.array(self.rates) + 0.01)) ** _SHARPNESS
        return powers / powers.sum(axis=1, keepdims=True)

    def _cost_factors(self, codec: Codec, held: Performance, predictions: Outputs) -> np.ndarray:
        """Each group also holds half an average instance. Together, the groups keep the training set's means.

        A plain total is inflated where one timeout falls into the wrong group, and one with pooled tails where a group
        has a few mildly slow runs. A group that really has timeouts is dear by both, so the lower one counts.
        """
        groups = self._groups(predictions.classes).T + 0.5 / len(held.entries)
        measured, usual = codec.measured(held), self.baseline(held.sizes).values
        totals = np.minimum(groups @ measured, groups @ _with_pooled_tails(measured, usual))
        return (totals / totals.sum(axis=0)) / (groups @ usual / (groups @ usual).sum(axis=0))

    def evidence(self, kind: str, size: int, outputs: Outputs) -> Evidence:
        """From what `apply` gave for one instance."""
        if not (self.class_weight and self.own_plans):
            return Evidence(kind, size, outputs.values[0], None)
        strange = outputs.strange is not None and bool(outputs.strange[0])
        return Evidence(kind, size, outputs.values[0], outputs.classes[0], strange)


def _baseline_trend(codec: Codec, table: Performance) -> np.ndarray:
    if codec.unit == "error":
        return np.empty((2, 0))
    values = codec.measured(table)
    if codec.task != "select":
        return fit_trend(table.sizes, values)
    # With one slope for all solvers, the single best solver has the lowest cost at every size.
    _, (slope,) = fit_trend(table.sizes, np.exp(np.log(values).mean(axis=1, keepdims=True)))
    return np.stack([np.log(values.mean(axis=0) / np.mean(table.sizes**slope)), np.full(values.shape[1], slope)])


def _with_pooled_tails(measured: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Evens out each solver's worst costs and keeps their total."""
    worst = measured / usual >= np.quantile(measured / usual, 1 - _TAIL, axis=0)
    return np.where(worst, usual * (measured * worst).sum(axis=0) / (usual * worst).sum(axis=0), measured)


def _value_losses(codec: Codec, held: Performance, values: np.ndarray) -> np.ndarray:
    """(instances, solvers). For selection it is the gamma deviance, which is least where the mean is right."""
    if codec.task == "hardness":
        return log_errors(codec, held, values)
    ratios = codec.measured(held) / values
    return ratios - np.log(ratios)


def _supported(losses: np.ndarray, families: np.ndarray) -> float:
    """From the (weights, instances) losses, the best of the weights that are clearly better than 0."""
    gains = losses[0] - losses
    return float(_WEIGHTS[np.where(_are_clear(gains, families), gains.mean(axis=1), 0).argmax()])


def _are_clear(gains: np.ndarray, families: np.ndarray) -> np.ndarray:
    """For each row of gains on the instances. A family of related instances is one observation."""
    totals = np.array([np.bincount(families, row) for row in gains])
    if (count := totals.shape[1]) < 2:
        return np.zeros(len(gains), bool)
    return totals.mean(axis=1) > _CLEAR * totals.std(axis=1, ddof=1) / np.sqrt(count) + 1e-9


def _picks_pay(table: Performance, held: Performance, picks: np.ndarray) -> bool:
    """Whether picking solvers that are clearly worse on average saved more than one further wrong pick would cost.

    A wrong pick can cost thousands of times what a right one saves, and validation may have met none by luck. Where
    no solver is clearly the best, staying with one of them is no safer than following the model.
    """
    best = table.costs.mean(axis=0).argmin()
    regrets = table.costs - table.costs[:, [best]]
    risky = _are_clear(regrets.T, family_numbers(table.entries))
    if not risky.any():
        return True
    rows = np.flatnonzero(risky[picks])
    if not rows.size:
        return bool((picks != best).any())
    saved, losses = held.costs[rows, best] - held.costs[rows, picks[rows]], regrets[:, np.unique(picks[rows])]
    return bool(saved.sum() > losses[losses > 0].mean())


def _of_older_card(card: Card) -> Calibration:
    """Formats 1 and 2 hold no baseline, so it is pieced together from the held-out scores and the mean costs."""
    classes, by_winner = Codec.of(card).classes, np.array(card.cost_by_winner)
    rates = np.zeros(len(classes))
    if classes:
        usual, share = classes.index(card.held_out["sbs"]), np.clip(card.held_out["sbs_accuracy"], 0.51, 0.95)
        rates[:] = (1 - share) / (len(classes) - 1)
        rates[usual] = share
    if card.unit == "error":
        return Calibration(rates.tolist(), [[], []], 1.0, [])
    means = rates @ by_winner if card.task == "select" else by_winner.mean(axis=0)
    if card.task == "select" and means.argmin() != usual:
        means = by_winner[usual]
    intercepts, ones = np.log(np.maximum(means, 1e-9) / np.sqrt(card.smallest * card.largest)), [1.0] * len(means)
    return Calibration(rates.tolist(), [intercepts.tolist(), ones], 1.0, ones)
