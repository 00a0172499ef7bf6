"""Lets a model's answers leave the training set's own rates and means only as far as validation supports."""

from dataclasses import replace
from functools import singledispatch

import numpy as np

from tspsel.evaluation.fitting import Fitted
from tspsel.models import Outputs
from tspsel.scenario import Scenario
from tspsel.selection.calibration import Calibration
from tspsel.selection.targets import Durations, Optima, RunTargets, SolverCosts, TargetEncoder

_WEIGHTS = np.linspace(0, 1, 21)
_SHARPNESSES = np.array([1, 1.5, 2, 3, 4, 6])
_TAIL = 0.2
"""The share of a solver's costs, from the top, that is evened out."""
_CLEAR = 2.0
"""A gain over the baseline counts only if it is this many standard errors."""


def uncalibrated(encoder: TargetEncoder, scenario: Scenario) -> Calibration:
    """It holds the scenario's baseline, but leaves the model's answers as they are."""
    trend = encoder.baseline_trend(scenario)
    return Calibration(encoder.truth(scenario).mean(axis=0).tolist(), trend.tolist(), 1.0, [1.0] * trend.shape[1])


@singledispatch
def fit_calibration(encoder: TargetEncoder, whole: Calibration, scenario: Scenario, fitted: Fitted) -> Calibration:
    """Chooses the weights by a fit's predictions for training instances that it did not learn from.

    `whole` is the calibration that trusts the model wholly. This general form weights only the probabilities.
    """
    if fitted.predictions is None:
        return whole.weighted(0.0, 0.0)
    held = scenario.subset(fitted.validated)
    mixes = (whole.weighted(weight, 0.0).apply(encoder, fitted.predictions, held.sizes) for weight in _WEIGHTS)
    brier_scores = np.array([np.square(mix.classes - encoder.truth(held)).sum(axis=1) for mix in mixes])
    return whole.weighted(_supported_weight(brier_scores, held.group_numbers), 0.0)


@fit_calibration.register
def _(encoder: Durations, whole: Calibration, scenario: Scenario, fitted: Fitted) -> Calibration:
    calibration = fit_calibration.dispatch(TargetEncoder)(encoder, whole, scenario, fitted)
    if fitted.predictions is None:
        return calibration
    return _with_value_weights(calibration, encoder, scenario.subset(fitted.validated), fitted.predictions)


@fit_calibration.register
def _(encoder: SolverCosts, whole: Calibration, scenario: Scenario, fitted: Fitted) -> Calibration:
    calibration = fit_calibration.dispatch(TargetEncoder)(encoder, whole, scenario, fitted)
    if (predictions := fitted.predictions) is None:
        return calibration
    held = scenario.subset(fitted.validated)
    calibration = replace(calibration, cost_factors=_cost_factors(calibration, encoder, held, predictions).tolist())
    calibration = _with_value_weights(calibration, encoder, held, predictions)
    picks = calibration.apply(encoder, predictions, held.sizes).values.argmin(axis=1)
    sharpness = 1.0 if predictions.neighbours is None else _best_sharpness(predictions.classes, held.winners)
    return replace(calibration, own_picks=_picks_pay(scenario, held, picks), sharpness=sharpness)


@fit_calibration.register
def _(encoder: Optima, whole: Calibration, scenario: Scenario, fitted: Fitted) -> Calibration:
    """The baseline knows nothing of an instance's scale, so a mix would be wrong at every other scale.

    A cost model is therefore kept whole unless it loses to the baseline in validation.
    """
    held, baseline = scenario.subset(fitted.validated), whole.weighted(0.0, 0.0)

    def error(calibration: Calibration) -> float:
        return np.square(
            calibration.apply(encoder, fitted.predictions, held.sizes).values - encoder.measured(held)
        ).sum()

    return whole if fitted.predictions is None or error(whole) <= error(baseline) else baseline


def _with_value_weights(calibration: Calibration, encoder: RunTargets, held: Scenario, raw: Outputs) -> Calibration:
    mixes = (calibration.weighted(calibration.class_weight, weight) for weight in _WEIGHTS)
    losses = np.array([encoder.losses(held, mix.apply(encoder, raw, held.sizes).values) for mix in mixes])
    weights = [_supported_weight(own, held.group_numbers) for own in losses.transpose(2, 0, 1)]
    return replace(calibration, value_weights=weights)


def _cost_factors(calibration: Calibration, encoder: SolverCosts, held: Scenario, raw: Outputs) -> np.ndarray:
    """Bins the instances by the solver that the model favours, and divides each bin's costs by the baseline's.

    Each bin also holds half an average instance, and together the bins keep the training set's means. A plain total is
    inflated when one timeout falls into the wrong bin. A total with pooled tails is inflated when a bin has a few
    mildly slow runs. A bin that really has timeouts is costly by both measures, so the lower one counts.
    """
    bins = calibration.favoured_solvers(raw.classes).T + 0.5 / len(held)
    measured, baseline = encoder.measured(held), calibration.baseline(held.sizes).values
    totals = np.minimum(bins @ measured, bins @ _with_pooled_tails(measured, baseline))
    return (totals / totals.sum(axis=0)) / (bins @ baseline / (bins @ baseline).sum(axis=0))


def _best_sharpness(probabilities: np.ndarray, winners: np.ndarray) -> float:
    """The power of the probabilities that has the least log loss, on the instances where the solvers differ."""
    rows = np.ptp(winners, axis=1) > 0
    powers = (probabilities[rows] + 1e-3) ** _SHARPNESSES[:, None, None]
    losses = -(winners[rows] * np.log(powers / powers.sum(axis=2, keepdims=True))).sum(axis=(1, 2))
    return float(_SHARPNESSES[losses.argmin()])


def _with_pooled_tails(measured: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Evens out each solver's worst costs, and keeps their total."""
    worst = measured / baseline >= np.quantile(measured / baseline, 1 - _TAIL, axis=0)
    return np.where(worst, baseline * (measured * worst).sum(axis=0) / (baseline * worst).sum(axis=0), measured)


def _supported_weight(losses: np.ndarray, groups: np.ndarray) -> float:
    """Given (weights, instances) losses, it returns the best of the weights that are clearly better than 0."""
    gains = losses[0] - losses
    return float(_WEIGHTS[np.where(_are_clear(gains, groups), gains.mean(axis=1), 0).argmax()])


def _are_clear(gains: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Tests each row of gains on the instances. A group of related instances counts as one observation."""
    totals = np.array([np.bincount(groups, row) for row in gains])
    if (count := totals.shape[1]) < 2:
        return np.zeros(len(gains), bool)
    return totals.mean(axis=1) > _CLEAR * totals.std(axis=1, ddof=1) / np.sqrt(count) + 1e-9


def _picks_pay(scenario: Scenario, held: Scenario, picks: np.ndarray) -> bool:
    """Whether picking solvers that are clearly worse on average saved more than one further wrong pick would cost.

    A wrong pick can cost thousands of times what a right one saves, and validation may have met none by luck. Where
    no solver is clearly the best, staying with one of them is no safer than following the model.
    """
    best = scenario.costs.mean(axis=0).argmin()
    regrets = scenario.costs - scenario.costs[:, [best]]
    risky = _are_clear(regrets.T, scenario.group_numbers)
    if not risky.any():
        return True
    rows = np.flatnonzero(risky[picks])
    if not rows.size:
        return bool((picks != best).any())
    saved, losses = held.costs[rows, best] - held.costs[rows, picks[rows]], regrets[:, np.unique(picks[rows])]
    return bool(saved.sum() > losses[losses > 0].mean())
