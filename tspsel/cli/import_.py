from pathlib import Path
from typing import Annotated

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    IdOption,
    IndexOption,
    JsonOption,
    KeyOption,
    LatLonOption,
    NewSetOption,
    NoRoadOption,
    WorkspaceOption,
    XyOption,
    all_listed,
    positive,
    reading,
)
from tspsel.cli.output import answer
from tspsel.errors import TspselError


def run(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files, folders or archives.", show_default=False)] = None,
    set_name: NewSetOption = None,
    runs: Annotated[
        Path | None, typer.Option(metavar="CSV", help="instance,solver,seconds[,cost,seed,status,limit,fold]")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="[SOLVER=]COLUMN,...", help="For --runs with a column of seconds a solver."),
    ] = None,
    cutoff: Annotated[
        float | None,
        typer.Option(callback=positive, metavar="SECONDS", help="Runs this long or longer are timeouts."),
    ] = None,
    labels: Annotated[Path | None, typer.Option(metavar="CSV", help="instance,label[,fold]")] = None,
    optima: Annotated[Path | None, typer.Option(metavar="CSV", help="instance,optimum")] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Pass over unreadable files, and rows that name no instance.")
    ] = False,
    xy: XyOption = None,
    latlon: LatLonOption = None,
    id_column: IdOption = None,
    key: KeyOption = None,
    index: IndexOption = None,
    no_road: NoRoadOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Bring in your own instances and results."""
    from dataclasses import asdict

    from tspsel.study.importing import Delivery, import_delivery
    from tspsel.workspace import Workspace

    if not paths and not (set_name and (runs or labels or optima)):
        raise TspselError("name the files or folders to import, or give --set with a table for that set.")
    if (columns or cutoff) and not runs:
        raise TspselError("--columns and --cutoff describe a table of runs. Give it with --runs.")
    if not set_name:
        set_name = paths[0].resolve().name if paths and len(paths) == 1 and paths[0].is_dir() else "imported"
    delivery = Delivery(
        set_name,
        paths or (),
        runs,
        labels,
        optima,
        all_listed(columns),
        cutoff,
        skip_bad,
        reading(xy, latlon, id_column, key, index, no_road),
    )
    with Workspace.open(workspace, create=bool(paths)) as store:
        receipt = import_delivery(store, delivery)
    extras = "".join(f", {count} {what}" for what in ("runs", "labels", "optima") if (count := getattr(receipt, what)))
    text = f"Added {receipt.added} instances{extras} to the set {set_name}."
    if receipt.duplicates:
        text += f" {receipt.duplicates} more are copies of ones that it holds."
    answer(as_json, {"set": set_name, **asdict(receipt)}, text)
