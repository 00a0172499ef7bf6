from pathlib import Path
from typing import Annotated

import typer

from tspsel.cli.options import DEFAULT_WORKSPACE, JsonOption, NewSetOption, SeedOption, WorkspaceOption
from tspsel.cli.output import answer


def run(
    kind: Annotated[str | None, typer.Argument(help="See `tspsel list generators`.  [default: a varied mix]")] = None,
    count: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many instances.")] = None,
    size: Annotated[str | None, typer.Option(metavar="N|LOW-HIGH", help="Cities in each.")] = None,
    seed: SeedOption = 0,
    set_name: NewSetOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the instances as files here.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Make instances."""
    from tspsel.generators import Generator, Order, Sizes
    from tspsel.study.generating import generate, varied
    from tspsel.workspace import Workspace

    generator = Generator.load(kind) if kind else None
    order = Order(count, None if size is None else Sizes.parse(size), seed)
    set_name = set_name or (generator.name if generator else "varied")
    with Workspace.open(workspace, create=True) as store:
        made, added = generate(store, generator.generate(order) if generator else varied(order), set_name, out)
    text = f"Added {added} instances to the set {set_name}."
    if added < made:
        text += f" It already held {made - added}; another --seed gives new ones."
    answer(as_json, {"set": set_name, "added": added}, text)
