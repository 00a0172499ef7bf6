from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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

_MEANINGS = {
    "seconds": "expected PAR10 seconds",
    "effort": "expected effort",
    "error": "chance of not being the best",
}


def run(
    files: Annotated[list[Path], typer.Argument(show_default=False)],
    model: TrainedModelOption = None,
    xy: XyOption = None,
    latlon: LatLonOption = None,
    id_column: IdOption = None,
    key: KeyOption = None,
    index: IndexOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Say which solver to run on each file."""
    from dataclasses import asdict

    from tspsel.study.selecting import select

    def show(advisers: "Advisers", label: str, instance: "Instance") -> None:
        selection = select(advisers, instance)
        note_all(selection.notes)
        ranking = sorted(selection.scores.items(), key=lambda item: item[1])
        scores = ", ".join(f"{solver} {figure(score)}" for solver, score in ranking)
        text = f"{label}: run {selection.solver}  ({_MEANINGS[selection.unit]} by {selection.model}: {scores})"
        answer(as_json, asdict(selection) | {"instance": label}, text)

    for_each_advised(files, reading(xy, latlon, id_column, key, index), ("select", workspace, model), show)
