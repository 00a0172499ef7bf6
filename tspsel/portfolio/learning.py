"""Learns a planner, by simulating every candidate plan on the runs of the training instances."""

import numpy as np

from tspsel.models import Arrays
from tspsel.portfolio.candidates import MOST_SHARING, best_portfolio, candidate_plans, coarse_shares
from tspsel.portfolio.planner import LIMITS_PER_CITY, Planner, typical_seconds
from tspsel.portfolio.simulation import PlanTable, simulate, simulate_excess
from tspsel.portfolio.weighted_runs import size_kernel
from tspsel.problems import UNKNOWN_KIND
from tspsel.scenario import Scenario
from tspsel.scenario.limits import LARGEST_WITH_TARGET
from tspsel.scenario.runs import LEAST_COST
from tspsel.solvers import Solver

_MOST_INSTANCES, _MOST_RUNS = 3000, 10
_BANDWIDTH_FOR_LIMITS = 0.4
_FURTHEST_SIZE = np.log(8)
"""If no run at a size lasted long enough for a limit, we use instances up to eight times smaller or larger."""
_PRIOR_INSTANCES = 1.0
"""Each winner's mean also includes this many average instances, so that no plan trusts a few runs blindly."""


def learn_planner(scenario: Scenario, *, for_limits: bool = True) -> Planner:
    """Plans for time limits take longest to learn. Without `for_limits`, only large instances get them."""
    if not scenario.runs.are_timed:
        return Planner(scenario.solvers, {})
    whole, scenario = scenario, scenario.subset(np.random.default_rng(0).permutation(len(scenario))[:_MOST_INSTANCES])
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
        weights = size_kernel(np.log(part.sizes / sizes[:, None]), _BANDWIDTH_FOR_LIMITS)
        timed = part.subset(~part.by_excess)
        typical = _typical_times(timed, sizes)
        # The candidates cover only a few solvers, and their slices are scaled by a typical time for each size.
        if timed and (len(scenario.solvers) > MOST_SHARING or kind == UNKNOWN_KIND):
            for_optimum = _keep_runs(whole, kind, sizes, typical)
        else:
            for_optimum = _learn_times(timed, sizes, typical, plans, anytime)
        learned = {
            "typical": typical,
            "sizes": sizes,
            "longest": weights @ (part.limits / part.sizes) / weights.sum(axis=1),
            "wins": weights @ part.winners / weights.sum(axis=1, keepdims=True),
            **for_optimum,
            **_learn_limits(part if for_limits else part.subset(part.sizes > largest / 4), sizes, static),
        }
        arrays |= {f"{kind}.{name}": array.astype(np.float32) for name, array in learned.items()}
    return Planner(scenario.solvers, arrays)


def _typical_times(scenario: Scenario, sizes: np.ndarray) -> np.ndarray:
    """At each size, the mean log of the seconds per city that the best solver needs."""
    if not scenario:
        return np.zeros(len(sizes))
    weights = size_kernel(np.log(scenario.sizes / sizes[:, None]))
    best = np.maximum(scenario.spent.min(axis=1), LEAST_COST["seconds"])
    return weights @ np.log(best / scenario.sizes) / weights.sum(axis=1)


def _keep_runs(scenario: Scenario, kind: str, sizes: np.ndarray, typical: np.ndarray) -> Arrays:
    """What schedules are made from. All rows are kept, since a model names its neighbours by their rows."""
    runs, units = scenario.runs, typical_seconds(sizes, typical, scenario.sizes)
    positions = runs.table(min(runs.counts.max(), _MOST_RUNS))
    times = np.where(runs.censored, np.inf, np.maximum(runs.costs, LEAST_COST["seconds"]))[positions]
    return {
        "run_times": times / units[:, None, None],
        "run_limits": runs.limits[runs.table(1)].max(axis=(1, 2)) / units,
        "run_sizes": np.where((scenario.kinds == kind) & ~scenario.by_excess, scenario.sizes, np.inf),
        "run_winners": scenario.winners,
    }


def _learn_times(
    scenario: Scenario, sizes: np.ndarray, typical: np.ndarray, plans: PlanTable, anytime: list[bool]
) -> Arrays:
    """Each plan's PAR10 at each size, in units of the time that the best solver typically needs."""
    if not scenario:
        return {}
    weights = size_kernel(np.log(scenario.sizes / sizes[:, None]))
    units = typical_seconds(sizes, typical, scenario.sizes)
    costs = [simulate(scenario.runs, row, plans.stretched(unit), _MOST_RUNS) / unit for row, unit in enumerate(units)]
    return {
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
        means = _by_winner(size_kernel(known, _BANDWIDTH_FOR_LIMITS), scenario.winners, excesses[:, step])
        too_far = np.abs(known).min(axis=1) > _FURTHEST_SIZE
        learned.append(np.where(too_far[:, None, None], learned[-1], means) if learned else means)
    return {"excesses": np.stack(learned, axis=2)}


def _by_winner(weights: np.ndarray, winners: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """(sizes, winners, plans): weighted means of the (instances, plans) losses."""
    shares = weights[:, None] * winners.T + _PRIOR_INSTANCES * (weights / weights.sum(axis=1, keepdims=True))[:, None]
    return shares @ losses / shares.sum(axis=2, keepdims=True)
