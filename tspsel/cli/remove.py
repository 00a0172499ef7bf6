import sys
from typing import Annotated

import typer

from tspsel.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, distinct
from tspsel.cli.output import answer, printable
from tspsel.errors import TspselError


def run(
    sets: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME", help="This set, or with --solver only its runs.")
    ] = None,
    solver: Annotated[str | None, typer.Option(metavar="NAME", help="This solver's runs.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="This trained model.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Drop a set, a solver's runs or a model, after asking."""
    from tspsel.study.removing import Removal, remove

    if bool(model) == bool(sets or solver):
        raise TspselError("say what to remove: --set NAME, --solver NAME (perhaps with --set), or --model NAME.")

    def confirm(removal: Removal) -> None:
        if not yes:
            print(f"Remove {printable(removal.description)}? [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise TspselError("nothing was removed. Answer y, or give --yes.")

    removal = remove(workspace, distinct(sets), solver, model, confirm)
    answer(as_json, vars(removal), f"Removed {removal.description}.")
