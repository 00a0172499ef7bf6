"""Tables of distances, with or without the cities' names along the top and down the side."""

import numpy as np

from tspsel.formats.coordinates import are_ids
from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance
from tspsel.formats.numbers import is_number, parse_numbers
from tspsel.formats.tables import MISSING, Table
from tspsel.problems import Tsp


def from_matrix(table: Table) -> Instance | None:
    """None if the table does not have the shape of a matrix."""
    header, rows, lines = table.header, table.rows, table.lines
    if not header and len(rows) > 2 and _has_numbered_header(rows):
        header, rows, lines = [cell.strip() for cell in rows[0]], rows[1:], lines[1:]
    size, side = len(rows), [row[0].strip() for row in rows]
    if len(rows[0]) == size + 1 and _names_rows(side, header):
        ids, rows, header = side, [row[1:] for row in rows], header[1:]
        if header and sorted(header) != sorted(ids):
            return None
        if header:
            order = np.argsort(header)[np.argsort(np.argsort(ids))]
            rows = rows if header == ids else [[row[column] for column in order] for row in rows]
    elif len(rows[0]) == size and all(is_number(cell) or cell.lower() in MISSING for cell in side[1:]):
        ids = header
    else:
        return None
    if size <= 3 and not all(_is_zero_or_blank(rows[city][city]) for city in range(size)):
        return None
    matrix, notes = _completed(_numbers(rows, lines), lines)
    return Instance(
        Tsp(matrix, "EXPLICIT"), ids=ids if ids and are_ids(ids) else None, notes=notes, format="matrix table"
    )


def counts_up(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    numbers = [int(cell) if cell.isdecimal() and len(cell) < 19 else -1 for cell in map(str.strip, cells)]
    return bool(numbers) and numbers[0] in (0, 1) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _has_numbered_header(rows: list[list[str]]) -> bool:
    top = rows[0]
    if len(rows) == len(top) + 1:
        return counts_up(top) and _is_zero_or_blank(rows[1][0]) and _is_zero_or_blank(rows[2][1])
    return (
        len(rows) == len(top) and not top[0].strip() and top[1:] == [row[0] for row in rows[1:]] and counts_up(top[1:])
    )


def _names_rows(side: list[str], header: list[str]) -> bool:
    return are_ids(side) and (bool(header) or (len(side) > 3 and counts_up(side)) or not any(map(is_number, side)))


def _is_zero_or_blank(cell: str) -> bool:
    return cell.strip().lower() in MISSING or not cell.strip(" 0.,")


def _numbers(rows: list[list[str]], lines: list[int]) -> np.ndarray:
    """Blanks are NaN. Whatever stands on the diagonal is ignored."""
    size = len(rows)
    cells = [cell for row in rows for cell in row]
    cells[:: size + 1] = ["0"] * size
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        values = parse_numbers(
            [cell.strip() or "nan" for cell in cells], lambda cell: lines[cell // size], finite=False
        )
    return values.reshape(size, size)


def _completed(matrix: np.ndarray, lines: list[int]) -> tuple[np.ndarray, tuple[str, ...]]:
    notes: tuple[str, ...] = ()
    below = np.tri(len(matrix), k=-1, dtype=bool)
    for half in (below, below.T):
        unused = np.isnan(matrix[half]).all() or (len(matrix) > 3 and not matrix[half].any())
        if unused and not notes and matrix.T[half].any():
            matrix, notes = (
                np.where(half, matrix.T, matrix),
                ("half of the matrix is empty; it mirrors the other half.",),
            )
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise FormatError(
            f"the distance to city {column + 1} is missing or not finite. For no road, write a large number.",
            lines[row],
        )
    return matrix, notes
