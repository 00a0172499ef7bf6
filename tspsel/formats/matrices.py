"""Tables of distances, with or without the cities' names along the top and down the side."""

import numpy as np

from tspsel.formats.coordinates import are_ids
from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance
from tspsel.formats.numbers import counts_up, is_number, parse_numbers, refuse_doubtful_points
from tspsel.formats.tables import MISSING, Table
from tspsel.problems import Tsp


def from_matrix(table: Table) -> Instance | None:
    """None if the table does not have the shape of a matrix."""
    header, rows, lines = table.header, table.rows, table.lines
    if not header and len(rows) > 2 and _has_numbered_header(rows):
        header, rows, lines = [cell.strip() for cell in rows[0]], rows[1:], lines[1:]
    size, side = len(rows), [row[0].strip() for row in rows]
    if (column := _column_of_names(header, rows)) is not None:
        ids = [row[column].strip() for row in rows]
        rows = _in_order_of(ids, column, header, rows, lines)
    elif not header and len(rows[0]) == size + 1 and _are_names(side):
        ids, rows = side, [row[1:] for row in rows]
    elif len(rows[0]) == size and all(is_number(cell) or cell.lower() in (*MISSING, "inf") for cell in side[1:]):
        ids = header
    else:
        return None
    diagonal = {"0" if is_zero_or_blank(rows[city][city]) else rows[city][city].strip() for city in range(size)}
    if column is None and (diagonal != {"0"} if size <= 3 else bool(header) and len(diagonal) > 1):
        return None  # Some other table, which happens to be square.
    matrix, notes = _completed(_numbers(rows, lines, table.separator), lines)
    if len(diagonal) > 1:
        notes += ("the square table is read as a matrix, and its uneven diagonal is ignored.",)
    return Instance(
        Tsp(matrix, "EXPLICIT"), ids=ids if ids and are_ids(ids) else None, notes=notes, format="matrix table"
    )


def _column_of_names(header: list[str], rows: list[list[str]]) -> int | None:
    """The first or last column, if most of its cells are also titles, and its own title is not among them."""
    titles = set(map(_key, header))
    for column in (0, len(header) - 1) if header else ():
        names = {_key(row[column]) for row in rows}
        is_distances = len(header) == len(rows) and all(map(is_number, header))
        if len(names & titles) > max(len(rows) / 2, 1) and _key(header[column]) not in names and not is_distances:
            return column
    return None


def _in_order_of(
    ids: list[str], names: int, header: list[str], rows: list[list[str]], lines: list[int]
) -> list[list[str]]:
    """The rows' distances, with the columns in the order of the rows. Other columns of text are left out."""
    unused = {_key(title): column for column, title in enumerate(header) if column != names}
    for name, line in zip(ids, lines, strict=True):
        if _key(name) not in unused:
            raise FormatError(f"the row {name!r} has no column of its own in the matrix. Spell both alike.", line)
        del unused[_key(name)]
    for column in unused.values():
        if all(is_number(row[column]) for row in rows):
            raise FormatError(f"the column {header[column]!r} has no row in the matrix. Add it, or remove the column.")
    columns = {_key(title): column for column, title in enumerate(header) if column != names}
    order = [columns[_key(name)] for name in ids]
    return [[row[column] for column in order] for row in rows]


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


def _has_numbered_header(rows: list[list[str]]) -> bool:
    top = rows[0]
    return len(rows) == len(top) + 1 and counts_up(top) and all(is_zero_or_blank(rows[row + 1][row]) for row in (0, 1))


def _are_names(side: list[str]) -> bool:
    return are_ids(side) and ((len(side) > 3 and counts_up(side)) or not any(map(is_number, side)))


def is_zero_or_blank(cell: str) -> bool:
    return cell.strip().lower() in MISSING or not cell.strip(" 0.,eE+")


def _numbers(rows: list[list[str]], lines: list[int], separator: str) -> np.ndarray:
    """Blanks are NaN. Whatever stands on the diagonal is ignored."""
    size = len(rows)
    cells = [cell for row in rows for cell in row]
    cells[:: size + 1] = ["0"] * size
    if separator == ";":
        refuse_doubtful_points(cells, lambda cell: lines[cell // size])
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
