from typing import Annotated, Any

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    DeviceOption,
    EpochsOption,
    HardAboveOption,
    JobsOption,
    JsonOption,
    Measure,
    MeasureOption,
    ModelOption,
    SeedOption,
    SetsOption,
    SolversOption,
    SourceOption,
    SplitOption,
    Task,
    TaskOption,
    WorkspaceOption,
    all_listed,
    distinct,
    percentages,
)
from tspsel.cli.output import answer, figure, note_all
from tspsel.cli.scores import score_table
from tspsel.cli.verdicts import noise_text, verdicts


def run(
    model: ModelOption = None,
    task: TaskOption = Task.SELECT,
    sets: SetsOption = None,
    solvers: SolversOption = None,
    source: SourceOption = None,
    measure: MeasureOption = Measure.SECONDS,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Store it under this name.  [default: the model's]")
    ] = None,
    hard_above: HardAboveOption = None,
    split: SplitOption = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    jobs: JobsOption = None,
    device: DeviceOption = "cpu",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Fit a model, score it on held-out instances, and store it."""
    from tspsel.models import Model
    from tspsel.running import cores_for
    from tspsel.study.advisers import fallbacks
    from tspsel.study.course import Recipe
    from tspsel.study.performance import Question
    from tspsel.study.training import train
    from tspsel.workspace import Workspace

    plugin = Model.load(model or task.default_model)
    question = Question(
        distinct(sets), all_listed(solvers), effort=measure is Measure.EFFORT, task=task.value, hard_above=hard_above
    )
    recipe = Recipe(question, source, seed, epochs, cores_for(jobs), device, percentages(split))
    with Workspace.open(workspace) as store:
        trained, study = train(store, plugin, plugin.name if name is None else name, recipe)
    card, held_out = trained.card, trained.card.held_out["instances"]
    record: dict[str, Any] = {
        "name": trained.name,
        "model": plugin.spec,
        "path": str(trained.path.resolve()),
        "task": card.task,
        "solvers": card.solvers,
        "unit": card.unit,
        **card.held_out,
        "instances": card.instances + held_out,
        "held_out": held_out,
        **study,
    }
    parts = [f"Trained {plugin.spec} on {card.instances} instances, and stored it as {trained.path}."]
    parts.append(score_table([record | {"model": trained.name}], f"on {held_out} held-out instances"))
    parts += ["\n".join(verdicts(record)), *noise_text(record)]
    if card.hard_above is not None:
        record["hard_above"] = card.hard_above
        parts.append(f"Hard means a PAR10 above {figure(card.hard_above)} ({card.unit}) for the best solver.")
    answer(as_json, record, "\n\n".join(parts))
    note_all(fallbacks(trained))
