"""The plans among which a planner chooses."""

from itertools import permutations, product

import numpy as np

from tspsel.portfolio.simulation import PlanTable

MOST_SHARING = 3
_FINE, _COARSE = (0, 1, 2, 4, 10), (0, 1, 4)
"""The proportions in which solvers may share the core. The fine ones are for plans that have only one phase."""
_FIRST_SLICES, _SECOND_SLICES = (0.5, 1, 1.5, 2, 3, 5), (1, 3)
"""How long a solver may run alone, as a multiple of the time that the best solver typically needs."""


def best_portfolio(costs: np.ndarray, eligible: list[int]) -> list[int]:
    """Greedily chooses the few solvers that do best together. Solvers are columns of (instances, solvers) costs."""
    chosen: list[int] = []
    logs = np.log(np.maximum(costs, 1e-9))
    while len(chosen) < min(MOST_SHARING, len(eligible)):
        others = [column for column in eligible if column not in chosen]
        chosen.append(min(others, key=lambda column: logs[:, [*chosen, column]].min(axis=1).sum()))
    return chosen


def coarse_shares(solvers: int, portfolio: list[int]) -> np.ndarray:
    """(plans, solvers). The first rows are each solver alone, and the rest are mixes of the portfolio's solvers."""
    return _shares(solvers, portfolio, _COARSE)


def candidate_plans(solvers: int, portfolio: list[int]) -> PlanTable:
    """Each plan has up to two slices for one solver each, and then fixed shares. The first are `coarse_shares`."""
    coarse, alone = coarse_shares(solvers, portfolio), np.eye(solvers)
    rows = [([alone[0], alone[0], last], [0.0, 0.0]) for last in (*coarse, *_shares(solvers, portfolio, _FINE))]
    lasts = [last for last in coarse if np.isclose(last[portfolio].sum(), 1)]
    for first, seconds, last in product(portfolio, _FIRST_SLICES, lasts):
        if last[first] < 1:
            rows.append(([alone[first], alone[first], last], [seconds, 0.0]))
    pairs = permutations(portfolio[:2], 2)
    for (first, second), *slices, last in product(pairs, _FIRST_SLICES, _SECOND_SLICES, lasts):
        if last[second] < 1:
            rows.append(([alone[first], alone[second], last], slices))
    return PlanTable(np.array([shares for shares, _ in rows]), np.array([[*slices, np.inf] for _, slices in rows]))


def _shares(solvers: int, portfolio: list[int], levels: tuple[int, ...]) -> np.ndarray:
    alone = np.eye(solvers)
    if len(portfolio) < 2:
        return alone
    mixes = np.array([mix for mix in product(levels, repeat=len(portfolio)) if np.count_nonzero(mix) > 1], float)
    return np.vstack([alone, np.unique(mixes / mixes.sum(axis=1)[:, None], axis=0) @ alone[portfolio]])
