import math
from itertools import combinations
from typing import Annotated, Any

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
from tspsel.cli.output import answer, figure, format_table, printable
from tspsel.errors import TspselError


def run(
    model: Annotated[str, typer.Option(metavar="A,B", help="See `tspsel list models`.")] = "mp-ge",
    task: TaskOption = Task.SELECT,
    set_name: SetOption = None,
    solvers: SolversOption = None,
    source: SourceOption = None,
    measure: MeasureOption = Measure.SECONDS,
    folds: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="[default: those imported, or 10 stratified ones]")
    ] = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    rotate: Annotated[bool, typer.Option("--rotate", help="Turn each test instance by a random angle.")] = False,
    angle: Annotated[float | None, typer.Option(metavar="DEGREES", help="Turn them all by this one.")] = None,
    shuffle_labels: Annotated[
        bool, typer.Option("--shuffle-labels", help="A control: every model should then score chance.")
    ] = False,
    jobs: JobsOption = None,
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

    models = {plugin.spec: plugin for plugin in map(Model.load, comma_list(model))}
    if not models:
        raise TspselError("--model names none. See `tspsel list models`.")
    if angle is not None and not math.isfinite(angle):
        raise TspselError("--angle must be a number of degrees.")
    rotate = rotate or angle is not None
    question = Question(set_name, comma_list(solvers), effort=measure is Measure.EFFORT, task=task.value)
    recipe = Recipe(question, source, seed, epochs, cores_for(jobs), device)
    with Workspace.open(workspace) as store:
        evaluation = cross_validate(store, list(models.values()), recipe, folds, shuffle_labels)
        results = {
            spec: evaluation.verdicts(plugin, evaluation.rotated_inputs(plugin, angle) if rotate else None)
            for spec, plugin in models.items()
        }
        records = compare(evaluation, results)
        for record, verdicts in zip(records, results.values(), strict=True):
            path = keep_predictions(evaluation, record["model"], verdicts, (rotate, angle))
            record |= {"rotated": rotate, "fitted": evaluation.fitted, "predictions": str(path)}
    if as_json:
        for record in records:
            answer(True, record, "")
    else:
        print(printable(_text(records)))


_COLUMNS = {"accuracy": "accuracy, %", "mse": "MSE of log10", "pick_par10": "PAR10"}


def _text(records: list[dict[str, Any]]) -> str:
    first = records[0]
    shown = [score for score in _COLUMNS if any(score in record for record in records)]
    parts = [_score_table(records, shown)]
    if pairs := list(combinations(records, 2)):
        tests = {f"{one['model']} and {other['model']}": one["p_values"][other["model"]] for one, other in pairs}
        rows = [[pair, *(f"{p[score]:.2g}" if score in p else "" for score in shown)] for pair, p in tests.items()]
        parts.append(format_table(["p between", *(_COLUMNS[score].removesuffix(", %") for score in shown)], rows))
    notes = ["± is the standard deviation over folds. p is the chance of so large a difference by luck."]
    if "pick_par10" in first:
        notes.append(f"PAR10 is in {first['unit']}{', with prediction time' * (first['unit'] == 'seconds')}.")
    notes += [f"Predictions: {record['predictions']}" for record in records]
    return "\n\n".join([*parts, "\n".join(notes)])


def _score_table(records: list[dict[str, Any]], shown: list[str]) -> str:
    first = records[0]
    rows = [
        [record["model"], *(_cell(record, score) for score in shown), f"{record['p_baseline']:.2g}"]
        for record in records
    ]
    baselines = {
        f"always {first['sbs']}": {"accuracy": "sbs_accuracy", "pick_par10": "sbs_par10"},
        "from size alone": {"mse": "baseline_mse"},
        "equal split": {"pick_par10": "split_par10"},
        "oracle": {"pick_par10": "vbs_par10"},
    }
    for name, scores in baselines.items():
        if any(cells := [_cell(first, scores.get(score, "")) for score in shown]):
            rows.append([name, *cells, ""])
    title = f"{first['instances']} {'rotated ' * first['rotated']}instances, {first['folds']} folds"
    return format_table([title, *(_COLUMNS[score] for score in shown), f"p against always {first['sbs']}"], rows)


def _cell(record: dict[str, Any], score: str) -> str:
    if score not in record:
        return ""
    mean, spread = record[score], record[f"{score}_std"]
    return f"{100 * mean:.2f} ± {100 * spread:.2f}" if "accuracy" in score else f"{figure(mean)} ± {figure(spread)}"
