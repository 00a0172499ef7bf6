"""The `Table` of text cells, and writing tables as CSV. The module `delimited` finds tables in text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tspsel.formats.files import FormatError
from tspsel.formats.numbers import MISSING, is_number, parse_numbers, refuse_ambiguous_thousands

_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]$")
# Text that a spreadsheet would take for a formula, or our reader for padding, a comment or a Markdown fence.
_NOT_PLAIN = re.compile(r"'*(?:[=+\-@\s]|#+\s|```)")


def column_key(title: str) -> str:
    """The form in which column names are matched. A unit, as in `x (m)`, is left out."""
    return re.sub(r"[\s_-]+", "_", _UNIT.sub("", title.strip().lower()).strip("# "))


@dataclass(frozen=True)
class Table:
    header: list[str]
    """The columns' titles, or [] if the table has no header."""
    rows: list[list[str]]
    """The cells as they were written. All rows have the same length."""
    lines: list[int]
    """The line number of each row."""
    separator: str
    notes: tuple[str, ...] = ()
    """Notes for the user on the rows that were left out."""
    short_lines: tuple[int, ...] = ()
    """The numbers of the lines that ended early and were padded with empty cells."""

    def find(self, *names: str) -> int | None:
        """The column that has one of these titles, or None. Earlier names are preferred."""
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
        """The column that a user names by its title, or by its number from 1."""
        if self.find(name) is None and name.isdecimal() and 1 <= int(name) <= len(self.rows[0]):
            return int(name) - 1
        return self.require(name)

    def title(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def unit(self, column: int) -> str:
        """The unit in brackets at the end of a column's title, or an empty string."""
        match = _UNIT.search(self.title(column).lower())
        return match[1].strip() if match else ""

    def describe(self, column: int) -> str:
        return repr(self.title(column)) if self.title(column) else f"column {column + 1}"

    def refuse_units(self, columns: Iterable[int], units: str, expected: str) -> None:
        """Raises an error if a column's title ends in a unit that matches the pattern `units`."""
        for column in columns:
            if re.search(rf"(?i)[(\[_ ]({units})[)\]]?$", self.title(column)):
                raise FormatError(f"the column {self.header[column]!r} is not in {expected}. Convert it.")

    def all_are(self, column: int, test: Callable[[str], object]) -> bool:
        return all(test(row[column].strip()) for row in self.rows)

    def texts(self, column: int | None) -> list[str]:
        if column is None:
            return [""] * len(self.rows)
        texts = [row[column].strip() for row in self.rows]
        return list(map(from_text_cell, texts)) if "'" in "".join(texts) else texts

    def numbers(self, *columns: int | None, optional: bool = False) -> np.ndarray:
        """The numbers in these columns, as an array of shape (rows, columns).

        The columns are parsed together, so that one column can settle another's decimal mark. With `optional`, a
        missing value or column is NaN.
        """
        cells = [cell for column in columns for cell in self.texts(column)]
        if optional:
            cells = ["nan" if cell.lower() in MISSING else cell for cell in cells]

        def line_of(cell: int) -> int:
            return self.lines[cell % len(self.rows)]

        if self.separator == ";":
            refuse_ambiguous_thousands(cells, line_of)
        values = parse_numbers(cells, line_of, finite=not optional)
        return values.reshape(len(columns), -1).T


def format_table(rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def as_text_cell(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet, or our reader, would otherwise take for something else."""
    return f"'{text}" if _NOT_PLAIN.match(text) else text


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_PLAIN.match(cell) else cell


def as_safe_cell(cell: str) -> str:
    """Puts an apostrophe before a cell from the user's file only if a spreadsheet would take it for a formula."""
    return f"'{cell.lstrip()}" if cell.lstrip().startswith(("=", "+", "-", "@")) and not is_number(cell) else cell
