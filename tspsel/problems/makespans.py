"""Lower bounds on a job shop's makespan."""

import numpy as np

from tspsel.jit import kernel

_MAX_THRESHOLDS = 200


def jackson_bounds(machines: np.ndarray, durations: np.ndarray, work_left: np.ndarray) -> np.ndarray:
    """For each machine, the least makespan if it alone were shared and could interrupt operations (Jackson 1955).

    An operation's head and tail are the work of its job before and after it. The bound is the maximum, over sets of
    the machine's operations, of the shortest head plus the total duration plus the shortest tail.
    """
    durations, machines = durations.ravel(), machines.ravel()
    heads, tails = (work_left[:, :1] - work_left).ravel(), work_left.ravel() - durations
    order = np.lexsort([-tails, machines])
    bounds = np.zeros(machines.max() + 1, np.int64)
    starts = np.searchsorted(machines[order], np.arange(len(bounds) + 1))
    _bound(starts, heads[order], durations[order], tails[order], bounds)
    return bounds


@kernel
def _bound(starts: np.ndarray, heads: np.ndarray, durations: np.ndarray, tails: np.ndarray, bounds: np.ndarray) -> None:
    """Operations are sorted by decreasing tail. Any threshold on heads gives a bound, so busy machines skip some."""
    for machine in range(len(bounds)):
        first, end = starts[machine], starts[machine + 1]
        earliest = heads[first]
        for op in range(first, end):
            earliest = min(earliest, heads[op])
        for candidate in range(first - 1, end, (end - first) // _MAX_THRESHOLDS + 1):
            threshold = finish = earliest if candidate < first else heads[candidate]
            for op in range(first, end):
                if heads[op] >= threshold:
                    finish += durations[op]
                    bounds[machine] = max(bounds[machine], finish + tails[op])
