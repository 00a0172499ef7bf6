"""Decides an instance's pick and plan. `select` prints them, `solve` runs them and `evaluate` scores them."""

from dataclasses import dataclass

import numpy as np

from tspsel.portfolio.planner import PlanEstimates, Planner
from tspsel.portfolio.weighted_runs import Neighbours
from tspsel.running.plans import Plan, alone
from tspsel.scenario.limits import default_limit

_SAFE_SLOWNESS = 4
_SIZE_MARGIN = 1.25


@dataclass(frozen=True)
class Evidence:
    """What is known of an instance before any solver runs."""

    kind: str
    size: int
    costs: np.ndarray
    """Each solver's expected cost to the optimum."""
    probabilities: np.ndarray | None
    """The probability that each solver is the best. None stands for those that are usual at this size."""
    out_of_distribution: bool = False
    neighbours: Neighbours | None = None
    """The training instances that are most like it, if the model names them."""


@dataclass(frozen=True)
class Decision:
    solver: str
    scores: np.ndarray
    """Each solver's expected cost, or with a `time_limit`, its expected excess at that limit."""
    plan: Plan
    time_limit: float | None
    """The limit that the decision aims at. None if it aims at the optimum."""
    estimates: PlanEstimates | None
    safe: bool
    """Whether the plan assumes that every solver is as likely to win, and that all may be much slower than usual."""


def decide(
    planner: Planner,
    evidence: Evidence,
    time_limit: float | None = None,
    usable: np.ndarray | None = None,
    slowness: float = 1.0,
) -> Decision:
    """The pick is the usable solver with the lowest score, and the plan is the best one that is built around it.

    This machine takes `slowness` times as long as the one that made the training runs.
    """
    kind, size, count = evidence.kind, evidence.size, len(planner.solvers)
    usable, sizes = np.ones(count, bool) if usable is None else usable, planner.sizes(kind)
    safe = sizes is not None and (evidence.out_of_distribution or not is_within(size, *sizes))
    if safe:
        estimates = planner.estimates(kind, size, np.full(count, 1 / count), slowness * _SAFE_SLOWNESS)
    else:
        estimates = planner.estimates(kind, size, evidence.probabilities, slowness, evidence.neighbours)
    if estimates is None or estimates.excesses is None:
        time_limit = None
    elif not estimates.has_target:  # No solver reaches the optimum, so we ask which is nearest when `solve` stops.
        time_limit = time_limit or default_limit(size)
    to_optimum = slowness * evidence.costs
    scores = estimates.excess_at(time_limit)[:count] if estimates and time_limit else to_optimum
    pick = int(np.lexsort([to_optimum, scores, ~usable])[0])
    plan = (estimates and estimates.plan(time_limit, usable, pick)) or alone(planner.solvers[pick])
    return Decision(planner.solvers[pick], scores, plan, time_limit, estimates, safe)


def is_within(size: int, smallest: float, largest: float) -> bool:
    """Whether a size is at most 25% beyond the range of a training set."""
    return smallest / _SIZE_MARGIN <= size <= largest * _SIZE_MARGIN
