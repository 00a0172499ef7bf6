"""Parses numbers with any common decimal mark and thousands separator, and formats numbers without loss."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from tspsel.formats.files import FormatError

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "\u2013", "\u2014", "?"}
INFINITE = {"inf", "+inf", "infinity", "\u221e"}
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:{0}\d{{3}})+"
_COMMA_GROUPS = re.compile(_GROUPED.format(",") + r"(?:\.\d+)?")
_POINT_GROUPS = re.compile(_GROUPED.format(r"\.") + r"(?:,\d+)?")
_SPACE_GROUPS = re.compile(_GROUPED.format("[ '\u2019\xa0\u202f]") + r"(?:[.,]\d+)?")
_NUMBER = re.compile(r"[-+\u2212]?(?:\d+(?:[.,'\u2019\xa0\u202f]\d+| \d{3}\b)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?")


def parse_numbers(cells: Sequence[str], line_of: Callable[[int], int], *, finite: bool = True) -> np.ndarray:
    """The cells as floats. All must use the same decimal mark. `line_of` gives a cell's line for error messages."""
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        values = _parse_localised(cells, line_of)
    if finite and not np.isfinite(values).all():
        index = int(np.isfinite(values).argmin())
        raise FormatError(f"{cells[index]!r} is not a finite number. Correct it.", line_of(index))
    return values


def _parse_localised(cells: Sequence[str], line_of: Callable[[int], int]) -> np.ndarray:
    cells = [cell.replace("\u2212", "-") for cell in cells]
    decimal_comma = _uses_decimal_comma(cells, line_of)
    groups, group_mark = (_POINT_GROUPS, ".") if decimal_comma else (_COMMA_GROUPS, ",")
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        if _SPACE_GROUPS.fullmatch(cell):
            cell = re.sub(r"[^\d.,+-]", "", cell)
        elif groups.fullmatch(cell):
            cell = cell.replace(group_mark, "")
        try:
            values[index] = float(cell.replace(",", ".") if decimal_comma else cell)
        except ValueError:
            found = f"{cells[index][:40]!r} is not a number" if cell else "a number is missing"
            raise FormatError(f"{found}. Correct it.", line_of(index)) from None
    return values


def _uses_decimal_comma(cells: Sequence[str], line_of: Callable[[int], int]) -> bool:
    commas = [index for index, cell in enumerate(cells) if "," in cell]
    if any(not _COMMA_GROUPS.fullmatch(cells[index]) for index in commas):
        return True
    points_are_decimal = any("." in cell and not _POINT_GROUPS.fullmatch(cell) for cell in cells)
    if commas and not points_are_decimal and all(cells[index].count(",") == 1 for index in commas):
        cell = cells[commas[0]]
        raise FormatError(
            f"{cell!r} could be {cell.replace(',', '')} or {cell.replace(',', '.')}. "
            "Write numbers with a decimal point and no thousands separator.",
            line_of(commas[0]),
        )
    return False


def format_rows(rows: np.ndarray) -> list[str]:
    """Each row as text that reads back to the same floats, with whole numbers written as integers."""
    whole = np.array_equal(rows, np.rint(rows))
    return [" ".join(map(repr, (row.astype(np.int64) if whole else row).tolist())) for row in rows]


def is_number(cell: str) -> bool:
    """Whether the cell is a number in any notation that `parse_numbers` may accept."""
    return bool(_NUMBER.fullmatch(cell.strip()))


def whole_numbers(cells: Sequence[str]) -> np.ndarray | None:
    """The cells as integers, if all are whole and none is negative. `2.0` and `2.00e+00` count."""
    try:
        values = np.array([cell.replace(",", ".") for cell in cells], dtype=np.float64)
    except ValueError:
        return None
    return values.astype(np.int64) if ((values >= 0) & (values < 2**53) & (values == np.rint(values))).all() else None


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    numbers = whole_numbers(cells)
    return numbers is not None and len(numbers) > 0 and numbers[0] <= 1 and bool((np.diff(numbers) == 1).all())


def refuse_ambiguous_thousands(cells: Sequence[str], line_of: Callable[[int], int]) -> None:
    """Refuses cells such as `1.234` unless another cell shows that the point is not a thousands separator."""
    if all(_POINT_GROUPS.fullmatch(cell) or len(cell.lstrip("+-")) <= 3 for cell in cells):
        marked = [(index, cell) for index, cell in enumerate(cells) if "." in cell or "," in cell]
        if marked and all(
            cell.count(".") == 1 and _POINT_GROUPS.fullmatch(cell) and "," not in cell for _, cell in marked
        ):
            index, cell = marked[0]
            advice = "Leave out thousands separators, or separate the columns with commas or tabs."
            raise FormatError(
                f"between semicolons, {cell!r} could be {cell.replace('.', '')} or {cell}. {advice}", line_of(index)
            )
