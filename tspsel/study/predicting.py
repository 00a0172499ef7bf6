"""Asks a trained model how hard an instance is."""

from dataclasses import dataclass

from tspsel.formats import Instance
from tspsel.study.advisers import Advisers
from tspsel.study.targets import durations


@dataclass(frozen=True)
class Prediction:
    instance: str
    model: str
    hardness: str
    """`easy` or `hard`."""
    chance_hard: float
    expected: dict[str, float]
    """What each solver needs to reach the optimum, in `unit`. Empty if the model learned from labels."""
    unit: str | None
    notes: tuple[str, ...]


def predict(advisers: Advisers, instance: Instance) -> Prediction:
    advice = advisers.ask(instance.tsp)
    codec, chances = advice.codec, advice.outputs.classes[0]
    expected = dict(zip(codec.solvers, durations(advice.outputs)[0].tolist(), strict=False))
    hardness, unit = codec.classes[chances.argmax()], codec.unit if expected else None
    return Prediction(instance.name, advice.model, hardness, float(chances[1]), expected, unit, advice.notes)
