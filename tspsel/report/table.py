"""A table whose cells may have intervals, and its forms as text, CSV and LaTeX."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tspsel.evaluation.means import Mean
from tspsel.formats.files import write_text
from tspsel.formats.writing import write_table
from tspsel.wording import printable

Cell: TypeAlias = str | float | Mean | None
_MOST_DECIMALS = 6
# The escaping in pandas leaves out < > and |, which LaTeX's default fonts print as other signs.
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "_%&#${}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
)


class Column(NamedTuple):
    key: str
    """Its name in the CSV file."""
    title: str
    cells: Sequence[Cell]
    wraps: bool = False
    """Whether it holds sentences, which LaTeX must break into lines."""

    @property
    def is_text(self) -> bool:
        return any(isinstance(cell, str) for cell in self.cells)


@dataclass(frozen=True)
class Table:
    columns: list[Column]

    def text_rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(map(_as_text, column.cells) for column in self.columns), strict=True))

    def write_csv(self, path: Path) -> None:
        keys, columns = zip(*(part for column in self.columns for part in _plain_columns(column)), strict=True)
        write_table(path, keys, zip(*columns, strict=True))

    def write_latex(self, path: Path) -> None:
        """Writes a `tabular` for the package booktabs."""
        are_text = [column.is_text for column in self.columns]
        titles = " & ".join(_as_latex(column.title, is_text=True) for column in self.columns) + r" \\"
        rows = [" & ".join(map(_as_latex, row, are_text)) + r" \\" for row in self.text_rows()]
        begin = rf"\begin{{tabular}}{{{''.join(map(_alignment, self.columns))}}}"
        write_text(
            path, "\n".join([begin, r"\toprule", titles, r"\midrule", *rows, r"\bottomrule", "\\end{tabular}\n"])
        )


def _plain_columns(column: Column) -> Iterator[tuple[str, Sequence[object]]]:
    """A column of means becomes three columns of numbers."""
    if not any(isinstance(cell, Mean) for cell in column.cells):
        yield column.key, column.cells
        return
    for place, ending in enumerate(("", "_low", "_high")):
        yield column.key + ending, [cell[place] if isinstance(cell, Mean) else None for cell in column.cells]


def _as_text(cell: Cell) -> str:
    """Numbers have three significant digits and no exponent. An interval has as many decimals as its mean."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, Mean):
        value, low, high = (f"{number:,.{_decimals(cell.value or cell.high)}f}" for number in cell)
        return f"{value} [{low}, {high}]"
    text = f"{cell:,.{_decimals(cell) if cell % 1 else 0}f}"
    return text.rstrip("0").rstrip(".") if 0 < abs(cell) < 0.01 else text  # A p-value has only four decimals.


def _decimals(number: float) -> int:
    return min(max(2 - math.floor(math.log10(abs(number))), 0), _MOST_DECIMALS) if number else 0


def _as_latex(text: str, is_text: bool) -> str:
    if not is_text:
        return text.replace("-", "$-$")
    text = re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))  # Two hyphens would merge into a dash.
    return "{}" + text if text.lstrip().startswith(("[", "*")) else text  # The line break before would take these.


def _alignment(column: Column) -> str:
    if not column.is_text:
        return "r"
    return r"p{0.55\linewidth}" if column.wraps else "l"
