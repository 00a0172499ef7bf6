import signal
import time
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Annotated

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    IdOption,
    IndexOption,
    JsonOption,
    KeyOption,
    LatLonOption,
    NoRoadOption,
    SeedOption,
    WorkspaceOption,
    XyOption,
    positive,
    reading,
)
from tspsel.cli.output import answer, figure, note_all
from tspsel.errors import TspselError

if TYPE_CHECKING:
    from tspsel.formats import Instance
    from tspsel.study.solving import Solution

_LONGEST_SHOWN = 50


def run(
    file: Annotated[Path, typer.Argument(show_default=False)],
    solver: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="See `tspsel list solvers`.  [default: the selected plan]"),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME|PATH", help="Run this selector's plan, or guide --solver by this cost model."),
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(callback=positive, metavar="SECONDS", help="CPU time.  [default: what suits the instance]"),
    ] = None,
    target: Annotated[float | None, typer.Option(metavar="COST", help="Stop at this cost or below.")] = None,
    seed: SeedOption = 0,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Cores to use.")] = 1,
    start: Annotated[str | None, typer.Option(metavar="ID", help="The first stop.")] = None,
    open_path: Annotated[bool, typer.Option("--open", help="Find a path that does not return.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write a .tour, .csv, .tsv, .geojson, .gpx or .kml file. A schedule is a table."
        ),
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the tour or the Gantt chart.")] = None,
    xy: XyOption = None,
    latlon: LatLonOption = None,
    id_column: IdOption = None,
    key: KeyOption = None,
    index: IndexOption = None,
    no_road: NoRoadOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Find a tour or a schedule. Ctrl-C or SIGTERM stops early with the best one so far."""
    asked_at = time.time()
    from dataclasses import asdict

    from tspsel.formats import read_instance
    from tspsel.formats.files import check_writable
    from tspsel.formats.writing import check_tour_path
    from tspsel.report.plots import PLOT_SUFFIXES, check_plottable
    from tspsel.running import cores_for
    from tspsel.solvers import Solver
    from tspsel.study.advisers import Advisers
    from tspsel.study.solving import Interrupted, Terms, solve

    if solver and model and not Solver.load(solver).wants_guess:
        raise TspselError("give --solver or --model, not both, unless the solver is guided.")
    if out and out.suffix.lower() in PLOT_SUFFIXES and not plot:
        out, plot = None, out
    instance = read_instance(file, reading(xy, latlon, id_column, key, index, no_road))
    note_all(instance.notes, file)
    if out:
        check_tour_path(out, instance)
    for path in filter(None, (out, plot)):
        check_writable(path, keeping=file)
    if plot:
        check_plottable(instance, plot)
    guide = (
        Advisers("cost", workspace, model).model_for(instance.problem)[0].path.resolve() if solver and model else None
    )
    how = Solver.load(solver) if solver else Advisers("select", workspace if model else None, model)
    first = None if start is None else instance.position(start)
    terms = Terms(time_limit, target, seed, cores_for(jobs), first, open_path, guide)
    terminated = _interrupt_on_sigterm()
    try:
        solution = solve(instance, how, terms, asked_at)
    except Interrupted as interruption:
        solution = interruption.solution
    note_all(solution.notes)
    record = {key: value for key, value in vars(solution).items() if key not in ("tour", "starts")}
    record |= {"tour": solution.tour.tolist()} if solution.starts is None else {"starts": solution.starts.tolist()}
    record |= {"plan": list(map(asdict, solution.plan)), "proven": solution.proven, "gap": solution.gap}
    try:
        _write(instance, solution, out, plot, closed=not open_path)
    finally:  # Neither a closed pipe nor a full disk may cost the user both copies of the solution.
        answer(as_json, record | {"instance": str(file)}, f"{file}: {_text(instance, solution, whole=not out)}")
    if terminated or solution.status.failed:
        raise typer.Exit(128 + signal.SIGTERM if terminated else 1)


def _interrupt_on_sigterm() -> list[int]:
    """Has SIGTERM do what Ctrl-C does at that moment. The list gets the signal if it comes."""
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

    touring, cost = solution.starts is None, _digits(solution.cost)
    text = f"cost {cost} {instance.tsp.metric.unit}".rstrip() if touring else f"makespan {cost}"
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
    if touring and len(solution.tour) <= _LONGEST_SHOWN:
        ids = instance.city_ids
        return f"{text}\n" + (", " if instance.table else " ").join(ids[city] for city in solution.tour)
    return f"{text}\nUse --out FILE or --json to get the {'tour' if touring else 'schedule'}."


def _digits(cost: float) -> str:
    """All of a whole number, and otherwise seven significant digits."""
    return f"{cost:.0f}" if isinstance(cost, int) or abs(cost) >= 1e6 else f"{cost:.7g}"


def _write(instance: "Instance", solution: "Solution", out: Path | None, plot: Path | None, closed: bool) -> None:
    from tspsel.formats.writing import write_schedule, write_tour
    from tspsel.problems import JobShop
    from tspsel.report.gantt import plot_schedule
    from tspsel.report.plots import plot_instance

    if isinstance(instance.problem, JobShop) and solution.starts is not None:
        if out:
            write_schedule(out, instance.problem, solution.starts)
        if plot:
            plot_schedule(instance.problem, instance.name, solution.starts, plot)
        return
    if out:
        write_tour(out, instance, solution.tour, solution.cost, closed=closed)
    if plot:
        plot_instance(instance, plot, solution.tour, closed=closed)
