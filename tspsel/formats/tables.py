"""Delimited tables as spreadsheets save them: any common separator, a title above the header, empty rows."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tspsel.formats.files import MAX_BYTES, FormatError
from tspsel.formats.numbers import counts_up, is_number, parse_numbers, refuse_doubtful_points

MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "?"}
_SEPARATORS = "\t;,| "
_TOP_LINES = 50
_TOP_CHARACTERS = 1 << 21
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

csv.field_size_limit(MAX_BYTES)  # A tour or a trace is one cell.


def column_key(title: str) -> str:
    """The form in which column names are matched. A unit, as in `x (m)`, is no part of it."""
    return re.sub(r"[\s_-]+", "_", re.sub(r"[(\[][^()\[\]]*[)\]]$", "", title.strip().lower()).strip("# "))


@dataclass(frozen=True)
class Table:
    header: list[str]
    """Empty if there is none."""
    rows: list[list[str]]
    """As written, and all of one width."""
    lines: list[int]
    separator: str

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that any column has."""
        keys = [column_key(title) for title in self.header]
        for name in names:
            if self.header.count(name) == 1:
                return self.header.index(name)
            if keys.count(column_key(name)) > 1:
                raise FormatError(f"two columns are called {name!r}. Rename one.")
            if column_key(name) in keys:
                return keys.index(column_key(name))
        return None

    def require(self, *names: str) -> int:
        column = self.find(*names)
        if column is None:
            titles = ", ".join(self.header) or f"1 to {len(self.rows[0])}"
            raise FormatError(f"there is no column {names[0]!r}. The columns are: {titles}.")
        return column

    def choose(self, name: str) -> int:
        """A column as a user gives it: by title, or by number from 1."""
        if self.find(name) is None and name.isdecimal() and 1 <= int(name) <= len(self.rows[0]):
            return int(name) - 1
        return self.require(name)

    def describe(self, column: int) -> str:
        return repr(self.header[column]) if self.header and self.header[column] else f"column {column + 1}"

    def refuse_units(self, columns: Iterable[int], units: str, expected: str) -> None:
        """`units` is a pattern of those that a title must not state."""
        for column in columns if self.header else ():
            if re.search(rf"(?i)[(\[_ ]({units})[)\]]?$", self.header[column]):
                raise FormatError(f"the column {self.header[column]!r} is not in {expected}. Convert it.")

    def texts(self, column: int | None) -> list[str]:
        return [""] * len(self.rows) if column is None else [row[column].strip() for row in self.rows]

    def numbers(self, *columns: int | None, optional: bool = False) -> np.ndarray:
        """(rows, columns). They are read together, so that one column may settle another's decimal mark.

        With `optional`, a missing value or column is NaN.
        """
        cells = [cell for column in columns for cell in self.texts(column)]
        if optional:
            cells = ["nan" if cell.lower() in MISSING else cell for cell in cells]

        def line_of(cell: int) -> int:
            return self.lines[cell % len(self.rows)]

        if self.separator == ";":
            refuse_doubtful_points(cells, line_of)
        values = parse_numbers(cells, line_of, finite=not optional)
        return values.reshape(len(columns), -1).T


def parse_table(text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first row whose column keys pass `is_header`, if there is such a row."""
    top = _top(text)
    for separator in _SEPARATORS:
        rows = list(_split(top, separator, comments=True))
        for (line, header), (_, below) in zip(rows, rows[1:] + rows[-1:], strict=True):
            header = header[1:] if separator == " " and header[0] == "#" else header
            # A title or a comment may mention the names, but then the row below is no row of its table.
            fits = len(below) == len(header) or (separator != " " and len(below) > 1 and header[0][:1] != "#")
            if fits and not _is_numeric(header) and is_header([column_key(title) for title in header]):
                return _table(text, separator, line + 1, header, len(header))
    return None


def parse_untitled(text: str, most_columns: int) -> Table | None:
    """The table that begins at the first row of numbers. The row above it is its header if it is as wide."""
    top = _top(text)
    samples = {separator: list(_split(top, separator)) for separator in _SEPARATORS}
    separator = max(samples, key=lambda separator: sum(_is_numeric(row) for _, row in samples[separator]))
    rows = samples[separator]
    widths = Counter(len(row) for _, row in rows if _is_numeric(row))
    if not widths:
        return None
    width = max(widths, key=lambda width: (widths[width], width))
    if width > most_columns:
        raise FormatError(
            f"rows of {width:,} values are too long: a matrix may have at most {most_columns - 1:,} cities."
        )
    first = next(place for place, (_, row) in enumerate(rows) if _is_numeric(row))
    # A header with a blank corner may be numbers itself, or stand above the short rows of a triangular matrix.
    for place, (_, row) in enumerate(rows[: min(first + 1, len(rows) - 1)]):
        titles = counts_up(row[1:]) if place == first else width > 3 and all(map(str.strip, row[1:]))
        if len(row) == width and not row[0].strip() and titles:
            first = place + 1
    above = rows[first - 1] if first else (0, [])
    if len(above[1]) == width and is_number(above[1][0]):
        first, above = first - 1, (0, [])  # Not a header, but a first row with a fault in it.
    is_header = len(above[1]) in (width, width - 1) and sum(map(bool, above[1])) > 1
    table = _table(
        text, separator, rows[first][0], [""] * (width - len(above[1])) + above[1] if is_header else [], width
    )
    count = "".join(above[1]).strip()
    if not is_header and count.isdecimal() and len(table.rows) < int(count[:18]):
        raise FormatError(
            f"this line announces {count} rows, but {len(table.rows)} follow. Correct or remove it.", above[0]
        )
    return table


def format_table(rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def as_text_cell(text: str) -> str:
    """Keeps a spreadsheet from taking text for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _top(text: str) -> str:
    """The first lines, whole."""
    lines = text[:_TOP_CHARACTERS].lstrip("\n").split("\n", _TOP_LINES)
    complete = len(lines) <= _TOP_LINES and len(text) <= _TOP_CHARACTERS
    return text[: len(text) - len(text.lstrip("\n"))] + "\n".join(lines if complete or len(lines) == 1 else lines[:-1])


def _is_numeric(row: list[str]) -> bool:
    """Whether a row is numbers or blanks, but for a name at its start."""
    cells = [cell.strip() for cell in itertools.islice(row, 12)]
    numbers = sum(map(is_number, cells))
    rest_fits = all(is_number(cell) or cell.lower() in MISSING for cell in cells[1:])
    return numbers >= 2 if rest_fits or numbers > len(cells) / 2 else False


def _split(text: str, separator: str, *, comments: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty."""
    lines: Iterator[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        is_comment = row and row[0].startswith("#") and (separator == " " or not any(map(is_number, row[1:])))
        if any(map(str.strip, row)) and (comments or not is_comment) and not row[0].startswith("```"):
            yield reader.line_num, row


def _table(text: str, separator: str, first_line: int, header: list[str], width: int) -> Table:
    rows: list[list[str]] = []
    lines: list[int] = []
    quoted = '"' in text
    for line, row in _split(text, separator):
        if line < first_line or row == header or row == ["EOF"]:
            continue
        if len(row) != width:
            if any(map(str.strip, row[width:])) or (len(row) < width and separator == " "):
                advice = "Correct the row, and quote any value that holds the separator."
                raise FormatError(f"the row has {len(row)} values, but the table has {width} columns. {advice}", line)
            row = (row + [""] * width)[:width]
        if quoted and any(_holds_rows(cell, separator) for cell in row if "\n" in cell):
            raise FormatError("a quotation mark is never closed. Close it.", (lines or [first_line - 1])[-1] + 1)
        rows.append(row)
        lines.append(line)
    if not rows:
        raise FormatError("there are no rows under the header.", first_line - 1)
    while width > 2 and not any(row[-1].strip() for row in ([header] if header else []) + rows):
        if width == 3 and not header and counts_up([row[0] for row in rows]):
            break  # Not a separator too many, but `id x y` with no y.
        width, header, rows = width - 1, header[:-1], [row[:-1] for row in rows]
    return Table([title.strip() for title in header], rows, lines, separator)


def _holds_rows(cell: str, separator: str) -> bool:
    return any(sum(map(is_number, line.split(separator))) >= 2 for line in cell.split("\n"))
