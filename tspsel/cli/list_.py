from typing import Annotated, Literal

import typer

from tspsel.cli import options
from tspsel.cli.output import answer


def run(
    group: Annotated[Literal["solvers", "models", "generators"] | None, typer.Argument(help="[default: all]")] = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
) -> None:
    """Show what is installed, with its parameters, and why anything is unavailable."""
    from tspsel.generators import Generator
    from tspsel.models import Model
    from tspsel.solvers import Solver

    for base in (Solver, Model, Generator):
        if group not in (None, f"{base.role}s"):
            continue
        if not (group or as_json):
            print(f"{base.role}s" if base is Solver else f"\n{base.role}s")
        for listing in base.listings():
            defaults = " ".join(f"{key}={value}".lower() for key, value in listing.parameters.items())
            details = [listing.summary, defaults, listing.reason and f"unavailable: {listing.reason}"]
            text = f"  {listing.name:<11} " + f"\n{'':14}".join(filter(None, details))
            answer(as_json, vars(listing) | {"role": base.role, "available": listing.reason is None}, text)
