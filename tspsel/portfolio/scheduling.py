"""Finds a plan for any number of solvers, by gradient descent on its PAR10 over weighted training instances.

A new instance will not need exactly the time that a similar one did. So each stored time is blurred into a log-logistic
distribution, which also makes the PAR10 a smooth function of the solvers' shares.
"""

import numpy as np

from tspsel.portfolio.simulation import PlanTable
from tspsel.scenario.limits import PENALTY

_SHARPNESS = 3.0
"""The shape of the blur. With 3, half of all times lie within a factor of 1.44 of the stored one."""
_PHASE_RATIO, _MOST_PHASES = 2.5, 8
_STEPS, _STEP_SIZE = 60, 1.5 / (_SHARPNESS + 1)
"""A slope falls at most as the power `_SHARPNESS + 1` of the time, so steps of this size do not overshoot for long."""
_LEAST_SHARE = 0.03


def best_schedule(times: np.ndarray, weights: np.ndarray, cutoff: float, allowed: np.ndarray, pick: int) -> PlanTable:
    """One plan, whose last phase includes the pick.

    Args:
        times: (instances, solvers, runs), with infinity for a run that did not finish.
        weights: How much each instance counts.
        cutoff: The time after which a plan is penalised, or 0 if there is none.
        allowed: Marks the solvers that may be used.
        pick: The position of an allowed solver.
    """
    rows = (weights > 0) & np.isfinite(times[:, allowed]).any(axis=(1, 2))
    if not rows.any():
        return PlanTable.static(np.eye(len(allowed))[[pick]])
    times, weights = np.maximum(times[rows][:, allowed], 1e-9), weights[rows] / weights[rows].sum()
    ends = _phase_ends(times.min(axis=(1, 2)), weights, cutoff or times.max(where=np.isfinite(times), initial=0))
    shares = np.zeros((len(ends), len(allowed)))
    shares[:, allowed] = _descend(times / ends[-1], weights, ends / ends[-1], PENALTY - 1 if cutoff else 1)
    shares[-1, pick] = max(shares[-1, pick], _LEAST_SHARE)
    return _joined(shares / shares.sum(axis=1, keepdims=True), ends)


def _phase_ends(best: np.ndarray, weights: np.ndarray, last: float) -> np.ndarray:
    """The first phase is about as long as the oracle needs for half of the instances."""
    order = np.argsort(best)
    median = best[order][np.searchsorted(np.cumsum(weights[order]), 0.5)]
    ratio = max(_PHASE_RATIO, (last / median) ** (1 / (_MOST_PHASES - 1)))
    return last / ratio ** np.arange(max(round(np.log(last / median) / np.log(ratio)), 0), -1, -1)


def _descend(times: np.ndarray, weights: np.ndarray, ends: np.ndarray, penalty: float) -> np.ndarray:
    """(phases, solvers) shares. The mean time is the area under the share of instances that are still unsolved."""
    lengths = np.diff(ends, prepend=0)
    areas = (lengths + np.append(lengths[1:], 2 * penalty)) / 2
    rates = (np.maximum(times.T, 1e-6) ** -_SHARPNESS).astype(np.float32)  # (runs, solvers, instances)
    shares = np.full((len(ends), times.shape[1]), 1 / times.shape[1])
    for step in range(_STEPS):
        slopes = _slopes(rates, weights, np.cumsum(lengths[:, None] * shares, axis=0))
        gains = np.cumsum((areas[:, None] * slopes)[::-1], axis=0)[::-1]  # Time in a phase counts at all later ends.
        shares *= (gains + 1e-30) ** _STEP_SIZE
        shares /= shares.sum(axis=1, keepdims=True)
        if step >= 3 * _STEPS // 4:
            shares *= shares >= np.minimum(_LEAST_SHARE, shares.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def _slopes(rates: np.ndarray, weights: np.ndarray, spent: np.ndarray) -> np.ndarray:
    """(phases, solvers): how fast the unsolved share falls with each solver's time, once all have `spent` theirs."""
    spent = np.maximum(spent, 1e-7)
    running = 1 / (1 + (spent**_SHARPNESS).astype(np.float32)[:, None, :, None] * rates)
    mean, density = running.mean(axis=1) + 1e-30, (running * (1 - running)).mean(axis=1)
    return np.einsum("pi,psi->ps", weights * mean.prod(axis=1), density / mean) / spent


def _joined(shares: np.ndarray, ends: np.ndarray) -> PlanTable:
    """Makes one phase of those that follow each other with nearly the same shares."""
    kept = np.append(np.abs(np.diff(shares, axis=0)).max(axis=1) > _LEAST_SHARE, True)
    return PlanTable(shares[kept][None], np.diff(np.append(ends[kept][:-1], np.inf), prepend=0)[None])
