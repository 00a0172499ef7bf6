from typing import TYPE_CHECKING, Annotated, Any

import typer

from tspsel.cli.options import (
    DEFAULT_WORKSPACE,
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
    epochs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Run exactly N.  [default: stop when it stops improving]"),
    ] = None,
    seed: SeedOption = 0,
    jobs: JobsOption = None,
    device: Annotated[str, typer.Option(metavar="cpu|cuda|mps", help="Where to train.")] = "cpu",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Fit a selector, score it on held-out instances, and store it."""
    from tspsel.models import Model
    from tspsel.running import cores_for
    from tspsel.study.performance import Question
    from tspsel.study.training import Recipe, train
    from tspsel.workspace import Workspace

    plugin = Model.load(model)
    question = Question(set_name, comma_list(solvers), effort=measure is Measure.EFFORT)
    recipe = Recipe(plugin.name if name is None else name, question, source, seed, epochs, cores_for(jobs), device)
    with Workspace.open(workspace) as store:
        trained, held_out, left_out = train(store, plugin, recipe)
    card = trained.card
    record: dict[str, Any] = {
        "name": trained.name,
        "model": plugin.spec,
        "path": str(trained.path.resolve()),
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
    if card.unit != "error":
        costs = {
            "pick_par10": held_out.pick_cost,
            "sbs_par10": held_out.sbs_cost,
            "vbs_par10": held_out.vbs_cost,
        }
        record |= costs
        header.append(f"PAR10 ({card.unit})")
        rows = [[*row, figure(cost)] for row, cost in zip(rows, costs.values(), strict=True)]
    if as_json and not held_out.beats_baseline:
        log.warning("%s", _verdict(held_out))
    stored = f"Trained {plugin.spec} on {card.instances} instances, and stored it as {trained.path}."
    answer(as_json, record, "\n\n".join([stored, format_table(header, rows), _verdict(held_out)]))


def _verdict(held_out: "HeldOut") -> str:
    baseline = f"always running {held_out.sbs}"
    if not held_out.beats_baseline:
        why = (
            "which was the best on every one" if held_out.gap_closed is None else "so run that, or label more instances"
        )
        return f"The model does no better than {baseline}, {why}."
    verdict = f"The model closes {held_out.gap_closed:.0%} of the gap between {baseline} and the oracle"
    by_chance = held_out.sbs_cost - held_out.pick_cost < 2 * held_out.standard_error
    return f"{verdict}, but on this many instances that may be chance." if by_chance else f"{verdict}."
