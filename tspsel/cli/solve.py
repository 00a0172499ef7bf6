import signal
import time
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tspsel.arguments import comma_list, workspace_folder
from tspsel.cli import options
from tspsel.cli.output import answer, note_all
from tspsel.wording import figure

if TYPE_CHECKING:
    from tspsel.formats import Instance
    from tspsel.solving.solution import Solution

_LONGEST_SHOWN = 50


@options.reads_instances
def run(
    file: Annotated[Path, typer.Argument(show_default=False)],
    solver: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="See `tspsel list solvers`.  [default: the selected plan]"),
    ] = None,
    solvers: options.PlanSolvers = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME|PATH", help="Run this selector's plan, or guide --solver by this cost model."),
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="CPU time.  [default: what suits the instance]"),
    ] = None,
    target: Annotated[float | None, typer.Option(metavar="COST", help="Stop at this cost or below.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same search.")] = 0,
    jobs: Annotated[int, typer.Option(metavar="N", help="Cores to use.")] = 1,
    start: Annotated[str | None, typer.Option(metavar="ID", help="The first stop.")] = None,
    open_path: Annotated[bool, typer.Option("--open", help="Find a path that does not return.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write a .tour, .csv, .tsv, .geojson, .gpx or .kml file. A schedule is a table."
        ),
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the tour or the Gantt chart.")] = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
    **read_options: Any,
) -> None:
    """Find a tour or a schedule. Ctrl-C or SIGTERM stops early with the best one so far."""
    asked_at = time.time()
    from dataclasses import asdict

    from tspsel.formats import ReadOptions, read_instance
    from tspsel.formats.files import check_writable
    from tspsel.formats.writing import check_solution_path, write_solution
    from tspsel.report.plots import PLOT_SUFFIXES, check_plottable, plot_instance
    from tspsel.solving.solution import Interrupted
    from tspsel.solving.solving import SolveConfig, solve

    config = SolveConfig(
        solver,
        model,
        workspace_folder(workspace),
        time_limit,
        target,
        seed,
        jobs,
        start,
        open_path,
        comma_list(solvers),
    )
    if out and out.suffix.lower() in PLOT_SUFFIXES and not plot:
        out, plot = None, out
    instance = read_instance(file, ReadOptions.of(**read_options))
    note_all(instance.notes, file)
    if out:
        check_solution_path(out, instance)
    for path in filter(None, (out, plot)):
        check_writable(path, keeping=file)
    if plot:
        check_plottable(instance, plot)
    terminated = _interrupt_on_sigterm()
    try:
        solution = solve(instance, config, asked_at)
    except Interrupted as interruption:
        solution = interruption.solution
    note_all(solution.notes)
    found = getattr(solution, name := instance.problem.solution_key)
    record = {field: value for field, value in vars(solution).items() if field not in ("tour", "starts")}
    record |= {
        name: found.tolist(),
        "plan": list(map(asdict, solution.plan)),
        "proven": solution.proven,
        "gap": solution.gap,
    }
    try:
        if out:
            write_solution(out, instance, found, solution.cost, closed=not open_path)
        if plot:
            plot_instance(instance, plot, found, closed=not open_path)
    finally:  # Neither a closed pipe nor a full disk may cost the user both copies of the solution.
        answer(as_json, record | {"instance": str(file)}, f"{file}: {_text(instance, solution, whole=not out)}")
    if terminated or solution.status.failed:
        raise typer.Exit(128 + signal.SIGTERM if terminated else 1)


def _interrupt_on_sigterm() -> list[int]:
    """Makes SIGTERM do whatever Ctrl-C does at that moment. The signal is added to the returned list if it comes."""
    received: list[int] = []

    def handle(number: int, frame: FrameType | None) -> None:
        received.append(number)
        on_ctrl_c = signal.getsignal(signal.SIGINT)
        (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(number, frame)

    signal.signal(signal.SIGTERM, handle)
    return received


def _text(instance: "Instance", solution: "Solution", whole: bool) -> str:
    from tspsel.running import Status
    from tspsel.running.plans import describe

    problem = instance.problem
    text = f"{problem.cost_name} {figure(solution.cost, digits=7)} {problem.cost_unit}".rstrip()
    if solution.proven:
        text += ", proven optimal"
    elif solution.gap:
        text += f", at most {figure(max(100 * solution.gap, 0.001))}% above the optimum"
    text += f", found by {solution.solver} after {figure(solution.seconds)} s"
    if solution.plan:
        text += f" (plan: {describe(solution.plan)})"
    if solution.status.failed or solution.status is Status.INTERRUPTED:
        text += f" ({solution.status})"
    if not whole:
        return text
    if 0 < len(solution.tour) <= _LONGEST_SHOWN:
        ids = instance.city_ids
        return f"{text}\n" + (", " if instance.table else " ").join(ids[city] for city in solution.tour)
    return f"{text}\nUse --out FILE or --json to get the {problem.solution_name}."
