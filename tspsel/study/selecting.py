"""Asks a trained model which solver to run."""

from dataclasses import dataclass

from tspsel.formats import Instance
from tspsel.study.advisers import Advisers


@dataclass(frozen=True)
class Selection:
    instance: str
    model: str
    solver: str
    scores: dict[str, float]
    """Each solver's expected cost. The lowest is the pick."""
    unit: str
    """`seconds` (PAR10), `effort`, or `error`: the chance that another solver is better."""
    notes: tuple[str, ...]


def select(advisers: Advisers, instance: Instance) -> Selection:
    advice = advisers.ask(instance.problem)
    codec = advice.codec
    costs = codec.expected_costs(advice.outputs, [instance.problem.size])[0]
    scores = dict(zip(codec.solvers, costs.tolist(), strict=True))
    return Selection(instance.name, advice.model, codec.solvers[costs.argmin()], scores, codec.unit, advice.notes)
