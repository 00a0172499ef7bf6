from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    IdOption,
    IndexOption,
    JsonOption,
    KeyOption,
    LatLonOption,
    NoRoadOption,
    TrainedModelOption,
    WorkspaceOption,
    XyOption,
    reading,
)
from tspsel.cli.output import answer, figure, for_each_advised, note_all

if TYPE_CHECKING:
    from tspsel.formats import Instance
    from tspsel.study.advisers import Advisers
    from tspsel.study.predicting import Prediction


def run(
    files: Annotated[list[Path], typer.Argument(show_default=False)],
    task: Annotated[Literal["cost", "hardness"], typer.Option(help="What to predict.")] = "cost",
    model: TrainedModelOption = None,
    xy: XyOption = None,
    latlon: LatLonOption = None,
    id_column: IdOption = None,
    key: KeyOption = None,
    index: IndexOption = None,
    no_road: NoRoadOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Say what each file's optimum costs, or how hard it is."""
    from dataclasses import asdict

    from tspsel.study.predicting import predict

    def show(advisers: "Advisers", label: str, instance: "Instance") -> None:
        prediction = predict(advisers, instance)
        note_all(prediction.notes)
        text = _cost(prediction, prediction.cost) if prediction.cost is not None else _hardness(prediction)
        answer(as_json, asdict(prediction) | {"instance": label}, f"{label}: {text}")

    for_each_advised(files, reading(xy, latlon, id_column, key, index, no_road), (task, workspace, model), show)


def _cost(prediction: "Prediction", cost: float) -> str:
    def shown(value: float) -> str:
        return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.5g}"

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
