"""Says how an instance was read, and what a user's own solution of it costs, or how a model was made."""

from typing import Any

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.formats.roads import first_missing_road
from tspsel.problems import UNKNOWN_KIND
from tspsel.problems.paths import Route
from tspsel.selection.model_files import TrainedModel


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


def describe_model(trained: TrainedModel) -> dict[str, Any]:
    card = trained.card
    facts: dict[str, Any] = {"name": trained.name, "model": card.model, "task": card.task, "created": card.created}
    facts |= {"instances": card.instances, "kinds": card.kinds, "solvers": card.solvers, "unit": card.unit}
    if card.kinds != [UNKNOWN_KIND]:
        facts["sizes"] = f"{card.smallest}-{card.largest}"
    facts |= {"solver_versions": card.solver_versions, "machine": card.machine, "features": card.features}
    return facts | card.provenance | {"beats_baseline": card.beats_baseline}
