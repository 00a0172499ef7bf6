"""Delimited tables as spreadsheets save them: any common separator, a title above the header, empty rows."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tspsel.formats.files import FormatError
from tspsel.formats.numbers import parse_numbers

SEPARATORS = "\t;,| "
_HEADER_WITHIN = 50
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "?"}


def column_key(title: str) -> str:
    """The form in which column names are matched."""
    return re.sub(r"[\s_-]+", "_", title.strip().lower())


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    """As written, and as wide as the header."""
    lines: list[int]
    separator: str

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that any column has."""
        keys = [column_key(title) for title in self.header]
        for name in map(column_key, names):
            if keys.count(name) > 1:
                raise FormatError(f"two columns are called {name!r}. Rename one.")
            if name in keys:
                return keys.index(name)
        return None

    def require(self, *names: str) -> int:
        column = self.find(*names)
        if column is None:
            raise FormatError(f"there is no column {names[0]!r}. The columns are: {', '.join(self.header)}.")
        return column

    def texts(self, column: int | None) -> list[str]:
        return [row[column].strip() if column is not None else "" for row in self.rows]

    def numbers(self, *columns: int | None, optional: bool = False) -> np.ndarray:
        """(rows, columns). They are read together, so that one column may settle another's decimal mark.

        With `optional`, a missing value or column is NaN.
        """
        cells = [cell for column in columns for cell in self.texts(column)]
        if optional:
            cells = ["nan" if cell.lower() in _MISSING else cell for cell in cells]
        values = parse_numbers(cells, lambda cell: self.lines[cell % len(self.rows)], finite=not optional)
        return values.reshape(len(columns), -1).T


def split_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is neither empty nor a comment."""
    lines: Iterator[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if "".join(row).strip() and not row[0].startswith("# "):
                yield reader.line_num, row
    except csv.Error as error:
        raise FormatError(f"{error}. Look for a quotation mark that is never closed.", reader.line_num) from None


def parse_table(text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first row whose column keys pass `is_header`, if there is such a row."""
    top = "".join(itertools.islice(io.StringIO(text[:1_000_000]), _HEADER_WITHIN))
    for separator in SEPARATORS:
        for line, header in split_rows(top, separator):
            if is_header([column_key(title) for title in header]):
                return _table_below(text, separator, line, [title.strip() for title in header])
    return None


def _table_below(text: str, separator: str, header_line: int, header: list[str]) -> Table:
    rows, lines, width = [], [], len(header)
    for line, row in split_rows(text, separator):
        if line <= header_line or row == header:
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                advice = "Correct the row, and quote any value that holds the separator."
                raise FormatError(f"the row has {len(row)} values, but the header has {width}. {advice}", line)
            row = (row + [""] * width)[:width]
        rows.append(row)
        lines.append(line)
    if not rows:
        raise FormatError("there are no rows under the header.", header_line)
    return Table(header, rows, lines, separator)
