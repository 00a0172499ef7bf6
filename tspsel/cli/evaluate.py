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
from tspsel.cli.verdicts import noise_text, verdicts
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
        bool, typer.Option("--shuffle-labels", help="A control: train on shuffled results, and score on the real ones.")
    ] = False,
    calibration: Annotated[
        bool, typer.Option(help="Leave the baseline only as far as validation supports. It takes further fits.")
    ] = True,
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
    recipe = Recipe(
        question, source, seed, epochs, cores_for(jobs), device, percentages(split), time_limit, scheduler,
        calibrate=calibration, shuffle_labels=shuffle_labels,
    )  # fmt: skip
    with Workspace.open(workspace) as store:
        evaluation = cross_validate(store, list(models.values()), recipe, folds)
        results = {
            spec: evaluation.verdicts(plugin, evaluation.rotated_inputs(plugin, angle) if rotate else None)
            for spec, plugin in models.items()
        }
        records = compare(evaluation, results)
        for record, scores in zip(records, results.values(), strict=True):
            path = keep_predictions(evaluation, record["model"], scores, (rotate, angle))
            record |= {
                "rotated": rotate,
                "shuffled": shuffle_labels,
                "calibrated": calibration,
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
    parts += ["\n".join([f"{record['model']}:", *(f"  {line}" for line in verdicts(record))]) for record in records]
    if len(records) > 1:
        parts.append(_between_models(records))
    parts += noise_text(first)
    notes = ["p is the chance of so large a difference by luck, in either direction."]
    if first["folds"] > 1:
        notes.append("± is the standard deviation over folds.")
    if first["shuffled"] and "accuracy" in first:
        notes.append(
            "Scores are on the real labels. An uncalibrated accuracy that stays far above that of the commonest class "
            "with other values of --seed means a leak."
        )
    if cost := next((score for score in ("par10", "excess") if score in first and first["unit"] == "seconds"), None):
        notes.append("A model's own row is its plan. The time to predict is charged to that and to its pick.")
        for record in records:
            plan, pick = (
                " to ".join(shown(cost, end) for end in record[f"{s}_interval"]) for s in (cost, f"pick_{cost}")
            )
            notes.append(f"95% intervals of {record['model']}: plan {plan}, pick {pick}.")
    notes += [f"Predictions: {record['predictions']}" for record in records]
    return "\n\n".join([*parts, "\n".join(notes)])


def _between_models(records: list[dict[str, Any]]) -> str:
    rows = [
        [
            f"{one['model']} and {other['model']}",
            heading(metric.removeprefix("pick_"), one) + (" of the pick" if metric.startswith("pick_") else ""),
            one["better"][other["model"]][metric] or "neither",
            f"{p:.2g}",
        ]
        for one, other in combinations(records, 2)
        for metric, p in one["p_values"][other["model"]].items()
    ]
    return format_table(["between", "metric", "better", "p"], rows, text_columns=3)
