from pathlib import Path
from typing import Annotated

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    EpochsOption,
    JobsOption,
    JsonOption,
    Measure,
    MeasureOption,
    SetsOption,
    SolversOption,
    SourceOption,
    WorkspaceOption,
    all_listed,
    distinct,
)
from tspsel.cli.output import answer
from tspsel.errors import TspselError


def run(
    out: Annotated[Path, typer.Option(metavar="HTML", help="Where to write.")] = Path("tspsel-report.html"),
    sets: SetsOption = None,
    solvers: SolversOption = None,
    source: SourceOption = None,
    measure: MeasureOption = Measure.SECONDS,
    model: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The selectors to cross-validate.  [default: glance]")
    ] = None,
    epochs: EpochsOption = None,
    jobs: JobsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Write the study as one HTML file."""
    from tspsel.formats.files import check_writable
    from tspsel.models import Model
    from tspsel.report.page import write_report
    from tspsel.running import cores_for
    from tspsel.study.course import Recipe
    from tspsel.study.overview import overview
    from tspsel.study.performance import Question
    from tspsel.workspace import Workspace

    if out.suffix.lower() not in (".html", ".htm"):
        raise TspselError(f"--out {out} must name an .html file.")
    check_writable(out, keeping=workspace)
    models = [Model.load(spec).for_task("select") for spec in all_listed(model)]
    question = Question(distinct(sets), all_listed(solvers), effort=measure is Measure.EFFORT)
    with Workspace.open(workspace) as store:
        study = overview(store, Recipe(question, source, epochs=epochs, jobs=cores_for(jobs) if models else 1), models)
        sections = write_report(out, f"tspsel: {', '.join(question.sets) or workspace.resolve().name}", study)
    answer(as_json, {"path": str(out), "instances": len(study.entries), "sections": sections}, f"Wrote {out}.")
