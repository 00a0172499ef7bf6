from pathlib import Path
from typing import Annotated, Any

import typer

from tspsel.cli import options
from tspsel.cli.output import answer
from tspsel.wording import figure


def run(
    kind: Annotated[str | None, typer.Argument(help="See `tspsel list generators`.  [default: a varied mix]")] = None,
    path: Annotated[Path | None, typer.Argument(help="For `tsplib`: a folder or an archive.")] = None,
    count: Annotated[int | None, typer.Option(metavar="N", help="How many instances.")] = None,
    size: Annotated[str | None, typer.Option(metavar="N|LOW-HIGH", help="Cities, or jobs, in each.")] = None,
    seed: options.Seed = 0,
    set_name: options.NewSet = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the instances as files here.")] = None,
    easy: Annotated[
        str | None, typer.Option(metavar="SOLVER", help="For `evolved`: make them easy for this one.")
    ] = None,
    hard: Annotated[
        str | None, typer.Option(metavar="SOLVER", help="For `evolved`: make them hard for this one.")
    ] = None,
    measure: options.Measure = "seconds",
    time_limit: options.RunLimit = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
) -> None:
    """Make instances."""
    from tspsel.study import Study

    result = Study(workspace).generate(
        kind, path, count=count, size=size, seed=seed, set=set_name, out=out,
        easy=easy, hard=hard, measure=measure, time_limit=time_limit, jobs=jobs, scheduler=scheduler,
    )  # fmt: skip
    record: dict[str, Any] = {"set": result.set, "added": result.added}
    text = f"Added {result.added} instances to the set {result.set}."
    if result.duplicates:
        text += f" It already held the other {result.duplicates}."
    if result.ratio is not None:
        record |= {"ratio": result.ratio, "ratios": result.ratios}
        ratio, least, most = map(figure, (result.ratio, min(result.ratios.values()), max(result.ratios.values())))
        if easy and hard:
            meaning = f"{hard} needs {ratio} times the {measure} of {easy}"
        else:
            meaning = f"they are {ratio} times {'harder' if hard else 'easier'} than their ancestors"
        text += f"\nOn fresh seeds {meaning} (the median; from {least} to {most})."
    answer(as_json, record, text)
