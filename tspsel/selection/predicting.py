"""Asks a trained model what an instance's optimum costs, or how hard it is to reach."""

from dataclasses import dataclass, field, replace

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.formats.roads import check_cost_on_roads
from tspsel.selection.resolver import ModelAnswer, ModelResolver
from tspsel.selection.subjects import Subject
from tspsel.selection.tasks import COST, HARDNESS


@dataclass(frozen=True)
class Prediction:
    """What `predict` answers. A field that the task or the model does not give is None, or empty."""

    instance: str
    model: str
    notes: tuple[str, ...]
    """Anything that the user should know about this answer."""
    cost: float | None = None
    """The predicted optimum."""
    interval: tuple[float, float] | None = None
    """A range that holds the optimum nine times in ten, on instances like those that the model learned from."""
    bounds: tuple[float, float] | None = None
    """The optimum is proven to lie between these."""
    hardness: str | None = None
    """`easy` or `hard`."""
    chance_hard: float | None = None
    """The probability that the instance is hard."""
    expected: dict[str, float] = field(default_factory=dict)
    """What each solver needs to reach the optimum, in `unit`."""
    unit: str | None = None
    """`seconds` or `effort`."""


def predict(resolver: ModelResolver, subject: Subject) -> Prediction:
    answer = resolver.ask(subject.problem, subject.features)
    return PREDICTORS[resolver.task](
        Prediction(subject.name, answer.model.name, answer.notes), answer, subject.instance
    )


def _with_cost(prediction: Prediction, answer: ModelAnswer, instance: Instance | None) -> Prediction:
    interval, bounds = (
        None if pairs is None else (float(pairs[0, 0]), float(pairs[0, 1]))
        for pairs in (answer.outputs.intervals, answer.outputs.bounds)
    )
    if instance and instance.problem.lacks_roads:
        if bounds is None:
            raise TspselError(f"{prediction.model} cannot allow for missing roads. Use a `bounded` model, or `solve`.")
        check_cost_on_roads(instance, bounds)
    return replace(prediction, cost=float(answer.outputs.values[0, 0]), interval=interval, bounds=bounds)


def _with_hardness(prediction: Prediction, answer: ModelAnswer, _: Instance | None) -> Prediction:
    encoder, probabilities = answer.encoder, answer.outputs.classes[0]
    expected = dict(zip(encoder.solvers, (answer.slowness * answer.outputs.values[0]).tolist(), strict=False))
    hardness, unit = encoder.classes[probabilities.argmax()], encoder.unit if expected else None
    return replace(prediction, hardness=hardness, chance_hard=float(probabilities[1]), expected=expected, unit=unit)


PREDICTORS = {COST: _with_cost, HARDNESS: _with_hardness}
