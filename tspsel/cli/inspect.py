from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tspsel.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from tspsel.cli.output import answer, for_each_instance
from tspsel.errors import TspselError

if TYPE_CHECKING:
    from tspsel.formats import Instance


def run(
    files: Annotated[list[Path], typer.Argument(show_default=False)],
    tour: Annotated[Path | None, typer.Option(metavar="FILE", help="Check and cost this tour.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the cities, and the tour.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Say how a file was read."""
    from tspsel.formats.files import check_writable
    from tspsel.formats.tours import read_tour
    from tspsel.report.plots import plot_instance

    if (tour or plot) and len(files) > 1:
        raise TspselError("--tour and --plot go with one file.")

    def inspect(path: Path, instance: "Instance") -> None:
        problem = instance.problem
        stops = read_tour(tour, instance) if tour else None
        record: dict[str, Any] = {
            "instance": str(path),
            "kind": problem.kind,
            "size": problem.size,
            "metric": problem.metric.name,
        }
        if problem.has_coordinates:
            record |= {"low": problem.data.min(axis=0).tolist(), "high": problem.data.max(axis=0).tolist()}
        record |= {"digest": problem.digest} | ({} if stops is None else {"tour_cost": problem.cost(stops)})
        if plot:
            check_writable(plot, keeping=path)
            plot_instance(instance, plot, stops)
        text = "\n".join(f"{key.replace('_', ' '):<10} {value}" for key, value in record.items())
        answer(as_json, record | {"notes": instance.notes}, text + "\n" * (len(files) > 1))

    for_each_instance(files, inspect)
