from typing import Annotated

import typer

from tspsel.cli import options
from tspsel.cli.output import answer


def run(
    sets: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME", help="This set, or with --solver only its runs.")
    ] = None,
    solver: Annotated[str | None, typer.Option(metavar="NAME", help="This solver's runs.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="This trained model.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
) -> None:
    """Drop a set, a solver's runs or a model, after asking."""
    from tspsel.study import Study

    result = Study(workspace).remove(set=sets, solver=solver, model=model, yes=yes)
    answer(as_json, vars(result), f"Removed {result.description}.")
