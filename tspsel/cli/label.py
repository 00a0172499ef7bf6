import math
from typing import Annotated, Any

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    JobsOption,
    JsonOption,
    Measure,
    MeasureOption,
    SchedulerOption,
    SetsOption,
    TimeLimitOption,
    WorkspaceOption,
    all_listed,
    distinct,
)
from tspsel.cli.output import answer, figure, format_table, log
from tspsel.cli.verdicts import noise_text
from tspsel.errors import TspselError


def run(
    solvers: Annotated[list[str], typer.Option(metavar="A,B", help="See `tspsel list solvers`.", show_default=False)],
    sets: SetsOption = None,
    time_limit: TimeLimitOption = None,
    runs: Annotated[
        int,
        typer.Option(
            min=0, max=10_000, metavar="N", help="Seeds for each solver and instance. 0 only finds the optima."
        ),
    ] = 3,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    measure: MeasureOption = Measure.SECONDS,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Repeat runs that crashed.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Time solvers on the instances. Only runs that are not stored yet are made."""
    from tspsel.running import cores_for
    from tspsel.solvers import Solver
    from tspsel.study.labelling import Campaign, label
    from tspsel.study.standings import standings
    from tspsel.workspace import Workspace

    chosen = {solver.spec: solver for solver in map(Solver.load, all_listed(solvers))}
    if not chosen:
        raise TspselError("--solvers names none. See `tspsel list solvers`.")
    campaign = Campaign(list(chosen.values()), runs, time_limit, retry_failed, effort=measure is Measure.EFFORT)
    with Workspace.open(workspace) as store:
        tally = label(store, store.entries(*distinct(sets)), campaign, cores_for(jobs), scheduler)
        results: dict[str, Any] = {"solvers": []} if tally.interrupted else standings(store, distinct(sets), campaign)
    text = f"Made {tally.executed} runs, of which {tally.failed} failed, and reused {tally.reused}."
    tables = [_table(results["solvers"], measure)] if results["solvers"] else []
    answer(as_json, vars(tally) | results, "\n\n".join([text, *tables, *noise_text(results)]))
    if tally.interrupted:
        log.warning("interrupted. The same command carries on from here.")
        raise typer.Exit(130)


def _table(rows: list[dict[str, Any]], measure: Measure) -> str:
    def shown(value: float | None, form: Any) -> str:
        return "-" if value is None or not math.isfinite(value) else form(value)

    return format_table(
        ["solver", "wins", f"PAR10 ({measure})", "solved", "excess"],
        (
            [
                row["solver"],
                f"{row['wins']:.10g}",
                shown(row["par10"], figure),
                f"{row['solved']:.0%}",
                shown(row["excess"], "{:.3%}".format),
            ]
            for row in rows
        ),
    )
