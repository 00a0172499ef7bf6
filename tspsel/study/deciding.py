"""The pick and the plan for one instance. `select` prints them, `solve` runs them and `evaluate` replays them."""

from dataclasses import dataclass

import numpy as np

from tspsel.running.plans import Plan, alone
from tspsel.study.planner import Outlook, Planner
from tspsel.study.references import default_limit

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
    """That each solver is the best. None stands for those that are usual at this size."""
    strange: bool = False
    """Whether the model finds its features unlike those that it learned from."""


@dataclass(frozen=True)
class Decision:
    solver: str
    scores: np.ndarray
    """Each solver's expected cost, or with a `time_limit`, its expected excess by then."""
    plan: Plan
    time_limit: float | None
    """The limit that the decision aims at. None if it aims at the optimum."""
    outlook: Outlook | None
    safe: bool
    """Whether the plan takes any solver to be as likely to win, and allows for all of them being much slower."""


def decide(
    planner: Planner,
    evidence: Evidence,
    time_limit: float | None = None,
    usable: np.ndarray | None = None,
    slowness: float = 1.0,
) -> Decision:
    """The pick has the lowest score, and the plan is the best of those that are built around the pick.

    This machine takes `slowness` times as long as the one that made the training runs.
    """
    kind, size, count = evidence.kind, evidence.size, len(planner.solvers)
    usable, sizes = np.ones(count, bool) if usable is None else usable, planner.sizes(kind)
    safe = sizes is not None and (evidence.strange or not is_within(size, *sizes))
    if safe:
        outlook = planner.outlook(kind, size, np.full(count, 1 / count), slowness * _SAFE_SLOWNESS)
    else:
        outlook = planner.outlook(kind, size, evidence.probabilities, slowness)
    if outlook is None or outlook.excesses is None:
        time_limit = None
    elif outlook.costs is None:  # Nobody reaches the optimum, so the question is who is nearest when `solve` stops.
        time_limit = time_limit or default_limit(size)
    to_optimum = slowness * evidence.costs
    scores = outlook.excess_at(time_limit)[:count] if outlook and time_limit else to_optimum
    pick = int(np.lexsort([to_optimum, scores, ~usable])[0])
    plan = (outlook and outlook.plan(time_limit, usable, pick)) or alone(planner.solvers[pick])
    return Decision(planner.solvers[pick], scores, plan, time_limit, outlook, safe)


def is_within(size: int, smallest: float, largest: float) -> bool:
    """Whether a size is at most 25% beyond the range of a training set."""
    return smallest / _SIZE_MARGIN <= size <= largest * _SIZE_MARGIN
