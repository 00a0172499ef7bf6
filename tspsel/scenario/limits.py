"""Time limits, their penalties, and the size above which runs are compared by their excess at the limit."""

PENALTY = 10
"""A run that misses its target costs this many times its limit, as in PAR10."""
LARGEST_WITH_TARGET = 5000
"""Above this size no solver reaches the optimum in the usual limits, so runs are compared by their excess instead."""


def has_target(size: int) -> bool:
    return size <= LARGEST_WITH_TARGET


def default_limit(size: int) -> float:
    """The CPU seconds that a run gets by default: a hundredth of the size, but from 1 to 120."""
    return min(max(round(size / 100, 1), 1.0), 120.0)


def excess_as_cost(excess: float, limit: float) -> float:
    """Puts an excess on the scale of PAR10. Each percent of excess counts as one more limit."""
    return limit * min(1 + 100 * excess, PENALTY)
