"""The tables that compare selectors."""

from collections.abc import Sequence
from typing import Any

from tspsel.report.selectors import ACCURACIES, COSTS, Entry, Selectors, entries
from tspsel.report.table import Column, Table

_STORED_COSTS = {
    "par10": "plan",
    "fixed_par10": "plan with no model",
    "pick_par10": "pick",
    "sbs_par10": "single best",
    "vbs_par10": "oracle",
}


def cross_validated(found: Selectors) -> Table:
    rows = list(entries(found.whole, found.main_scores))
    means = {row.score: row.mean.value for row in rows}
    start, oracle = (means["sbs_par10"], means["vbs_par10"]) if found.has_costs else (means["sbs_accuracy"], 100)
    closed = [100 * (1 - (row.mean.value - oracle) / (start - oracle)) if start != oracle else None for row in rows]
    gaps = Column("gap_closed_percent", "gap closed, %", closed)
    return Table([*_score_columns(found, found.main_scores, rows), gaps, _p_column(found, rows)])


def accuracies(found: Selectors) -> Table:
    rows = list(entries(found.whole, ACCURACIES))
    return Table([*_score_columns(found, ACCURACIES, rows), _p_column(found, rows)])


def learning_curves(found: Selectors) -> Table:
    scores = found.main_scores
    pairs = [(point.training_instances, row) for point in found.curve for row in entries(point, scores)]
    sizes, rows = zip(*pairs, strict=True)
    return Table([Column("training_instances", "training instances", sizes), *_score_columns(found, scores, rows)])


def stored(records: list[dict[str, Any]]) -> Table:
    """A model file keeps only the means of its scores, so these have no intervals."""
    columns = [
        Column("model", "model", [record["model"] for record in records]),
        Column("instances", "tested on", [record.get("instances") for record in records]),
        Column("accuracy_percent", "accuracy, %", [100 * record["accuracy"] for record in records]),
        *(Column(key, title, [record.get(key) for record in records]) for key, title in _STORED_COSTS.items()),
    ]
    return Table([column for column in columns if any(cell is not None for cell in column.cells)])


def _score_columns(found: Selectors, scores: tuple[str, ...], rows: Sequence[Entry]) -> list[Column]:
    return [
        Column("selector", "selector", [row.name for row in rows]),
        Column("par10" if scores == COSTS else "accuracy_percent", found.title(scores), [row.mean for row in rows]),
    ]


def _p_column(found: Selectors, rows: Sequence[Entry]) -> Column:
    tests = ((model, test) for model, record in found.records.items() for test in record["baseline_tests"])
    p_values = {(model, test["metric"]): test["p"] for model, test in tests}
    return Column("p", "p", [p_values[row.model, row.score] if row.model else None for row in rows])
