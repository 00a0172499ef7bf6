"""Says how an instance was read, and what a user's own solution of it costs."""

from typing import Any

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.formats.roads import first_missing_road
from tspsel.problems.paths import Route


def describe_instance(instance: Instance, solution: np.ndarray | None) -> dict[str, Any]:
    problem = instance.problem
    facts = {"format": instance.format, "kind": problem.kind, "size": problem.size, "metric": problem.metric_name}
    facts |= problem.describe()
    if instance.ids:
        facts["ids"] = f"{instance.ids[0]} ... {instance.ids[-1]}"
    facts["digest"] = problem.digest
    if solution is None:
        return facts
    if leg := first_missing_road(instance, solution, closed=False):
        raise TspselError(f"the tour goes {leg}, where there is no road.")
    if leg := first_missing_road(instance, solution, closed=True):
        cost = Route(instance.tsp, open=True).cost(solution)
        raise TspselError(f"the tour cannot return: there is no road {leg}. As a path it costs {cost:.10g}.")
    return facts | {"tour_cost": problem.cost(solution)}
