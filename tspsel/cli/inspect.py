from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tspsel.cli import options
from tspsel.cli.output import answer, for_each_instance
from tspsel.errors import TspselError

if TYPE_CHECKING:
    from tspsel.formats import Instance


@options.reads_instances
def run(
    files: options.Files,
    tour: Annotated[Path | None, typer.Option(metavar="FILE", help="Check and cost this tour or schedule.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the cities, and the tour.")] = None,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
    **read_options: Any,
) -> None:
    """Say how a file was read."""
    import numpy as np

    from tspsel.formats.files import check_writable
    from tspsel.formats.tours import read_tour
    from tspsel.report.plots import plot_instance
    from tspsel.solving.inspecting import describe_instance

    if (tour or plot) and len(files) > 1:
        raise TspselError("--tour and --plot go with one file.")

    def inspect(label: str, instance: "Instance") -> None:
        given = read_tour(tour, instance) if tour else instance.tour
        solution = None if given is None else np.asarray(given)
        record = {"instance": label, **describe_instance(instance, solution)}
        if plot:
            if label != str(files[0]) and read_options["index"] is None:
                raise TspselError("the file holds several instances. Choose one to draw with --index.")
            check_writable(plot, keeping=files[0])
            plot_instance(instance, plot, solution)
        text = "\n".join(f"{key.replace('_', ' '):<10} {value}" for key, value in record.items())
        answer(as_json, record | {"notes": instance.notes}, f"{text}\n" if len(files) > 1 else text)

    for_each_instance(files, read_options, inspect)
