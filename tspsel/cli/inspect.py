from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    IdOption,
    IndexOption,
    JsonOption,
    KeyOption,
    LatLonOption,
    NoRoadOption,
    WorkspaceOption,
    XyOption,
    reading,
)
from tspsel.cli.output import answer, for_each_instance
from tspsel.errors import TspselError

if TYPE_CHECKING:
    from tspsel.formats import Instance


def run(
    files: Annotated[list[Path], typer.Argument(show_default=False)],
    tour: Annotated[Path | None, typer.Option(metavar="FILE", help="Check and cost this tour or schedule.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the cities, and the tour.")] = None,
    xy: XyOption = None,
    latlon: LatLonOption = None,
    id_column: IdOption = None,
    key: KeyOption = None,
    index: IndexOption = None,
    no_road: NoRoadOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Say how a file was read."""
    import numpy as np

    from tspsel.formats.files import check_writable
    from tspsel.formats.roads import first_missing_road
    from tspsel.formats.tours import read_tour
    from tspsel.problems.paths import Route
    from tspsel.report.plots import plot_instance

    if (tour or plot) and len(files) > 1:
        raise TspselError("--tour and --plot go with one file.")

    def inspect(label: str, instance: "Instance") -> None:
        stops = read_tour(tour, instance) if tour else instance.tour
        record = {"instance": label, **_describe(instance)}
        if stops is not None:
            if leg := first_missing_road(instance, stops, closed=False):
                raise TspselError(f"the tour goes {leg}, where there is no road.")
            if leg := first_missing_road(instance, stops, closed=True):
                cost = Route(instance.tsp, open=True).cost(np.asarray(stops))
                raise TspselError(f"the tour cannot return: there is no road {leg}. As a path it costs {cost:.10g}.")
            record["tour_cost"] = instance.problem.cost(stops)
        if plot:
            if label != str(files[0]) and index is None:
                raise TspselError("the file holds several instances. Choose one to draw with --index.")
            check_writable(plot, keeping=files[0])
            plot_instance(instance, plot, stops)
        text = "\n".join(f"{key.replace('_', ' '):<10} {value}" for key, value in record.items())
        answer(as_json, record | {"notes": instance.notes}, text + "\n" * (len(files) > 1))

    for_each_instance(files, reading(xy, latlon, id_column, key, index, no_road), inspect)


def _describe(instance: "Instance") -> dict[str, Any]:
    from tspsel.problems import JobShop

    problem = instance.problem
    facts = {"format": instance.format, "kind": problem.kind, "size": problem.size, "metric": problem.metric_name}
    if isinstance(problem, JobShop):
        facts |= {"jobs": len(problem.machines), "machines": problem.machine_count}
    elif problem.has_coordinates:
        facts |= {"unit": problem.metric.unit} if problem.metric.unit else {}
        facts |= {"low": problem.data.min(axis=0).tolist(), "high": problem.data.max(axis=0).tolist()}
    if instance.ids:
        facts["ids"] = f"{instance.ids[0]} ... {instance.ids[-1]}"
    return facts | {"digest": problem.digest}
