"""Users' tables of runs, labels and optima."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tspsel.errors import unknown
from tspsel.formats.files import FormatError, read_text
from tspsel.formats.tables import Table, column_key, parse_table

_INSTANCE = ("instance", "instance_id", "path", "file", "name")
_STATUSES = {
    **dict.fromkeys(["", "solved", "ok", "optimal", "success"], "solved"),
    **dict.fromkeys(["timeout", "time_out", "timed_out"], "timeout"),
    **dict.fromkeys(["crashed", "crash", "error", "failed", "memout"], "crashed"),
    **{status: status for status in ("finished", "invalid", "not_applicable")},
}


class Fact(NamedTuple):
    """Something that a table says about an instance."""

    line: int
    instance: str
    topic: str
    """`fold`, `optimum`, or the task that a label is for."""
    value: str


class RunRow(NamedTuple):
    line: int
    instance: str
    solver: str
    status: str
    seconds: float
    limit: float | None = None
    cost: float | None = None
    seed: int | None = None


def read_optima(path: Path) -> list[Fact]:
    table = _read(path)
    optima = table.numbers(table.require("optimum", "cost", "length"), optional=True)[:, 0]
    _refuse_where(np.isinf(optima), table, "the optimum is not finite")
    return _facts(table, "optimum", ["" if math.isnan(optimum) else repr(optimum) for optimum in optima.tolist()])


def read_labels(path: Path) -> list[Fact]:
    table = _read(path)
    labels = _facts(table, "select", [label.lower() for label in table.texts(table.require("label"))])
    return [fact._replace(topic="hardness") if fact.value in ("easy", "hard") else fact for fact in labels] + _folds(
        table
    )


def read_runs(path: Path, columns: list[str], known_solvers: Collection[str]) -> tuple[list[RunRow], list[Fact]]:
    """A row for each run, or a column for each solver. `columns` holds `COLUMN` or `SOLVER=COLUMN` texts."""
    table = _read(path)
    if not columns and table.find("solver", "algorithm") is not None:
        return _long_runs(table), _folds(table)
    others = [title for title in table.header if title and column_key(title) not in (*_INSTANCE, "fold")]
    if not columns and not (others and all(title.lower() in known_solvers for title in others)):
        raise FormatError(
            "there is no column 'solver'. If each solver has a column of seconds, choose them with "
            f"--columns A,B or --columns name=A,name=B from: {', '.join(others)}."
        )
    return _wide_runs(table, columns or others), _folds(table)


def _read(path: Path) -> Table:
    table = parse_table(read_text(path), lambda keys: len(keys) > 1 and not set(_INSTANCE).isdisjoint(keys))
    if table is None:
        raise FormatError("there is no header with a column 'instance'. Add one.")
    return table


def _facts(table: Table, topic: str, values: list[str]) -> list[Fact]:
    rows = zip(table.lines, table.texts(table.require(*_INSTANCE)), values, strict=True)
    return [Fact(line, instance, topic, value) for line, instance, value in rows if value]


def _folds(table: Table) -> list[Fact]:
    return _facts(
        table,
        "fold",
        [fold.removesuffix(".0").removesuffix(",0") for fold in table.texts(table.find("fold"))],
    )


def _long_runs(table: Table) -> list[RunRow]:
    columns = (
        table.require("seconds", "runtime", "time"),
        table.find("limit"),
        table.find("cost"),
        table.find("seed"),
    )
    numbers = table.numbers(*columns, optional=True)
    _refuse_where(
        (numbers[:, :2] < 0).any(axis=1) | np.isinf(numbers).any(axis=1),
        table,
        "a number is negative or infinite",
    )
    _refuse_where(
        (numbers[:, 3] % 1 > 0) | (abs(numbers[:, 3]) > 2**53),
        table,
        "the seed is not a whole number up to 2**53",
    )
    texts = (
        table.texts(column)
        for column in (table.require(*_INSTANCE), table.find("solver", "algorithm"), table.find("status"))
    )
    runs = []
    for line, instance, solver, word, values in zip(table.lines, *texts, numbers.tolist(), strict=True):
        seconds, limit, cost, seed = (None if math.isnan(value) else value for value in values)
        if column_key(word) not in _STATUSES:
            raise FormatError(str(unknown("status", word, set(_STATUSES.values()))), line)
        status = _STATUSES[column_key(word)]
        if not solver or (seconds is None and status in ("solved", "finished")):
            raise FormatError(
                f"the {'seconds are' if solver else 'solver is'} missing. Complete or remove the row.", line
            )
        runs.append(
            RunRow(
                line,
                instance,
                solver.lower(),
                status,
                seconds or 0.0,
                limit,
                cost,
                None if seed is None else int(seed),
            )
        )
    return runs


def _wide_runs(table: Table, columns: list[str]) -> list[RunRow]:
    named = [(text, text) if table.find(text) is not None else text.rpartition("=")[::2] for text in columns]
    seconds = table.numbers(*(table.require(title) for _, title in named), optional=True)
    _refuse_where(((seconds < 0) | np.isinf(seconds)).any(axis=1), table, "the seconds are negative or infinite")
    return [
        RunRow(line, instance, solver.strip().lower(), "solved", value)
        for line, instance, row in zip(
            table.lines, table.texts(table.require(*_INSTANCE)), seconds.tolist(), strict=True
        )
        for (solver, _), value in zip(named, row, strict=True)
        if not math.isnan(value)
    ]


def _refuse_where(faulty: np.ndarray, table: Table, fault: str) -> None:
    if faulty.any():
        raise FormatError(f"{fault}. Correct it.", table.lines[int(faulty.argmax())])
