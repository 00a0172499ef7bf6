from typing import TYPE_CHECKING, Annotated, Any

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
from tspsel.cli.output import answer, figure, log
from tspsel.cli.scores import score_table

if TYPE_CHECKING:
    from tspsel.study.scores import HeldOut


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
    from tspsel.study.course import Recipe
    from tspsel.study.performance import Question
    from tspsel.study.scores import HeldOut, means
    from tspsel.study.targets import habit
    from tspsel.study.training import train
    from tspsel.workspace import Workspace

    plugin = Model.load(model or task.default_model)
    question = Question(
        distinct(sets), all_listed(solvers), effort=measure is Measure.EFFORT, task=task.value, hard_above=hard_above
    )
    recipe = Recipe(question, source, seed, epochs, cores_for(jobs), device, percentages(split))
    with Workspace.open(workspace) as store:
        trained, verdicts, left_out = train(store, plugin, plugin.name if name is None else name, recipe)
    card, held_out = trained.card, HeldOut.of(verdicts)
    scores, habit_name = means(verdicts), habit(task.value, held_out.sbs)
    record: dict[str, Any] = {
        "name": trained.name,
        "model": plugin.spec,
        "path": str(trained.path.resolve()),
        "task": card.task,
        "solvers": card.solvers,
        "unit": card.unit,
        "instances": card.instances + held_out.instances,
        "held_out": held_out.instances,
        "left_out": left_out,
        **{key: getattr(held_out, key) for key in ("sbs", "gap_closed", "beats_baseline")},
        **scores,
    }
    parts = [f"Trained {plugin.spec} on {card.instances} instances, and stored it as {trained.path}."]
    parts.append(score_table([record | {"model": trained.name}], f"on {held_out.instances} held-out instances"))
    parts.append(_verdict(held_out, habit_name))
    if card.hard_above is not None:
        record["hard_above"] = card.hard_above
        parts.append(f"Hard means a PAR10 above {figure(card.hard_above)} ({card.unit}) for the best solver.")
    if as_json and not held_out.beats_baseline:
        log.warning("%s", _verdict(held_out, habit_name))
    answer(as_json, record, "\n\n".join(parts))


def _verdict(held_out: "HeldOut", baseline: str) -> str:
    if not held_out.beats_baseline:
        why = "which was right on every one" if held_out.gap_closed is None else "so label more instances"
        return f"The model does no better than {baseline}, {why}."
    closes = f"closes {held_out.gap_closed:.0%} of the gap to the oracle" if held_out.gap_closed else "does better"
    verdict = f"Compared with {baseline}, the model {closes}"
    by_chance = held_out.sbs_cost - held_out.model_cost < 2 * held_out.standard_error
    return f"{verdict}, but on this many instances that may be chance." if by_chance else f"{verdict}."
