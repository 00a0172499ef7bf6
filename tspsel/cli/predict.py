from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tspsel.cli import options
from tspsel.cli.output import answer, for_each_subject, note_all
from tspsel.wording import figure

if TYPE_CHECKING:
    from tspsel.selection.predicting import Prediction
    from tspsel.selection.resolver import ModelResolver
    from tspsel.selection.subjects import Subject


@options.reads_instances
def run(
    files: options.FilesUnlessFeatures = None,
    task: Annotated[Literal["cost", "hardness"], typer.Option(help="What to predict.")] = "cost",
    model: options.TrainedModel = None,
    features: options.Features = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
    **read_options: Any,
) -> None:
    """Say what each file's optimum costs, or how hard it is."""
    from dataclasses import asdict

    from tspsel.selection.predicting import predict

    def show(resolver: "ModelResolver", subject: "Subject") -> None:
        prediction = predict(resolver, subject)
        note_all(prediction.notes)
        text = _cost(prediction, prediction.cost) if prediction.cost is not None else _hardness(prediction)
        answer(as_json, asdict(prediction), f"{subject.name}: {text}")

    for_each_subject(files, features, read_options, (task, workspace, model), show)


def _cost(prediction: "Prediction", cost: float) -> str:
    shown = partial(figure, digits=5)
    if prediction.bounds and prediction.bounds[0] == prediction.bounds[1]:
        return f"the optimum is {shown(cost)}  (proven)"
    ranges = {"90% interval": prediction.interval, "proven": prediction.bounds}
    details = "".join(f"; {name} {shown(ends[0])} to {shown(ends[1])}" for name, ends in ranges.items() if ends)
    return f"the optimum is about {shown(cost)}  (by {prediction.model}{details})"


def _hardness(prediction: "Prediction") -> str:
    needs = ", ".join(f"{solver} {figure(value)}" for solver, value in prediction.expected.items())
    details = f"; {prediction.unit} to the optimum: {needs}" if needs else ""
    return (
        f"{prediction.hardness}  (by {prediction.model}: hard with a chance of {prediction.chance_hard:.0%}{details})"
    )
