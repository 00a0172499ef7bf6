"""Learns a planner, by simulating every candidate plan on the runs of the training instances."""

import numpy as np

from tspsel.models import Arrays
from tspsel.portfolio.candidates import best_portfolio, candidate_plans, coarse_shares
from tspsel.portfolio.planner import LIMITS_PER_CITY, Planner, typical_seconds
from tspsel.portfolio.simulation import PlanTable, simulate, simulate_excess
from tspsel.scenario import Scenario
from tspsel.scenario.limits import LARGEST_WITH_TARGET
from tspsel.scenario.runs import LEAST_COST
from tspsel.solvers import Solver

_MOST_INSTANCES, _MOST_RUNS = 3000, 10
_BANDWIDTH, _BANDWIDTH_FOR_LIMITS = 0.7, 0.4
"""The standard deviations, in the log of the size, of the kernels that weight the training instances."""
_FURTHEST_SIZE = np.log(8)
"""If no run at a size lasted long enough for a limit, we use instances up to eight times smaller or larger."""
_PRIOR_INSTANCES = 1.0
"""Each winner's mean also includes this many average instances, so that no plan trusts a few runs blindly."""


def learn_planner(scenario: Scenario, *, for_limits: bool = True) -> Planner:
    """Plans for time limits take longest to learn. Without `for_limits`, only large instances get them."""
    if not scenario.runs.are_timed:
        return Planner(scenario.solvers, {})
    scenario = scenario.subset(np.random.default_rng(0).permutation(len(scenario))[:_MOST_INSTANCES])
    # A solver that plans its search by its limit cannot share the core, since it would not know how much time it gets.
    anytime = [solver is None or solver.anytime for solver in map(Solver.find, scenario.solvers)]
    portfolio = best_portfolio(scenario.costs, np.flatnonzero(anytime).tolist())
    plans = candidate_plans(len(scenario.solvers), portfolio)
    static = PlanTable.static(coarse_shares(len(scenario.solvers), portfolio))
    largest = LARGEST_WITH_TARGET if scenario.runs.traces else np.inf
    arrays = plans._asdict() | {"anytime": np.array(anytime), "largest": np.array(largest)}
    for kind in set(scenario.kinds):
        part = scenario.subset(scenario.kinds == kind)
        steps = int(np.ceil(np.log2(part.sizes.max() / part.sizes.min()) * 2)) + 1
        sizes = np.geomspace(part.sizes.min(), part.sizes.max(), steps)
        weights = _kernel(np.log(part.sizes / sizes[:, None]), _BANDWIDTH_FOR_LIMITS)
        learned = {
            "sizes": sizes,
            "longest": weights @ (part.limits / part.sizes) / weights.sum(axis=1),
            "wins": weights @ part.winners / weights.sum(axis=1, keepdims=True),
            **_learn_times(part.subset(~part.by_excess), sizes, plans, anytime),
            **_learn_limits(part if for_limits else part.subset(part.sizes > largest / 4), sizes, static),
        }
        arrays |= {f"{kind}.{name}": array.astype(np.float32) for name, array in learned.items()}
    return Planner(scenario.solvers, arrays)


def _learn_times(scenario: Scenario, sizes: np.ndarray, plans: PlanTable, anytime: list[bool]) -> Arrays:
    """Each plan's PAR10 at each size, in units of the time that the best solver typically needs."""
    if not scenario:
        return {"typical": np.zeros(len(sizes))}
    weights = _kernel(np.log(scenario.sizes / sizes[:, None]), _BANDWIDTH)
    best = np.maximum(scenario.spent.min(axis=1), LEAST_COST["seconds"])
    typical = weights @ np.log(best / scenario.sizes) / weights.sum(axis=1)
    units = typical_seconds(sizes, typical, scenario.sizes)
    costs = [simulate(scenario.runs, row, plans.stretched(unit), _MOST_RUNS) / unit for row, unit in enumerate(units)]
    return {
        "typical": typical,
        "costs": _by_winner(weights, scenario.winners, np.array(costs)),
        "rescues": weights @ (anytime * (1 - scenario.censored) * scenario.censored.sum(axis=1, keepdims=True)),
    }


def _learn_limits(scenario: Scenario, sizes: np.ndarray, plans: PlanTable) -> Arrays:
    """Each plan's excess at each size and limit."""
    if not (scenario and scenario.runs.traces):
        return {}
    limits = np.outer(scenario.sizes, LIMITS_PER_CITY)
    excesses = np.array([simulate_excess(scenario.runs, row, plans, own, _MOST_RUNS) for row, own in enumerate(limits)])
    longest, offsets = scenario.limits / scenario.sizes, np.log(scenario.sizes / sizes[:, None])
    learned: list[np.ndarray] = []
    for step, limit in enumerate(LIMITS_PER_CITY):
        known = np.where((limit <= longest) | (step == 0), offsets, 100.0)
        means = _by_winner(_kernel(known, _BANDWIDTH_FOR_LIMITS), scenario.winners, excesses[:, step])
        too_far = np.abs(known).min(axis=1) > _FURTHEST_SIZE
        learned.append(np.where(too_far[:, None, None], learned[-1], means) if learned else means)
    return {"excesses": np.stack(learned, axis=2)}


def _kernel(offsets: np.ndarray, bandwidth: float) -> np.ndarray:
    """(sizes, instances): Gaussian weights, scaled so that the nearest instance has 1."""
    squares = np.square(offsets / bandwidth)
    return np.exp((squares.min(axis=1, keepdims=True) - squares) / 2)


def _by_winner(weights: np.ndarray, winners: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """(sizes, winners, plans): weighted means of the (instances, plans) losses."""
    shares = weights[:, None] * winners.T + _PRIOR_INSTANCES * (weights / weights.sum(axis=1, keepdims=True))[:, None]
    return shares @ losses / shares.sum(axis=2, keepdims=True)
