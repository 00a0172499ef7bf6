"""Reads users' tables of features, which have a row for each instance and a column for each feature."""

import hashlib
import logging
import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from tspsel.formats.delimited import parse_table
from tspsel.formats.files import FormatError, UnknownFormatError
from tspsel.formats.numbers import INFINITE, MISSING, is_number
from tspsel.formats.results import INSTANCE_TITLES, TRUTHS, Annotation, folds_and_groups, parse_instance_rows
from tspsel.formats.tables import Table, column_key

log = logging.getLogger(__name__)
COST_COLUMNS = ("feature_seconds", "presolved")
_NOT_FEATURES = {"", "unnamed:_0", "set", "fold", "group", "repetition", *COST_COLUMNS}
_LARGEST = 1e29
"""Models compute in single precision."""


class Features(NamedTuple):
    """What a user measured of one instance."""

    values: dict[str, float | None]
    """None stands for a missing value."""
    seconds: float = 0.0
    """What it took to compute them."""
    presolved: bool = False
    """Whether computing them solved the instance."""

    def row(self, names: Iterable[str]) -> np.ndarray:
        return np.array([self.values.get(name) for name in names], float)


def fingerprint(name: str, numbers: Iterable[float | None]) -> str:
    """Recognises an instance that has no file in other sets and workspaces, whatever its folder and its ending."""
    known = sorted(float(number) for number in numbers if number is not None)
    return hashlib.sha256(repr((PurePosixPath(name).stem.casefold(), known)).encode()).hexdigest()


class FeatureRow(NamedTuple):
    line: int
    instance: str
    features: Features


def parse_features(
    text: str, results: Collection[str] = (), *, needs_names: bool = True
) -> tuple[list[FeatureRow], list[Annotation]]:
    """The columns named in `results` are passed over, so that no model learns from them.

    Without `needs_names`, a table that has no column of instances gets the names `row 1`, `row 2` and so on.
    """
    table = _named_or_numbered(text) if not needs_names else parse_instance_rows(text)
    names, keys = table.require(*INSTANCE_TITLES), list(map(column_key, table.header))
    others = [column for column, key in enumerate(keys) if column != names and key not in _NOT_FEATURES]
    results = set(map(column_key, results))
    columns = [column for column in others if keys[column] not in results and _has_numbers(table, column)]
    if unused := [table.header[column] for column in others if column not in columns]:
        log.warning("these columns hold results or text, and are not features: %s.", ", ".join(unused[:12]))
    titles = [table.header[column] for column in columns]
    if not titles:
        raise FormatError("there is no column of numbers. Give a column for each feature.")
    if twice := next((title for place, title in enumerate(titles) if title in titles[:place]), None):
        raise FormatError(f"two columns are called {twice!r}. Rename one.")
    numbers = _with_truths_as_numbers(table).numbers(*columns, *map(table.find, COST_COLUMNS), optional=True)
    if (negative := numbers[:, -2] < 0).any():
        raise FormatError("feature_seconds is negative. Correct it.", table.lines[negative.argmax()])
    return feature_rows(table.lines, table.texts(names), titles, numbers), folds_and_groups(table)


def feature_rows(lines: Iterable[int], names: Iterable[str], titles: list[str], table: np.ndarray) -> list[FeatureRow]:
    """The table's last two columns are `COST_COLUMNS`. An instance that has several rows gets their means."""
    rows, first_lines = defaultdict(list), dict[str, int]()
    for row, (line, name) in enumerate(zip(lines, names, strict=True)):
        rows[name].append(row)
        first_lines.setdefault(name, line)
    known, found = np.isfinite(table), []
    table = np.where(known, table, 0).clip(-_LARGEST, _LARGEST)
    for name, own in rows.items():
        with np.errstate(invalid="ignore"):
            means = (table[own].sum(axis=0) / known[own].sum(axis=0)).tolist()
        *values, seconds, presolved = (None if math.isnan(mean) else mean for mean in means)
        features = Features(dict(zip(titles, values, strict=True)), seconds or 0.0, presolved == 1)
        found.append(FeatureRow(first_lines[name], name, features))
    return found


def _named_or_numbered(text: str) -> Table:
    with suppress(UnknownFormatError):
        return parse_instance_rows(text)
    if (table := parse_table(text, lambda keys: len(keys) > 1) or parse_table(text, any)) is None:
        raise FormatError("there is no header with the names of the features. Add one.")
    rows = [[f"row {number}", *row] for number, row in enumerate(table.rows, 1)]
    return replace(table, header=["instance", *table.header], rows=rows)


def _has_numbers(table: Table, column: int) -> bool:
    """A column that is mostly numbers is a feature, so that a typing error in it is reported."""
    cells = [cell.lower() for cell in table.texts(column) if cell.lower() not in MISSING]
    return all(cell in TRUTHS for cell in cells) or 2 * sum(is_number(c) or c in INFINITE for c in cells) > len(cells)


def _with_truths_as_numbers(table: Table) -> Table:
    digits = {word: str(int(truth)) for word, truth in TRUTHS.items()}
    rows = [[digits.get(cell.strip().lower(), cell) for cell in row] for row in table.rows]
    return replace(table, rows=rows)
