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
    NoRoadOption,
    TrainedModelOption,
    WorkspaceOption,
    XyOption,
    positive,
    reading,
)
from tspsel.cli.output import answer, figure, for_each_advised, note_all

if TYPE_CHECKING:
    from tspsel.formats import Instance
    from tspsel.study.advisers import Advisers
    from tspsel.study.selecting import Selection

_MEANINGS = {
    "seconds": "expected PAR10 seconds",
    "effort": "expected effort",
    "excess": "expected excess",
    "error": "chance of not being the best",
}


def run(
    files: Annotated[list[Path], typer.Argument(show_default=False)],
    model: TrainedModelOption = None,
    time_limit: Annotated[
        float | None,
        typer.Option(
            callback=positive, metavar="SECONDS", help="Aim at the shortest tour by then.  [default: at the optimum]"
        ),
    ] = None,
    xy: XyOption = None,
    latlon: LatLonOption = None,
    id_column: IdOption = None,
    key: KeyOption = None,
    index: IndexOption = None,
    no_road: NoRoadOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Say which solver to run on each file, and how to share the time among solvers."""
    from dataclasses import asdict

    from tspsel.study.selecting import select

    def show(advisers: "Advisers", label: str, instance: "Instance") -> None:
        selection = select(advisers, instance, time_limit)
        note_all(selection.notes)
        answer(as_json, asdict(selection) | {"instance": label}, f"{label}: {_text(selection)}")

    for_each_advised(files, reading(xy, latlon, id_column, key, index, no_road), ("select", workspace, model), show)


def _text(selection: "Selection") -> str:
    from tspsel.running.plans import describe

    shown = (lambda share: f"{100 * share:.2g}%") if selection.unit == "excess" else figure
    ranking = sorted(selection.scores.items(), key=lambda item: item[1])
    scores = ", ".join(f"{solver} {shown(score)}" for solver, score in ranking)
    basis = f"  ({_MEANINGS[selection.unit]} by {selection.model}: {scores})" if scores else ""
    opening = selection.plan[0].shares
    pick_opens = opening.get(selection.solver) == max(opening.values())
    headline = f"run {selection.solver}" if pick_opens else f"run {selection.solver} if you run only one solver"
    return f"{headline}{basis}\n  plan: {describe(selection.plan)}\n  why:  {selection.why}"
