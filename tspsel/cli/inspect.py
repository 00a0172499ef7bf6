from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tspsel.arguments import workspace_folder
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
    """Say how a file was read, or how a trained model was made."""
    import numpy as np

    from tspsel.formats.files import check_writable
    from tspsel.formats.tours import read_tour
    from tspsel.report.plots import plot_instance
    from tspsel.selection.model_files import ModelStore
    from tspsel.solving.inspecting import describe_instance, describe_model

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
        show(record, {"notes": instance.notes})

    def show(record: dict[str, Any], only_in_json: dict[str, Any]) -> None:
        width = max(10, *map(len, record))
        text = "\n".join(f"{key.replace('_', ' '):<{width}} {_words(value)}" for key, value in record.items())
        answer(as_json, only_in_json | record, f"{text}\n" if len(files) > 1 else text)

    store = ModelStore(workspace_folder(workspace))
    models = [file for file in files if store.is_model(file)]
    if models and (tour or plot):
        raise TspselError("--tour and --plot are for instances, and this is a model.")
    for trained in map(store.find, models):
        facts = describe_model(trained)
        show(
            {key: value for key, value in facts.items() if value or value == 0},
            facts | {"held_out": trained.card.held_out},
        )
    for_each_instance([file for file in files if file not in models], read_options, inspect)


def _words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_words(part)}" for key, part in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
