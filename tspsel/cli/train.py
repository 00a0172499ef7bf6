from typing import TYPE_CHECKING, Annotated, Any

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
    DeviceOption,
    EpochsOption,
    JobsOption,
    JsonOption,
    Measure,
    MeasureOption,
    SeedOption,
    SetOption,
    SolversOption,
    SourceOption,
    Task,
    TaskOption,
    WorkspaceOption,
    comma_list,
)
from tspsel.cli.output import answer, figure, format_table, log

if TYPE_CHECKING:
    from tspsel.study.scores import HeldOut


def run(
    model: Annotated[str, typer.Option(metavar="NAME", help="See `tspsel list models`.")] = "mp-ge",
    task: TaskOption = Task.SELECT,
    set_name: SetOption = None,
    solvers: SolversOption = None,
    source: SourceOption = None,
    measure: MeasureOption = Measure.SECONDS,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Store it under this name.  [default: the model's]")
    ] = None,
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
    from tspsel.study.scores import HeldOut
    from tspsel.study.training import train
    from tspsel.workspace import Workspace

    plugin = Model.load(model)
    question = Question(set_name, comma_list(solvers), effort=measure is Measure.EFFORT, task=task.value)
    recipe = Recipe(question, source, seed, epochs, cores_for(jobs), device)
    with Workspace.open(workspace) as store:
        trained, verdicts, left_out = train(store, plugin, plugin.name if name is None else name, recipe)
    card, held_out = trained.card, HeldOut.of(verdicts)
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
        **{key: getattr(held_out, key) for key in ("accuracy", "sbs", "sbs_accuracy", "gap_closed", "beats_baseline")},
    }
    rows = [
        [trained.name, f"{held_out.accuracy:.0%}"],
        [f"always {held_out.sbs}", f"{held_out.sbs_accuracy:.0%}"],
        ["oracle", "100%"],
    ]
    header = [f"on {held_out.instances} held-out instances", "accuracy"]
    if "pick_par10" in verdicts:
        costs = {key: float(verdicts[key].mean()) for key in ("pick_par10", "sbs_par10", "vbs_par10")}
        record |= costs
        header.append(f"PAR10 ({card.unit})")
        rows = [[*row, figure(cost)] for row, cost in zip(rows, costs.values(), strict=True)]
    parts = [f"Trained {plugin.spec} on {card.instances} instances, and stored it as {trained.path}."]
    parts += [format_table(header, rows), _verdict(held_out, task)]
    if card.hard_above is not None:
        record["hard_above"] = card.hard_above
        parts.append(f"Hard means a PAR10 above {figure(card.hard_above)} ({card.unit}) for the best solver.")
    if "mse" in verdicts:
        record |= {key: float(verdicts[key].mean()) for key in ("mse", "baseline_mse")}
        off, plain = (figure(10 ** record[key] ** 0.5) for key in ("mse", "baseline_mse"))
        parts[-1] += f" Predictions are typically off by a factor of {off}, and guesses from size alone by {plain}."
    if as_json and not held_out.beats_baseline:
        log.warning("%s", _verdict(held_out, task))
    answer(as_json, record, "\n\n".join(parts))


def _verdict(held_out: "HeldOut", task: Task) -> str:
    baseline = f"always {'running' if task is Task.SELECT else 'saying'} {held_out.sbs}"
    if not held_out.beats_baseline:
        why = "which was right on every one" if held_out.gap_closed is None else "so label more instances"
        return f"The model does no better than {baseline}, {why}."
    verdict = f"The model closes {held_out.gap_closed:.0%} of the gap between {baseline} and the oracle"
    by_chance = held_out.sbs_cost - held_out.pick_cost < 2 * held_out.standard_error
    return f"{verdict}, but on this many instances that may be chance." if by_chance else f"{verdict}."
