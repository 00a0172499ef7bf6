from typing import Annotated, Any

import typer

from tspsel.cli import options
from tspsel.cli.conclusions import noise_text
from tspsel.cli.output import answer, format_table, log
from tspsel.wording import figure


def run(
    solvers: Annotated[list[str], typer.Option(metavar="A,B", help="See `tspsel list solvers`.", show_default=False)],
    sets: options.Sets = None,
    time_limit: options.RunLimit = None,
    runs: Annotated[
        int,
        typer.Option(metavar="N", help="Seeds for each solver and instance. 0 only finds the optima."),
    ] = 3,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    measure: options.Measure = "seconds",
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Repeat runs that crashed.")] = False,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
) -> None:
    """Time solvers on the instances. Only runs that are not stored yet are made."""
    from tspsel.labelling.labelling import LabellingInterrupted
    from tspsel.study import Study

    try:
        result = Study(workspace).label(
            solvers, set=sets, time_limit=time_limit, runs=runs, measure=measure, retry_failed=retry_failed,
            jobs=jobs, scheduler=scheduler,
        )  # fmt: skip
    except LabellingInterrupted as interruption:
        result = interruption.result
    parts = [f"Made {result.executed} runs, of which {result.failed} failed, and reused {result.reused}."]
    if result.solvers:
        parts.append(
            format_table(["solver", "wins", f"PAR10 ({measure})", "solved", "excess"], map(_row, result.solvers))
        )
    if len(result.solvers) > 1:
        parts += noise_text(vars(result))
    answer(as_json, vars(result), "\n\n".join(parts))
    if result.interrupted:
        log.warning("interrupted. The same command carries on from here.")
        raise typer.Exit(130)


def _row(solver: dict[str, Any]) -> list[str]:
    par10 = "-" if solver["par10"] is None else figure(solver["par10"])
    excess = "-" if solver["excess"] is None else f"{solver['excess']:.3%}"
    return [solver["solver"], f"{solver['wins']:.10g}", par10, f"{solver['solved']:.0%}", excess]
