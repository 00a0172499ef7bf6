"""Problems, their distances, and checks of their solutions."""

from typing import TypeAlias

import numpy as np

from tspsel.problems.jobshop import JobShop
from tspsel.problems.tsp import Tsp, reaches

__all__ = ["JobShop", "Problem", "Tsp", "reaches", "restore"]

Problem: TypeAlias = Tsp | JobShop


def restore(data: np.ndarray, metric_name: str) -> Problem:
    """A problem from its `data` and `metric_name`."""
    return JobShop(*data) if metric_name == JobShop.metric_name else Tsp(data, metric_name)
