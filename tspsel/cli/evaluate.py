import math
from collections.abc import Iterator
from itertools import combinations, groupby
from typing import Any

from tspsel.cli import options
from tspsel.cli.conclusions import conclusions, noise_text
from tspsel.cli.output import answer, format_table
from tspsel.cli.scores import heading, score_table, shown
from tspsel.selection.baselines import BASELINES
from tspsel.study import Study
from tspsel.wording import figure, printable


@options.like(Study.evaluate)
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Cross-validate models on the same folds. Finished folds are kept, so it can be stopped and run again."""
    frame = study.evaluate(**given)
    records = [
        {str(key): value for key, value in row.items() if not (isinstance(value, float) and math.isnan(value))}
        for row in frame.to_dict("records")
    ]
    if as_json:
        for record in records:
            answer(True, record, "")
    else:
        print(printable(_text(records)))


def _text(every_record: list[dict[str, Any]]) -> str:
    records, first = [record for record in every_record if "by" not in record], every_record[0]
    parts = [score_table(records, _title(first))]
    for record in records:
        lines = *_about_the_fits(record), *conclusions(record)
        parts.append("\n".join([f"{record['model']}:", *(f"  {line}" for line in lines)]))
    if len(records) > 1:
        parts.append(_between_models(records))
    for (by, name), own in groupby(every_record[len(records) :], lambda each: (each["by"], each[each["by"]])):
        parts.append(score_table(part := list(own), f"{by} {name}: {_title(part[0])}"))
    parts += noise_text(first)
    notes = ["p is the chance of so large a difference by luck, in either direction."]
    if first["folds"] > 1:
        notes.append("± is the standard deviation over folds.")
    if first["shuffled"] and "accuracy" in first:
        notes.append(
            "Scores are on the real labels. An uncalibrated accuracy that stays far above that of the commonest class "
            "with other values of --seed means a leak."
        )
    if cost := next(
        (
            score
            for score in ("par10", "excess")
            if all(score in each for each in records) and first["unit"] == "seconds"
        ),
        None,
    ):
        notes.append("A model's own row is its plan. The time to predict is charged to that and to its pick.")
        for record in records:
            plan, pick = (
                " to ".join(shown(cost, end) for end in record[f"{s}_interval"]) for s in (cost, f"pick_{cost}")
            )
            notes.append(f"95% intervals of {record['model']}: plan {plan}, pick {pick}.")
    notes += [f"Predictions: {record['predictions']}" for record in records]
    return "\n\n".join([*parts, "\n".join(notes)])


def _title(record: dict[str, Any]) -> str:
    title = f"{record['instances']} {'rotated instances' if record['rotated'] else 'instances'}"
    title += " with shuffled labels" if record["shuffled"] else ""
    return f"{title}, {record['folds']} folds" if record["folds"] > 1 else title


def _about_the_fits(record: dict[str, Any]) -> Iterator[str]:
    if "chosen" in record:
        counts = ", ".join(f"{spec} in {count}" for spec, count in record["chosen"].items())
        yield f"Of {sum(record['chosen'].values())} fits, the inner folds chose {counts}."
    if "repeats" in record:
        names = (name for name in BASELINES if name in record)
        spreads = ", ".join(f"{name} {shown(name.removeprefix('pick_'), record[f'{name}_seed_std'])}" for name in names)
        yield f"Scores are means over {record['repeats']:.0f} training seeds. Their standard deviations are: {spreads}."
    if record.get("feature_seconds"):
        yield f"Its features take {figure(record['feature_seconds'])} s on average, which is charged to it."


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
