from typing import TYPE_CHECKING, Annotated, Any

import typer

from tspsel.cli import options
from tspsel.cli.output import answer, for_each_with_models, note_all
from tspsel.wording import figure

if TYPE_CHECKING:
    from tspsel.formats import Instance
    from tspsel.selection.resolver import ModelResolver
    from tspsel.selection.selecting import Selection

_MEANINGS = {
    "seconds": "expected PAR10 seconds",
    "effort": "expected effort",
    "excess": "expected excess",
    "error": "chance of not being the best",
}


@options.reads_instances
def run(
    files: options.Files,
    model: options.TrainedModel = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Aim at the shortest tour by then.  [default: at the optimum]"),
    ] = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
    **read_options: Any,
) -> None:
    """Say which solver to run on each file, and how to share the time among solvers."""
    from dataclasses import asdict

    from tspsel.selection.selecting import select

    def show(resolver: "ModelResolver", label: str, instance: "Instance") -> None:
        selection = select(resolver, instance, time_limit)
        note_all(selection.notes)
        answer(as_json, asdict(selection) | {"instance": label}, f"{label}: {_text(selection)}")

    for_each_with_models(files, read_options, ("select", workspace, model), show)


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
