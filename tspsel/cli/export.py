from pathlib import Path
from typing import Annotated

import typer

from tspsel.cli import options
from tspsel.cli.output import answer


def run(
    parts: Annotated[
        list[str] | None, typer.Argument(help="instances, runs, features, aslib or graphs.  [default: all]")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("tspsel-export"),
    sets: options.Sets = None,
    solvers: options.Solvers = None,
    source: options.Source = None,
    solutions: Annotated[bool, typer.Option("--solutions", help="Put each run's tour in the table of runs.")] = False,
    jobs: options.Jobs = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
) -> None:
    """Write instances, runs, features, an ASlib scenario and PyG graphs. `import` takes the folder back."""
    from tspsel.study import Study

    study = Study(workspace)
    record = vars(
        study.export(parts, out=out, solutions=solutions, set=sets, solvers=solvers, source=source, jobs=jobs)
    )
    answer(as_json, record, "\n".join(f"{part:<10} {path}" for part, path in record.items() if part != "path"))
