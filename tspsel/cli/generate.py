import math
import statistics
from pathlib import Path
from typing import Annotated, Any

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    JobsOption,
    JsonOption,
    Measure,
    MeasureOption,
    NewSetOption,
    SchedulerOption,
    SeedOption,
    TimeLimitOption,
    WorkspaceOption,
)
from tspsel.cli.output import answer, figure


def run(
    kind: Annotated[str | None, typer.Argument(help="See `tspsel list generators`.  [default: a varied mix]")] = None,
    path: Annotated[Path | None, typer.Argument(help="For `tsplib`: a folder or an archive.")] = None,
    count: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many instances.")] = None,
    size: Annotated[str | None, typer.Option(metavar="N|LOW-HIGH", help="Cities, or jobs, in each.")] = None,
    seed: SeedOption = 0,
    set_name: NewSetOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the instances as files here.")] = None,
    easy: Annotated[
        str | None, typer.Option(metavar="SOLVER", help="For `evolved`: make them easy for this one.")
    ] = None,
    hard: Annotated[
        str | None, typer.Option(metavar="SOLVER", help="For `evolved`: make them hard for this one.")
    ] = None,
    measure: MeasureOption = Measure.SECONDS,
    time_limit: TimeLimitOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Make instances."""
    from tspsel.generators import Generator, Order, Sizes
    from tspsel.running import cores_for
    from tspsel.solvers import Solver
    from tspsel.study.arena import Contest
    from tspsel.study.generating import check_order, generate
    from tspsel.workspace import Workspace

    generator = Generator.load(kind) if kind else None
    order = Order(count, None if size is None else Sizes.parse(size), seed, path)
    contest = Contest(
        Solver.load(easy) if easy else None, Solver.load(hard) if hard else None, measure is Measure.EFFORT, time_limit
    )
    check_order(generator, order, contest, scheduler)
    set_name = set_name or (generator.name if generator else "varied")
    with Workspace.open(workspace, create=True) as store:
        harvest = generate(store, generator, order, contest, set_name, out, cores_for(jobs), scheduler)
    record: dict[str, Any] = {"set": set_name, "added": harvest.added}
    text = f"Added {harvest.added} instances to the set {set_name}."
    if harvest.added < harvest.made:
        text += f" It already held the other {harvest.made - harvest.added}."
    if ratios := {name: ratio for name, ratio in harvest.ratios.items() if math.isfinite(ratio)}:
        record |= {"ratio": statistics.median(ratios.values()), "ratios": ratios}
        meaning = (
            f"{hard} needs N times the {measure} of {easy}"
            if easy and hard
            else f"they are N times {'harder' if hard else 'easier'} than their ancestors"
        )
        text += f"\nOn fresh seeds {meaning.replace(' N ', ' ' + figure(record['ratio']) + ' ')}"
        text += f" (the median; from {figure(min(ratios.values()))} to {figure(max(ratios.values()))})."
    answer(as_json, record, text)
