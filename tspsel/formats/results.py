"""Reads users' tables of runs, labels and optima."""

import json
import logging
import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tspsel.errors import TspselError, unknown
from tspsel.formats.binary_files import refuse_unsupported_formats, zip_members
from tspsel.formats.delimited import parse_table
from tspsel.formats.files import FormatError, UnknownFormatError, as_text, on_line, read_bytes
from tspsel.formats.numbers import MISSING
from tspsel.formats.tables import Table, column_key
from tspsel.formats.workbooks import is_workbook, parse_workbook
from tspsel.wording import option

log = logging.getLogger(__name__)
Parsed = TypeVar("Parsed")

INSTANCE_TITLES = ("instance", "instance_id", "path", "file", "name")
_NOT_SECONDS = "ms|milliseconds|minutes|h|hours|(?<=[(\\[])min"
_SECONDS, _LIMIT = ("seconds", "runtime", "time"), ("limit", "time_limit")
_OPTIMUM = ("optimum", "optimal", "opt", "cost", "length")
_COUNTS = ("seed", "effort", "effort_used")
_NUMBERS = ("seconds", "limit", "seconds_used", "seconds_to_best", "cost", "bound", "target", *_COUNTS)
_DERIVED = ("set", "size", "source", "excess", "par10")
"""Columns of tspsel's own tables that follow from the others."""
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
"""Titles of boolean columns. Each maps to the value that marks a failed run, and to that run's status."""
TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux"], False),
}
RESULT_TITLES = frozenset(
    (*_SECONDS, *_LIMIT, *_OPTIMUM, *_NUMBERS, *_FLAGS, "solver", "algorithm", "status", "runstatus", "version")
) | {"label", "winner", "best_cost", "proven", "excess", "par10"}
"""The columns that hold results, in any table that we read or write."""


class Annotation(NamedTuple):
    """One value that a table gives for an instance."""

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
    """A stored run's status, or `unsolved` for a run that timed out, perhaps before its limit."""
    seconds: float
    limit: float | None = None
    cost: float | None = None
    seed: int | None = None
    origin: str = "given"
    """This field and those below it are found only in tables that tspsel exported."""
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


EXPORT_MARK = "tspsel-export.json"
"""The name of the file that marks a folder as exported by tspsel."""
ASLIB_RUNS = "algorithm_runs.arff"
"""The file that marks a folder as an ASlib scenario."""


def read_results(source: Any, parse: Callable[[str], Parsed], series_title: str = "") -> Parsed:
    """Reads a table of results.

    Args:
        source: The path of a text file or workbook, or a pandas or Polars data frame. A frame is read as its CSV file
            would be, so an index of instance names is its first column, and its first row is on line 2.
        parse: One of the `parse_` functions below.
        series_title: The column that a pandas Series stands for.
    """
    if not isinstance(source, str | os.PathLike):
        return parse(_frame_as_csv(source, series_title))
    content = read_bytes(Path(source))
    if is_workbook(members := zip_members(content)):
        return parse_workbook(content, lambda _, text: parse(text))
    refuse_unsupported_formats(content, members)
    return parse(as_text(content))


def parse_optima(text: str) -> list[Annotation]:
    table = parse_instance_rows(text)
    optima = table.numbers(table.require(*_OPTIMUM), optional=True)[:, 0]
    _refuse_where(np.isinf(optima), table, "the optimum is not finite")
    texts = ["" if math.isnan(optimum) else repr(optimum) for optimum in optima.tolist()]
    return _facts(table, "optimum", texts) + folds_and_groups(table)


def parse_labels(text: str) -> list[Annotation]:
    table = parse_instance_rows(text)
    labels = _facts(table, "select", [label.lower() for label in table.texts(table.require("label"))])
    labels = [fact._replace(topic="hardness") if fact.value in ("easy", "hard") else fact for fact in labels]
    return labels + folds_and_groups(table)


def parse_runs(text: str, columns: list[str], known_solvers: Collection[str]) -> tuple[list[RunRow], list[Annotation]]:
    """Reads a table that has a row for each run, or a column of seconds for each solver.

    `columns` chooses the solvers' columns. Each item is `COLUMN` or `SOLVER=COLUMN`.
    """
    table = parse_instance_rows(text)
    if not columns and table.find("solver", "algorithm") is not None:
        return _long_runs(table), folds_and_groups(table)
    others = [title for title in table.header if title and column_key(title) not in (*INSTANCE_TITLES, "fold", "group")]
    if not columns and not (others and all(title.lower() in known_solvers for title in others)):
        raise FormatError(
            "there is no column 'solver'. If each solver has a column of seconds, choose them with "
            f"{option('columns', 'A,B')} or {option('columns', 'name=A,name=B')} from: {', '.join(others)}."
        )
    return _wide_runs(table, columns or others), folds_and_groups(table)


def format_trace(trace: Sequence[tuple[float, float, float | None]]) -> str:
    return json.dumps(trace, separators=(",", ":")) if trace else ""


def _frame_as_csv(frame: Any, series_title: str) -> str:
    if hasattr(frame, "write_csv"):
        return str(frame.write_csv())
    if not hasattr(frame, "to_csv"):
        raise TspselError(f"a table of results must be a file's path or a data frame, not {type(frame).__name__}.")
    is_series = not hasattr(frame, "columns")
    frame = frame.to_frame(series_title or frame.name) if is_series else frame
    is_row_numbers = not is_series and not any(frame.index.names) and list(frame.index) == list(range(len(frame)))
    if set(INSTANCE_TITLES).isdisjoint(column_key(str(title)) for title in (*frame.columns, *frame.index.names)):
        if is_row_numbers:  # Instances may be numbered too, but another column could be what names them.
            raise TspselError("there is no column 'instance'. If the index names them, use .rename_axis('instance').")
        frame = frame.rename_axis(["instance", *frame.index.names[1:]])
    keeps_index = not (is_row_numbers or set(frame.index.names) <= set(frame.columns))
    return str(frame.to_csv(index=keeps_index, lineterminator="\n"))


def parse_instance_rows(text: str) -> Table:
    table = parse_table(text, lambda keys: sum(map(bool, keys)) > 1 and not set(INSTANCE_TITLES).isdisjoint(keys))
    # pandas and R write no title above the column of row names.
    if table is None and (
        table := parse_table(text, lambda keys: not keys[0] and sum(map(bool, keys)) >= max(len(keys) - 2, 1))
    ):
        table = replace(table, header=["instance", *table.header[1:]])
    if table is None:
        raise UnknownFormatError("there is no header with a column 'instance'. Add one.")
    for note in table.notes:
        log.warning("%s", note)
    return table


def _warn_of_unused_columns(table: Table, used: Iterable[int | None]) -> None:
    """Warns of every column that is ignored, since any of them could change what the seconds mean."""
    known = {*used, table.find(*INSTANCE_TITLES), table.find("fold"), table.find("group")}
    if unused := [title for column, title in enumerate(table.header) if title and column not in known]:
        more = f" and {len(unused) - 12} more" if len(unused) > 12 else ""
        log.warning("these columns of the runs are not used: %s%s.", ", ".join(unused[:12]), more)


def _statuses_from_flags(table: Table) -> tuple[list[str], list[int]]:
    """Returns the status that the boolean columns give each row, or "" for none, and the columns that were used."""
    statuses, used = [""] * len(table.rows), []
    for title, (marks, status) in _FLAGS.items():
        if (column := table.find(title)) is None:
            continue
        # A blank does not mark a failure, but whether a run with a blank under `solved` was solved is unknown.
        meanings = TRUTHS | dict.fromkeys(MISSING, False) if marks else TRUTHS
        truths = [meanings.get(text.lower()) for text in table.texts(column)]
        if title == "timeout" and None in truths:
            continue  # This column holds the time limit, not whether the run reached it.
        _refuse_where([truth is None for truth in truths], table, f"{table.describe(column)} is neither true nor false")
        otherwise = "" if marks else "solved"
        statuses = [status if truth == marks else old or otherwise for truth, old in zip(truths, statuses, strict=True)]
        used.append(column)
    return statuses, used


def _facts(table: Table, topic: str, values: list[str]) -> list[Annotation]:
    rows = zip(table.lines, table.texts(table.require(*INSTANCE_TITLES)), values, strict=True)
    missing = {""} if topic == "group" else MISSING  # A group may be called NA.
    return [Annotation(line, instance, topic, value) for line, instance, value in rows if value.lower() not in missing]


def folds_and_groups(table: Table) -> list[Annotation]:
    folds = [re.sub(r"^0*(\d+?)([.,]0+)?$", r"\1", fold) for fold in table.texts(table.find("fold"))]
    return _facts(table, "fold", folds) + _facts(table, "group", table.texts(table.find("group")))


def _long_runs(table: Table) -> list[RunRow]:
    seconds = table.require(*_SECONDS)
    table.refuse_units([seconds], _NOT_SECONDS, "seconds")
    number_columns = [seconds, table.find(*_LIMIT), *map(table.find, _NUMBERS[2:])]
    derived = [] if table.find("seconds_to_best") is None else list(map(table.find, _DERIVED))
    numbers = table.numbers(*number_columns, optional=True)
    out_of_range = (numbers[:, :4] < 0).any(axis=1) | np.isinf(numbers).any(axis=1)
    _refuse_where(out_of_range, table, "a number is negative or infinite")
    counts = numbers[:, -len(_COUNTS) :]
    not_whole = ((counts % 1 > 0) | (abs(counts) > 2**53)).any(axis=1)
    _refuse_where(not_whole, table, "a seed or effort is not a whole number up to 2**53")
    columns = {
        "instance": table.require(*INSTANCE_TITLES),
        "solver": table.find("solver", "algorithm"),
        "status": table.find("status", "runstatus"),
    }
    columns |= {name: table.find(name) for name in ("origin", "version", "machine", "message", "trace", "solution")}
    texts = zip(*(table.texts(column) for column in columns.values()), strict=True)
    flags, flag_columns = _statuses_from_flags(table)
    others = [bool(unit) and not re.fullmatch(r"(?i)s|sec(ond)?s?", unit) for unit in table.texts(table.find("unit"))]
    _refuse_where(others, table, "the unit is not seconds")
    _warn_of_unused_columns(table, [*number_columns, table.find("unit"), *columns.values(), *flag_columns, *derived])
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


def _run(line: int, words: dict[str, str], figures: dict[str, float], flag: str) -> RunRow:
    if (status := _STATUSES.get(column_key(words["status"]))) is None:
        raise unknown("status", words["status"], set(_STATUSES.values()))
    origin = words["origin"] if words["origin"] in ("timed", "reference") and "limit" in figures else "given"
    seconds_to_best = figures.pop("seconds_to_best", None)
    if origin != "given":  # Whether such a run counts as solved follows from its cost.
        figures |= {} if seconds_to_best is None else {"seconds": seconds_to_best}
    elif flag not in ("", "solved") and status in ("solved", "finished"):
        status = flag
    elif flag == "solved" and status == "timeout" and figures.get("seconds", math.inf) < figures.get("limit", 0):
        status = "solved"  # It reached the optimum, but went on because that was not known yet.
    if not words["solver"] or ("seconds" not in figures and status in ("solved", "finished")):
        subject = "the seconds are" if words["solver"] else "the solver is"
        raise FormatError(f"{subject} missing. Complete or remove the row.")
    try:
        trace = [
            (float(seconds), float(cost), effort and int(effort))
            for seconds, cost, effort in json.loads(words["trace"] or "[]")
        ]
        solution = np.array(words["solution"].split(), dtype=np.int64) if words["solution"] else None
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise FormatError("the trace or solution is not as tspsel exports it. Restore or drop the column.") from None
    fields: dict[str, Any] = {"seconds": 0.0, **words, **figures}
    fields.update(solver=words["solver"].lower(), status=status, origin=origin, trace=trace, solution=solution)
    return RunRow(line, **fields)


def _wide_runs(table: Table, columns: list[str]) -> list[RunRow]:
    named = [(text, text) if table.find(text) is not None else text.rpartition("=")[::2] for text in columns]
    chosen = [table.require(title) for _, title in named]
    table.refuse_units(chosen, _NOT_SECONDS, "seconds")
    _warn_of_unused_columns(table, chosen)
    seconds = table.numbers(*chosen, optional=True)
    _refuse_where(((seconds < 0) | np.isinf(seconds)).any(axis=1), table, "the seconds are negative or infinite")
    instances = table.texts(table.require(*INSTANCE_TITLES))
    return [
        RunRow(line, instance, solver.strip().lower(), "solved", value)
        for line, instance, row in zip(table.lines, instances, seconds.tolist(), strict=True)
        for (solver, _), value in zip(named, row, strict=True)
        if not math.isnan(value)
    ]


def _refuse_where(faulty: ArrayLike, table: Table, fault: str) -> None:
    if np.any(faulty):
        raise FormatError(f"{fault}. Correct it.", table.lines[int(np.argmax(faulty))])
