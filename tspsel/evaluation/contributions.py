"""What each solver adds to the oracle. Both functions take and return (instances, solvers) costs."""

import numpy as np


def marginal_contributions(costs: np.ndarray) -> np.ndarray:
    """How much the oracle's cost rises without the solver. Only an instance's sole winner contributes."""
    return np.maximum(np.sort(costs, axis=1)[:, [1]] - costs, 0)


def shapley_values(costs: np.ndarray) -> np.ndarray:
    """How much the solver lowers the oracle's cost on joining, as a mean over all orders in which solvers can join.

    An empty portfolio costs as much as the instance's worst solver. Any of the j best solvers achieves the step down
    from the next best cost to the j-th best, so they share that step equally.
    """
    order = np.argsort(costs, axis=1)
    ordered = np.take_along_axis(costs, order, axis=1)
    shares = np.diff(ordered, axis=1, append=ordered[:, -1:]) / np.arange(1, costs.shape[1] + 1)
    return np.take_along_axis(shares[:, ::-1].cumsum(axis=1)[:, ::-1], np.argsort(order, axis=1), axis=1)
