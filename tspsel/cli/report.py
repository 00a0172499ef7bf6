from pathlib import Path
from typing import Annotated

import typer

from tspsel.cli import options
from tspsel.cli.output import answer


def run(
    out: Annotated[Path, typer.Option(metavar="HTML", help="Where to write.")] = Path("tspsel-report.html"),
    sets: options.Sets = None,
    solvers: options.Solvers = None,
    source: options.Source = None,
    measure: options.Measure = "seconds",
    model: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The selectors to cross-validate.  [default: glance]")
    ] = None,
    epochs: options.Epochs = None,
    jobs: options.Jobs = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
) -> None:
    """Write the study as one HTML file."""
    from tspsel.study import Study

    result = Study(workspace).report(
        out, model=model, epochs=epochs, set=sets, solvers=solvers, source=source, measure=measure, jobs=jobs
    )
    answer(as_json, vars(result), f"Wrote {out}.")
