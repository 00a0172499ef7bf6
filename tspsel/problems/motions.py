"""The same instance, seen from elsewhere."""

import numpy as np

from tspsel.problems import Problem, Tsp
from tspsel.problems.metrics import Metric


def rotated(problem: Problem, degrees: float) -> Problem:
    """Turned about its centre, or about the Earth's axis. What cannot turn and keep its distances stays as it is."""
    if not isinstance(problem, Tsp):
        return problem
    if problem.metric in (Metric.GEOM, Metric.GREAT_CIRCLE):
        latitude, longitude = problem.data.T
        return Tsp(np.column_stack([latitude, (longitude + degrees + 180) % 360 - 180]), problem.metric)
    if not problem.metric.name.startswith(("EUC", "EXACT", "CEIL", "ATT")):
        return problem
    centre = problem.data.mean(axis=0)
    points = problem.data - centre
    turned = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * np.radians(degrees))
    return Tsp(np.column_stack([turned.real, turned.imag, points[:, 2:]]) + centre, problem.metric)
