import math
from itertools import combinations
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
    SchedulerOption,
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
    positive,
)
from tspsel.cli.output import answer, format_table, printable
from tspsel.cli.scores import heading, score_table, shown
from tspsel.errors import TspselError


def run(
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="See `tspsel list models`.  [default: mp-ge, or bounded for cost]"),
    ] = None,
    task: TaskOption = Task.SELECT,
    sets: SetsOption = None,
    solvers: SolversOption = None,
    source: SourceOption = None,
    measure: MeasureOption = Measure.SECONDS,
    folds: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="[default: those imported, or 10 stratified ones]")
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(
            callback=positive, metavar="SECONDS", help="Score the tours by then, not the time to the optimum."
        ),
    ] = None,
    hard_above: HardAboveOption = None,
    split: SplitOption = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    rotate: Annotated[bool, typer.Option("--rotate", help="Turn each test instance by a random angle.")] = False,
    angle: Annotated[float | None, typer.Option(metavar="DEGREES", help="Turn them all by this one.")] = None,
    shuffle_labels: Annotated[
        bool, typer.Option("--shuffle-labels", help="A control: every model should then score chance.")
    ] = False,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    device: DeviceOption = "cpu",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Cross-validate models on the same folds. Finished folds are kept, so it can be stopped and run again."""
    from tspsel.models import Model
    from tspsel.running import cores_for
    from tspsel.study.comparison import compare, keep_predictions
    from tspsel.study.course import Recipe
    from tspsel.study.evaluation import cross_validate
    from tspsel.study.performance import Question
    from tspsel.workspace import Workspace

    specs = all_listed(model or [task.default_model])
    models = {plugin.spec: plugin.for_task(task.value) for plugin in map(Model.load, specs)}
    if folds and split:
        raise TspselError("give --folds or --split, not both.")
    if time_limit and task is not Task.SELECT:
        raise TspselError("--time-limit is for --task select.")
    if not models:
        raise TspselError("--model names none. See `tspsel list models`.")
    if angle is not None and not math.isfinite(angle):
        raise TspselError("--angle must be a number of degrees.")
    rotate = rotate or angle is not None
    question = Question(
        distinct(sets), all_listed(solvers), effort=measure is Measure.EFFORT, task=task.value, hard_above=hard_above
    )
    recipe = Recipe(question, source, seed, epochs, cores_for(jobs), device, percentages(split), time_limit, scheduler)
    with Workspace.open(workspace) as store:
        evaluation = cross_validate(store, list(models.values()), recipe, folds, shuffle_labels)
        results = {
            spec: evaluation.verdicts(plugin, evaluation.rotated_inputs(plugin, angle) if rotate else None)
            for spec, plugin in models.items()
        }
        records = compare(evaluation, results)
        for record, verdicts in zip(records, results.values(), strict=True):
            path = keep_predictions(evaluation, record["model"], verdicts, (rotate, angle))
            record |= {
                "rotated": rotate,
                "shuffled": shuffle_labels,
                "fitted": evaluation.fitted,
                "predictions": str(path),
            }
    if as_json:
        for record in records:
            answer(True, record, "")
    else:
        print(printable(_text(records)))


def _text(records: list[dict[str, Any]]) -> str:
    first = records[0]
    title = (
        f"{first['instances']} {'rotated ' * first['rotated']}instances" + " with shuffled labels" * first["shuffled"]
    )
    parts = [score_table(records, title + f", {first['folds']} folds" * (first["folds"] > 1))]
    if pairs := list(combinations(records, 2)):
        tests = {f"{one['model']} and {other['model']}": one["p_values"][other["model"]] for one, other in pairs}
        tested = list({score: None for chances in tests.values() for score in chances if "pick" not in score})
        rows = [[pair, *(f"{p[score]:.2g}" if score in p else "" for score in tested)] for pair, p in tests.items()]
        parts.append(format_table(["p between", *(heading(score, first) for score in tested)], rows))
    notes = ["p is the chance of so large a difference by luck, in the first table from the row below the models."]
    notes += ["± is the standard deviation over folds."] * (first["folds"] > 1)
    if cost := next((score for score in ("par10", "excess") if score in first and first["unit"] == "seconds"), None):
        notes.append("A model's own row is its plan. The time to predict is charged to that and to its pick.")
        for record in records:
            plan, pick = (
                " to ".join(shown(cost, end) for end in record[f"{s}_interval"]) for s in (cost, f"pick_{cost}")
            )
            notes.append(f"95% intervals of {record['model']}: plan {plan}, pick {pick}.")
    notes += [f"Predictions: {record['predictions']}" for record in records]
    return "\n\n".join([*parts, "\n".join(notes)])
