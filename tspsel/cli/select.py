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
    WorkspaceOption,
    XyOption,
    reading,
)
from tspsel.cli.output import answer, figure, for_each_instance, note_all

if TYPE_CHECKING:
    from tspsel.formats import Instance

_MEANINGS = {
    "seconds": "expected PAR10 seconds",
    "effort": "expected effort",
    "error": "chance of not being the best",
}


def run(
    files: Annotated[list[Path], typer.Argument(show_default=False)],
    model: Annotated[str | None, typer.Option(metavar="NAME|PATH", help="[default: the workspace's latest]")] = None,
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
    from functools import cache

    from tspsel.study.selecting import Selector

    selector = cache(lambda: Selector(workspace, model))

    def select(label: str, instance: "Instance") -> None:
        selection = selector().select(instance)
        note_all(selection.notes)
        ranking = sorted(selection.scores.items(), key=lambda item: item[1])
        scores = ", ".join(f"{solver} {figure(score)}" for solver, score in ranking)
        text = f"{label}: run {selection.solver}  ({_MEANINGS[selection.unit]} by {selection.model}: {scores})"
        answer(as_json, asdict(selection) | {"instance": label}, text)

    if any(
        path.exists() or str(path) == "-" for path in files
    ):  # Otherwise the missing file is the first thing to mend.
        selector()
    for_each_instance(files, reading(xy, latlon, id_column, key, index), select)
