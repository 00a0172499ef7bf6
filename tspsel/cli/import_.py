from pathlib import Path
from typing import Annotated

import typer

from tspsel.cli import options
from tspsel.cli.output import answer


def run(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files, folders or archives.", show_default=False)] = None,
    set_name: options.NewSet = None,
    runs: Annotated[
        Path | None, typer.Option(metavar="CSV", help="instance,solver,seconds[,cost,seed,status,limit,fold]")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="[SOLVER=]COLUMN,...", help="For --runs with a column of seconds a solver."),
    ] = None,
    cutoff: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Runs this long or longer are timeouts."),
    ] = None,
    labels: Annotated[Path | None, typer.Option(metavar="CSV", help="instance,label[,fold]")] = None,
    optima: Annotated[Path | None, typer.Option(metavar="CSV", help="instance,optimum")] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Pass over unreadable files, and rows that name no instance.")
    ] = False,
    xy: options.Xy = None,
    latlon: options.LatLon = None,
    id: options.Id = None,
    key: options.Key = None,
    index: options.Index = None,
    no_road: options.NoRoad = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
) -> None:
    """Bring in your own instances and results."""
    from tspsel.study import Study

    result = Study(workspace).import_(
        paths or (), set=set_name, runs=runs, columns=columns, cutoff=cutoff, labels=labels, optima=optima,
        skip_bad=skip_bad, xy=xy, latlon=latlon, id=id, key=key, index=index, no_road=no_road,
    )  # fmt: skip
    extras = "".join(f", {count} {what}" for what in ("runs", "labels", "optima") if (count := getattr(result, what)))
    text = f"Added {result.added} instances{extras} to the set {result.set}."
    if result.duplicates:
        text += f" {result.duplicates} more are copies of ones that it holds."
    answer(as_json, vars(result), text)
