"""The plans among which a planner chooses."""

from itertools import permutations, product

import numpy as np

from tspsel.study.replay import Plans

_MOST_SHARING = 3
_FINE, _COARSE = (0, 1, 2, 4, 10), (0, 1, 4)
"""The proportions in which solvers may share the core: from the start, or else after slices."""
_FIRST_SLICES, _SECOND_SLICES = (0.5, 1, 1.5, 2, 3, 5), (1, 3)
"""In units of the time that the best solver typically needs."""


def sharing_solvers(costs: np.ndarray, able: list[int]) -> list[int]:
    """Of these columns, the few solvers that together do best, chosen one by one."""
    chosen: list[int] = []
    logs = np.log(np.maximum(costs, 1e-9))
    while len(chosen) < min(_MOST_SHARING, len(able)):
        others = [column for column in able if column not in chosen]
        chosen.append(min(others, key=lambda column: logs[:, [*chosen, column]].min(axis=1).sum()))
    return chosen


def coarse_shares(solvers: int, sharing: list[int]) -> np.ndarray:
    """(plans, solvers), beginning with each solver alone."""
    return _shares(solvers, sharing, _COARSE)


def all_plans(solvers: int, sharing: list[int]) -> Plans:
    """Up to two slices of one solver each, and then lasting shares. It begins with `coarse_shares`."""
    coarse, alone = coarse_shares(solvers, sharing), np.eye(solvers)
    rows = [([alone[0], alone[0], last], [0.0, 0.0]) for last in (*coarse, *_shares(solvers, sharing, _FINE))]
    lasts = [last for last in coarse if np.isclose(last[sharing].sum(), 1)]
    for first, seconds, last in product(sharing, _FIRST_SLICES, lasts):
        if last[first] < 1:
            rows.append(([alone[first], alone[first], last], [seconds, 0.0]))
    pairs = permutations(sharing[:2], 2)
    for (first, second), *slices, last in product(pairs, _FIRST_SLICES, _SECOND_SLICES, lasts):
        if last[second] < 1:
            rows.append(([alone[first], alone[second], last], slices))
    return Plans(np.array([shares for shares, _ in rows]), np.array([[*slices, np.inf] for _, slices in rows]))


def _shares(solvers: int, sharing: list[int], levels: tuple[int, ...]) -> np.ndarray:
    if len(sharing) < 2:
        return np.eye(solvers)
    mixes = np.array([mix for mix in product(levels, repeat=len(sharing)) if np.count_nonzero(mix) > 1], float)
    return np.vstack(
        [np.eye(solvers), np.unique(mixes / mixes.sum(axis=1)[:, None], axis=0) @ np.eye(solvers)[sharing]]
    )
