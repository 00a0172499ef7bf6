"""Asks a trained model what an instance's optimum costs, or how hard it is."""

from dataclasses import dataclass, field, replace

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.formats.roads import check_cost_on_roads
from tspsel.study.advisers import Advisers


@dataclass(frozen=True)
class Prediction:
    """What the task or the model does not give is None, or empty."""

    instance: str
    model: str
    notes: tuple[str, ...]
    cost: float | None = None
    interval: tuple[float, float] | None = None
    """Holds the optimum nine times in ten, on instances like those that the model learned from."""
    bounds: tuple[float, float] | None = None
    """Proven."""
    hardness: str | None = None
    """`easy` or `hard`."""
    chance_hard: float | None = None
    expected: dict[str, float] = field(default_factory=dict)
    """What each solver needs to reach the optimum, in `unit`."""
    unit: str | None = None


def predict(advisers: Advisers, instance: Instance) -> Prediction:
    advice = advisers.ask(instance.problem)
    codec, outputs, blank = advice.codec, advice.outputs, Prediction(instance.name, advice.model, advice.notes)
    if codec.task == "cost":
        interval, bounds = (
            None if pairs is None else (float(pairs[0, 0]), float(pairs[0, 1]))
            for pairs in (outputs.intervals, outputs.bounds)
        )
        if instance.problem.lacks_roads:
            if bounds is None:
                raise TspselError(f"{advice.model} cannot allow for missing roads. Use a `bounded` model, or `solve`.")
            check_cost_on_roads(instance, bounds)
        return replace(blank, cost=float(outputs.values[0, 0]), interval=interval, bounds=bounds)
    expected = dict(zip(codec.solvers, (advice.slowness * outputs.values[0]).tolist(), strict=False))
    hardness, unit = codec.classes[outputs.classes[0].argmax()], codec.unit if expected else None
    return replace(blank, hardness=hardness, chance_hard=float(outputs.classes[0, 1]), expected=expected, unit=unit)
