import time
from pathlib import Path
from typing import Annotated

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    IdOption,
    IndexOption,
    JsonOption,
    KeyOption,
    LatLonOption,
    SeedOption,
    TimeLimitOption,
    WorkspaceOption,
    XyOption,
    reading,
)
from tspsel.cli.output import answer, figure, note_all
from tspsel.errors import TspselError

_LONGEST_SHOWN = 50


def run(
    file: Annotated[Path, typer.Argument(show_default=False)],
    solver: Annotated[
        str | None, typer.Option(metavar="NAME", help="See `tspsel list solvers`.  [default: eax]")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|PATH", help="Run the solver that this model selects.")
    ] = None,
    time_limit: TimeLimitOption = None,
    target: Annotated[float | None, typer.Option(metavar="COST", help="Stop at this cost or below.")] = None,
    seed: SeedOption = 0,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Cores to use.")] = 1,
    start: Annotated[str | None, typer.Option(metavar="ID", help="The first stop.")] = None,
    open_path: Annotated[bool, typer.Option("--open", help="Find a path that does not return.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .tour file, or for .csv and .tsv the rows in order.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the tour.")] = None,
    xy: XyOption = None,
    latlon: LatLonOption = None,
    id_column: IdOption = None,
    key: KeyOption = None,
    index: IndexOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Find a tour. Ctrl-C stops early with the best one so far."""
    asked_at = time.time()
    from tspsel.formats import read_instance
    from tspsel.formats.files import check_writable
    from tspsel.formats.writing import check_tour_path, write_tour
    from tspsel.report.plots import PLOT_SUFFIXES, check_plottable, plot_instance
    from tspsel.running import cores_for
    from tspsel.solvers import Solver
    from tspsel.study.solving import Terms, solve

    if solver and model:
        raise TspselError("give --solver or --model, not both.")
    if out and out.suffix.lower() in PLOT_SUFFIXES and not plot:
        out, plot = None, out
    if out:
        check_tour_path(out)
    instance = read_instance(file, reading(xy, latlon, id_column, key, index))
    note_all(instance.notes, file)
    for path in filter(None, (out, plot)):
        check_writable(path, keeping=file)
    if plot:
        check_plottable(instance, plot)
    if model:
        from tspsel.study.advisers import Advisers
        from tspsel.study.selecting import select

        selection = select(Advisers("select", workspace, model), instance)
        note_all(selection.notes)
        solver = selection.solver
    terms = Terms(
        time_limit,
        target,
        seed,
        cores_for(jobs),
        None if start is None else instance.position(start),
        open_path,
    )
    solution = solve(instance, Solver.load(solver or "eax"), terms, asked_at)
    note_all(solution.notes)
    unit = f" {instance.tsp.metric.unit}".rstrip()
    proven = ", proven optimal" if solution.proven else ""
    text = f"{file}: cost {solution.cost}{unit}{proven}"
    text += f", found by {solution.solver} after {figure(solution.seconds)} s ({solution.status})"
    if not out and len(solution.tour) <= _LONGEST_SHOWN:
        ids = instance.city_ids
        text += "\n" + (", " if instance.table else " ").join(ids[city] for city in solution.tour)
    elif not out:
        text += "\nUse --out FILE or --json to get the tour."
    answer(as_json, vars(solution) | {"instance": str(file), "tour": solution.tour.tolist()}, text)
    if out:
        write_tour(out, instance, solution.tour, solution.cost, closed=not open_path)
    if plot:
        plot_instance(instance, plot, solution.tour, closed=not open_path)
    if solution.status.failed:
        raise typer.Exit(1)
