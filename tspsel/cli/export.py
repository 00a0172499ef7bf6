from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    JobsOption,
    JsonOption,
    SetsOption,
    SolversOption,
    SourceOption,
    WorkspaceOption,
    all_listed,
    distinct,
)
from tspsel.cli.output import answer


class Part(StrEnum):
    INSTANCES = "instances"
    RUNS = "runs"
    FEATURES = "features"
    ASLIB = "aslib"
    GRAPHS = "graphs"


def run(
    parts: Annotated[list[Part] | None, typer.Argument(help="[default: all]", show_default=False)] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("tspsel-export"),
    sets: SetsOption = None,
    solvers: SolversOption = None,
    source: SourceOption = None,
    solutions: Annotated[bool, typer.Option("--solutions", help="Put each run's tour in the table of runs.")] = False,
    jobs: JobsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write instances, runs, features, an ASlib scenario and PyG graphs. `import` takes the folder back."""
    from tspsel.running import cores_for
    from tspsel.study.exporting import export
    from tspsel.study.performance import Question
    from tspsel.workspace import Workspace

    with Workspace.open(workspace) as store:
        written = export(
            store,
            parts or (),
            out,
            Question(distinct(sets), all_listed(solvers)),
            source,
            solutions=solutions,
            jobs=cores_for(jobs),
        )
    paths = {str(part): str(path) for part, path in written.items()}
    answer(as_json, {"path": str(out), **paths}, "\n".join(f"{part:<10} {path}" for part, path in paths.items()))
