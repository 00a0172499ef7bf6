"""Users' tables of runs, labels and optima."""

import json
import logging
import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tspsel.errors import unknown
from tspsel.formats.containers import refuse_unread_formats, zip_members
from tspsel.formats.delimited import parse_table
from tspsel.formats.files import FormatError, UnknownFormatError, as_text, on_line, read_bytes
from tspsel.formats.tables import Table, column_key
from tspsel.formats.workbooks import is_workbook, parse_workbook

log = logging.getLogger(__name__)
Parsed = TypeVar("Parsed")

_INSTANCE = ("instance", "instance_id", "path", "file", "name")
_NOT_SECONDS = "ms|milliseconds|minutes|h|hours|(?<=[(\\[])min"
_COUNTS = ("seed", "effort", "effort_used")
_NUMBERS = ("seconds", "limit", "seconds_used", "cost", "bound", "target", *_COUNTS)
_STATUSES = {
    **dict.fromkeys(["", "solved", "ok", "optimal", "success"], "solved"),
    **dict.fromkeys(["timeout", "time_out", "timed_out"], "timeout"),
    **dict.fromkeys(["crashed", "crash", "error", "failed", "memout"], "crashed"),
    **{status: status for status in ("finished", "invalid", "not_applicable")},
}
_FLAGS = {
    **dict.fromkeys(["solved", "is_solved", "success", "successful", "ok"], (False, "unsolved")),
    **dict.fromkeys(["timeout", "timed_out", "timedout", "censored"], (True, "unsolved")),
    **dict.fromkeys(["crashed", "failed"], (True, "crashed")),
}
"""Columns of true and false, each with the value that marks a run as not solved, and the status that it then has."""
_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux"], False),
}


class Fact(NamedTuple):
    """Something that a table says about an instance."""

    line: int
    instance: str
    topic: str
    """`fold`, `group`, `optimum`, or the task that a label is for."""
    value: str


class RunRow(NamedTuple):
    line: int
    instance: str
    solver: str
    status: str
    """That of a stored run, or `unsolved` for a timeout whose seconds need not be its limit."""
    seconds: float
    limit: float | None = None
    cost: float | None = None
    seed: int | None = None
    origin: str = "given"
    """This and the rest are what `export` adds."""
    version: str = ""
    machine: str = ""
    message: str = ""
    seconds_used: float | None = None
    effort: int | None = None
    effort_used: int | None = None
    bound: float | None = None
    target: float | None = None
    trace: Sequence[tuple[float, float, float | None]] = ()
    solution: np.ndarray | None = None


RUN_COLUMNS = RunRow._fields[1:]
EXPORT_MARK = "tspsel-export.json"
"""The file by which a folder shows that `export` wrote it."""


def read_results(path: Path, parse: Callable[[str], Parsed]) -> Parsed:
    """A table from a text file or a workbook, by one of the parsers below."""
    content = read_bytes(path)
    if is_workbook(members := zip_members(content)):
        return parse_workbook(content, lambda _, text: parse(text))
    refuse_unread_formats(content, members)
    return parse(as_text(content))


def parse_optima(text: str) -> list[Fact]:
    table = _parse(text)
    optima = table.numbers(table.require("optimum", "optimal", "opt", "cost", "length"), optional=True)[:, 0]
    _refuse_where(np.isinf(optima), table, "the optimum is not finite")
    return _facts(
        table, "optimum", ["" if math.isnan(optimum) else repr(optimum) for optimum in optima.tolist()]
    ) + _splits(table)


def parse_labels(text: str) -> list[Fact]:
    table = _parse(text)
    labels = _facts(table, "select", [label.lower() for label in table.texts(table.require("label"))])
    return [fact._replace(topic="hardness") if fact.value in ("easy", "hard") else fact for fact in labels] + _splits(
        table
    )


def parse_runs(text: str, columns: list[str], known_solvers: Collection[str]) -> tuple[list[RunRow], list[Fact]]:
    """A row for each run, or a column for each solver. `columns` holds `COLUMN` or `SOLVER=COLUMN` texts."""
    table = _parse(text)
    if not columns and table.find("solver", "algorithm") is not None:
        return _long_runs(table), _splits(table)
    others = [title for title in table.header if title and column_key(title) not in (*_INSTANCE, "fold", "group")]
    if not columns and not (others and all(title.lower() in known_solvers for title in others)):
        raise FormatError(
            "there is no column 'solver'. If each solver has a column of seconds, choose them with "
            f"--columns A,B or --columns name=A,name=B from: {', '.join(others)}."
        )
    return _wide_runs(table, columns or others), _splits(table)


def format_trace(trace: Sequence[tuple[float, float, float | None]]) -> str:
    return json.dumps(trace, separators=(",", ":")) if trace else ""


def _parse(text: str) -> Table:
    table = parse_table(text, lambda keys: sum(map(bool, keys)) > 1 and not set(_INSTANCE).isdisjoint(keys))
    # pandas and R leave the title above the rows' names empty.
    if table is None and (
        table := parse_table(text, lambda keys: not keys[0] and sum(map(bool, keys)) >= max(len(keys) - 2, 1))
    ):
        table = replace(table, header=["instance", *table.header[1:]])
    if table is None:
        raise UnknownFormatError("there is no header with a column 'instance'. Add one.")
    for note in table.notes:
        log.warning("%s", note)
    return table


def _name_unused(table: Table, used: Iterable[int | None]) -> None:
    """Any column may qualify the seconds, so the user hears of each one that is passed over."""
    known = {*used, table.find(*_INSTANCE), table.find("fold"), table.find("group")}
    if unused := [title for column, title in enumerate(table.header) if title and column not in known]:
        more = f" and {len(unused) - 12} more" if len(unused) > 12 else ""
        log.warning("these columns of the runs are not used: %s%s.", ", ".join(unused[:12]), more)


def _flagged(table: Table) -> tuple[list[str], list[int]]:
    """Each row's status by the columns of true and false, empty if they mark nothing, and those columns."""
    statuses, used = [""] * len(table.rows), []
    for title, (marks, status) in _FLAGS.items():
        if (column := table.find(title)) is None:
            continue
        truths = [_TRUTHS.get(text.lower()) for text in table.texts(column)]
        if title == "timeout" and None in truths:
            continue  # It holds the limit, not whether that was reached.
        _refuse_where(
            np.array([truth is None for truth in truths]), table, f"{table.describe(column)} is neither true nor false"
        )
        statuses = [status if truth == marks else old for truth, old in zip(truths, statuses, strict=True)]
        used.append(column)
    return statuses, used


def _facts(table: Table, topic: str, values: list[str]) -> list[Fact]:
    rows = zip(table.lines, table.texts(table.require(*_INSTANCE)), values, strict=True)
    return [Fact(line, instance, topic, value) for line, instance, value in rows if value]


def _splits(table: Table) -> list[Fact]:
    folds = [re.sub(r"^0*(\d+?)([.,]0+)?$", r"\1", fold) for fold in table.texts(table.find("fold"))]
    return _facts(table, "fold", folds) + _facts(table, "group", table.texts(table.find("group")))


def _long_runs(table: Table) -> list[RunRow]:
    seconds = table.require("seconds", "runtime", "time")
    table.refuse_units([seconds], _NOT_SECONDS, "seconds")
    numbers = table.numbers(seconds, *map(table.find, _NUMBERS[1:]), optional=True)
    _refuse_where(
        (numbers[:, :3] < 0).any(axis=1) | np.isinf(numbers).any(axis=1), table, "a number is negative or infinite"
    )
    counts = numbers[:, -len(_COUNTS) :]
    _refuse_where(
        ((counts % 1 > 0) | (abs(counts) > 2**53)).any(axis=1),
        table,
        "a seed or effort is not a whole number up to 2**53",
    )
    columns = {
        "instance": table.require(*_INSTANCE),
        "solver": table.find("solver", "algorithm"),
        "status": table.find("status", "runstatus"),
    }
    columns |= {name: table.find(name) for name in ("origin", "version", "machine", "message", "trace", "solution")}
    texts = zip(*(table.texts(column) for column in columns.values()), strict=True)
    flags, flag_columns = _flagged(table)
    _refuse_other_units(table)
    _name_unused(table, [seconds, *map(table.find, (*_NUMBERS, "unit")), *columns.values(), *flag_columns])
    runs = []
    for line, words, values, flag in zip(table.lines, texts, numbers.tolist(), flags, strict=True):
        figures = {
            name: int(value) if name in _COUNTS else value
            for name, value in zip(_NUMBERS, values, strict=True)
            if not math.isnan(value)
        }
        with on_line(line):
            runs.append(_run(line, dict(zip(columns, words, strict=True)), figures, flag))
    return runs


def _refuse_other_units(table: Table) -> None:
    others = [bool(unit) and not re.fullmatch(r"(?i)s|sec(ond)?s?", unit) for unit in table.texts(table.find("unit"))]
    _refuse_where(np.array(others), table, "the unit is not seconds")


def _run(line: int, words: dict[str, str], figures: dict[str, float], flag: str) -> RunRow:
    if (status := _STATUSES.get(column_key(words["status"]))) is None:
        raise unknown("status", words["status"], set(_STATUSES.values()))
    if flag and status in ("solved", "finished"):
        status = flag
    if not words["solver"] or ("seconds" not in figures and status in ("solved", "finished")):
        raise FormatError(
            f"the {'seconds are' if words['solver'] else 'solver is'} missing. Complete or remove the row."
        )
    try:
        trace = [
            (float(seconds), float(cost), effort and int(effort))
            for seconds, cost, effort in json.loads(words["trace"] or "[]")
        ]
        solution = np.array(words["solution"].split(), dtype=np.int64) if words["solution"] else None
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise FormatError(
            "the trace or solution is not as `export` writes it. Restore it, or drop the column."
        ) from None
    origin = words["origin"] if words["origin"] in ("timed", "reference") and "limit" in figures else "given"
    settled = {
        "solver": words["solver"].lower(),
        "status": status,
        "origin": origin,
        "trace": trace,
        "solution": solution,
    }
    fields: dict[str, Any] = {"seconds": 0.0, **words, **figures, **settled}
    return RunRow(line, **fields)


def _wide_runs(table: Table, columns: list[str]) -> list[RunRow]:
    named = [(text, text) if table.find(text) is not None else text.rpartition("=")[::2] for text in columns]
    chosen = [table.require(title) for _, title in named]
    table.refuse_units(chosen, _NOT_SECONDS, "seconds")
    _name_unused(table, chosen)
    seconds = table.numbers(*chosen, optional=True)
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
