"""Models' scores beside their baselines, as a table."""

from typing import Any

from tspsel.cli.output import format_table
from tspsel.selection.baselines import single_best_name
from tspsel.wording import figure

_SHARES = {"accuracy": "accuracy", "error": "mean error", "coverage": "within the interval"}
_COSTS = ("par10", "excess")
_SHOWN = ("accuracy", "mse", "error", "coverage", *_COSTS)


def heading(score: str, record: dict[str, Any]) -> str:
    if score == "mse":
        return "MSE" if record["unit"] == "cost" else f"MSE of log10 {record['unit']}"
    if score == "excess":
        return f"excess at {record['time_limit']:g} s"
    return _SHARES.get(score, f"PAR10 ({record['unit']})")


def shown(score: str, value: float) -> str:
    if score in _SHARES:
        return f"{value:.2%}"
    return f"{figure(100 * value)}%" if score == "excess" else figure(value)


def score_table(records: list[dict[str, Any]], title: str) -> str:
    first = records[0]
    scores = [score for score in _SHOWN if any(score in record for record in records)]
    rows = []

    def add(name: str, record: dict[str, Any], keys: dict[str, str]) -> None:
        if any(cells := [_cell(record, keys.get(score, ""), score) for score in scores]):
            rows.append([name, *cells])

    def costs_of(who: str) -> dict[str, str]:
        return {cost: f"{who}_{cost}" for cost in _COSTS}

    for record in records:
        add(record["model"], record, {score: score for score in scores})
        add("  its pick alone", record, costs_of("pick"))
        if record.get("shuffled"):
            add("  uncalibrated", record, {"accuracy": "uncalibrated_accuracy"})
    add(single_best_name(first), first, {"accuracy": "sbs_accuracy"} | costs_of("sbs"))
    if first.get("majority_accuracy") != first.get("sbs_accuracy"):
        add("the commonest winner", first, {"accuracy": "majority_accuracy"})
    add("from the size alone", first, {"mse": "baseline_mse"})
    add("best plan with no model", first, costs_of("fixed"))
    add("equal split", first, costs_of("split"))
    add("oracle", first, costs_of("vbs"))
    return format_table([title, *(heading(score, first) for score in scores)], rows)


def _cell(record: dict[str, Any], key: str, score: str) -> str:
    if key not in record:
        return ""
    values = [record[key], *([record[f"{key}_std"]] if record.get("folds", 1) > 1 else [])]
    return " ± ".join(shown(score, value) for value in values).replace("% ±", " ±")
