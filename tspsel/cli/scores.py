"""Models' scores beside their baselines, as a table."""

from typing import Any

from tspsel.cli.output import figure, format_table

_SHARES = {"accuracy": "accuracy", "error": "mean error", "coverage": "within the interval"}
_SHOWN = ("accuracy", "mse", "error", "coverage", "pick_par10")


def heading(score: str, record: dict[str, Any]) -> str:
    mse = "MSE" if record["task"] == "cost" else f"MSE of log10 {record['unit']}"
    return _SHARES.get(score, mse if score == "mse" else f"PAR10 ({record['unit']})")


def score_table(records: list[dict[str, Any]], title: str) -> str:
    first = records[0]
    shown = [score for score in _SHOWN if any(score in record for record in records)]
    tested = "p_baseline" in first
    rows = [
        [
            record["model"],
            *(_cell(record, score, score) for score in shown),
            *[f"{record.get('p_baseline', 1):.2g}"] * tested,
        ]
        for record in records
    ]
    baselines = {
        f"always {first.get('sbs')}": {"accuracy": "sbs_accuracy", "pick_par10": "sbs_par10"},
        "from the size alone": {"mse": "baseline_mse"},
        "equal split": {"pick_par10": "split_par10"},
        "oracle": {"pick_par10": "vbs_par10"},
    }
    for name, keys in baselines.items():
        if any(cells := [_cell(first, keys.get(score, ""), score) for score in shown]):
            rows.append([name, *cells, *[""] * tested])
    return format_table([title, *(heading(score, first) for score in shown), *["p"] * tested], rows)


def _cell(record: dict[str, Any], key: str, score: str) -> str:
    if key not in record:
        return ""
    values = [record[key], *([record[f"{key}_std"]] if record.get("folds", 1) > 1 else [])]
    if score in _SHARES:
        return " ± ".join(f"{100 * value:.2f}" for value in values) + "%"
    return " ± ".join(map(figure, values))
