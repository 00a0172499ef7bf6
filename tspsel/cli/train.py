from typing import Annotated

import typer

from tspsel.cli import options
from tspsel.cli.conclusions import conclusions, noise_text
from tspsel.cli.output import answer
from tspsel.cli.scores import score_table
from tspsel.wording import figure


def run(
    model: options.Model = None,
    task: options.Task = "select",
    sets: options.Sets = None,
    solvers: options.Solvers = None,
    source: options.Source = None,
    measure: options.Measure = "seconds",
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Store it under this name.  [default: the model's]")
    ] = None,
    hard_above: options.HardAbove = None,
    split: options.Split = None,
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    device: options.Device = "cpu",
    workspace: options.Workspace = None,
    as_json: options.Json = False,
) -> None:
    """Fit a model, score it on held-out instances, and store it."""
    from tspsel.selection.model_files import ModelStore
    from tspsel.study import Study

    study = Study(workspace)
    result = study.train(
        model, task=task, name=name, set=sets, solvers=solvers, source=source, measure=measure,
        hard_above=hard_above, split=split, epochs=epochs, seed=seed, jobs=jobs, device=device,
    )  # fmt: skip
    record, path = vars(result), ModelStore(study.folder).path(result.name)
    parts = [f"Trained {result.model} on {result.instances - result.held_out} instances, and stored it as {path}."]
    parts.append(score_table([record | {"model": result.name}], f"on {result.held_out} held-out instances"))
    parts += ["\n".join(conclusions(record)), *noise_text(record)]
    if result.hard_above is not None:
        parts.append(f"Hard means a PAR10 above {figure(result.hard_above)} ({result.unit}) for the best solver.")
    answer(as_json, record, "\n\n".join(parts))
