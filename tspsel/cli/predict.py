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
    TrainedModelOption,
    WorkspaceOption,
    XyOption,
    reading,
)
from tspsel.cli.output import answer, figure, for_each_advised, note_all

if TYPE_CHECKING:
    from tspsel.formats import Instance
    from tspsel.study.advisers import Advisers


def run(
    files: Annotated[list[Path], typer.Argument(show_default=False)],
    task: Annotated[Literal["hardness"], typer.Option(help="What to predict.")] = "hardness",
    model: TrainedModelOption = None,
    xy: XyOption = None,
    latlon: LatLonOption = None,
    id_column: IdOption = None,
    key: KeyOption = None,
    index: IndexOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Say how hard each file is."""
    from dataclasses import asdict

    from tspsel.study.predicting import predict

    def show(advisers: "Advisers", label: str, instance: "Instance") -> None:
        prediction = predict(advisers, instance)
        note_all(prediction.notes)
        chance = f"hard with a chance of {prediction.chance_hard:.0%}"
        text = f"{label}: {prediction.hardness}  (by {prediction.model}: {chance}"
        if needs := ", ".join(f"{solver} {figure(value)}" for solver, value in prediction.expected.items()):
            text += f"; {prediction.unit} to the optimum: {needs}"
        answer(as_json, asdict(prediction) | {"instance": label}, f"{text})")

    for_each_advised(files, reading(xy, latlon, id_column, key, index), (task, workspace, model), show)
