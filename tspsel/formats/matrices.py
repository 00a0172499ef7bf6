"""Tables of distances, with or without the cities' names along the top and down the side."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tspsel.formats.coordinates import are_ids
from tspsel.formats.delimited import SUMMARY
from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance, comparable_id
from tspsel.formats.numbers import INFINITE, MISSING, counts_up, is_number, parse_numbers, refuse_ambiguous_thousands
from tspsel.formats.roads import with_no_roads
from tspsel.formats.tables import Table, from_text_cell
from tspsel.problems.cities import check_size

_WORDS = dict.fromkeys(MISSING, "nan") | dict.fromkeys(INFINITE, "inf")


def from_matrix(table: Table) -> Instance | None:
    """Reads a table of distances. Returns None if the table does not have the shape of a matrix."""
    notes = list(table.notes)
    if not table.header and len(table.rows) > 2 and _has_numbered_header(table.rows):
        numbers = [cell.strip() for cell in table.rows[0]]
        if numbers[0].lower() in INFINITE or any(re.fullmatch(r"\d*[.,]\d*[1-9]0*", cell) for cell in numbers):
            notes.append("the first row is read as the cities' ids. If it holds distances, start it with 0.")
        table = replace(table, header=numbers, rows=table.rows[1:], lines=table.lines[1:])
    table = _with_whole_triangle(table)
    header, rows, size = table.header, table.rows, len(table.rows)
    if (column := _column_of_names(header, rows)) is not None:
        ids = table.texts(column)
        rows = _in_order_of(ids, column, table)
    elif (labels := len(rows[0]) - size) >= 0 and _are_labels(table, labels):
        side = table.texts(0) if labels else []
        numbered = not side or (counts_up(side) and not re.fullmatch(r"[VX]?\d+", table.title(-1)))
        ids = header[labels:] if header and numbered else side
        rows = [row[labels:] for row in rows] if labels else rows
    else:
        return None
    diagonal = {"0" if is_zero_or_blank(rows[city][city]) else rows[city][city].strip() for city in range(size)}
    if column is None and (diagonal != {"0"} if size <= 3 else (bool(header) or labels > 1) and len(diagonal) > 1):
        return None  # This is some other table that happens to be square.
    check_size(size, matrix=True)
    cells = [cell for row in rows for cell in row]
    cells[:: size + 1] = ["0"] * size
    matrix = parse_distances(cells, lambda cell: table.lines[cell // size], table.separator).reshape(size, size)
    if (whole := _mirrored(matrix)) is not None:
        matrix = whole
        notes.append("half of the matrix is empty, so it is read as a mirror image of the other half.")
    else:
        _refuse_short_rows(table, matrix)
    if not header and size > 3 and counts_up(rows[0]) and rows[0] == [row[0] for row in rows]:
        notes.append("the first row and column are read as distances. If they number the cities, empty the corner.")
    if len(diagonal) > 1:
        notes.append("the square table is read as a matrix, and its uneven diagonal is ignored.")
    return Instance(
        with_no_roads(matrix), ids=ids if ids and are_ids(ids) else None, notes=tuple(notes), format="matrix table"
    )


def parse_distances(cells: list[str], line_of: Callable[[int], int], separator: str) -> np.ndarray:
    """The cells as floats. Blanks and words such as `NA` become NaN."""
    if separator != ";":
        with suppress(ValueError):
            return np.array(cells, dtype=np.float64)
    cells = [_WORDS.get(cell.strip().lower(), cell) for cell in cells]
    if separator == ";":
        refuse_ambiguous_thousands(cells, line_of)
    return parse_numbers(cells, line_of, finite=False)


def is_zero_or_blank(cell: str) -> bool:
    return cell.strip().lower() in _WORDS or not cell.strip(" 0.,eE+")


def _is_distance(cell: str) -> bool:
    return is_number(cell) or cell.strip().lower() in _WORDS


def _has_numbered_header(rows: list[list[str]]) -> bool:
    """Whether the top row is the cities' numbers, with or without a corner."""
    top, rest = [cell.strip() for cell in rows[0]], rows[1:]
    corners = len(top) - len(rest)
    if corners not in (0, 1) or (corners and is_number(top[0])) or not are_ids(top[corners:]):
        return False
    diagonal = [row[city + corners].strip() for city, row in enumerate(rest)]
    if not corners:
        return all(map(is_zero_or_blank, diagonal)) and (len(top) > 3 or counts_up(top))
    # In a symmetric matrix with a blank diagonal, the top row also repeats the first column.
    is_blank_diagonal = set(diagonal) == {top[0]} and not counts_up(top[1:])
    return sorted(top[1:]) == sorted(row[0].strip() for row in rest) and not is_blank_diagonal


def _with_whole_triangle(table: Table) -> Table:
    """Pads a triangle to a square if it is an upper triangle that is aligned left, or if it lacks its diagonal."""
    rows, width = table.rows, len(table.rows[0])
    if len(rows) < 3 or (rows[0][-1].strip() and rows[-1][-1].strip() and rows[-1][0].strip()):
        return table
    filled = [next(end for end in range(width, 0, -1) if row[end - 1].strip()) for row in rows]
    labels, steps = max(width - len(rows), 0), set(np.diff(filled))
    if steps == {-1} and filled[0] == width and filled[-1] == labels + 1:
        rows = [row[:labels] + row[end:] + row[labels:end] for row, end in zip(rows, filled, strict=True)]
    elif steps != {1}:
        return table
    table = replace(table, rows=rows)
    if table.header or all(is_zero_or_blank(row[labels + city]) for city, row in enumerate(rows[: width - labels])):
        return table
    if steps == {1} and not is_number(rows[0][0]):  # The first city's row holds nothing but its name.
        return replace(table, rows=[[*row, ""] for row in rows]) if filled[0] == 1 else table
    if labels or len({row[city].strip() for city, row in enumerate(rows[:width])}) == 1:
        return table
    if steps == {1}:
        return replace(table, rows=[[""] * (width + 1), *([*row, ""] for row in rows)], lines=[0, *table.lines])
    return replace(table, rows=[*(["", *row] for row in rows), [""] * (width + 1)], lines=[*table.lines, 0])


def _are_labels(table: Table, count: int) -> bool:
    """Whether the first `count` columns hold names, and the next column holds distances."""

    def is_names(column: int) -> bool:
        texts = table.texts(column)
        numbered = column == 0 and counts_up(texts) and (len(texts) > 3 or bool(table.header))
        return numbered or (any(texts) and not any(map(is_number, texts)))

    distances = table.texts(count)[1:]
    return all(map(is_names, range(count))) and sum(map(_is_distance, distances)) >= len(distances) / 2


def _column_of_names(header: list[str], rows: list[list[str]]) -> int | None:
    """The column of city names, if any. It is the first, second or last, and most of its cells are also titles."""
    titles = set(map(_key, header))
    if len(header) == len(rows) and all(map(is_number, header)):
        return None
    for column in (0, len(header) - 1, 1) if header else ():
        names = {_key(row[column]) for row in rows}
        if len(names & titles) > max(len(rows) / 2, 1) and _key(header[column]) not in names:
            return column
    return None


def _in_order_of(ids: list[str], names: int, table: Table) -> list[list[str]]:
    """The rows' distances, with the columns in the order of the rows. Columns of text or totals are left out."""
    header = table.header
    columns = {_key(title): column for column, title in enumerate(header) if column != names}
    order = []
    for name, line in zip(ids, table.lines, strict=True):
        if _key(name) not in columns:
            raise FormatError(f"the row {name!r} has no column in the matrix. Spell both names alike.", line)
        order.append(columns.pop(_key(name)))
    for column in sorted(set(range(len(header))) - {names, *order}):
        is_city = header[column] and not SUMMARY.fullmatch(header[column])
        if is_city and table.all_are(column, _is_distance) and any(map(is_number, table.texts(column))):
            raise FormatError(f"the column {header[column]!r} has no row in the matrix. Add it, or remove the column.")
    return [[row[column] for column in order] for row in table.rows]


def _key(name: str) -> str:
    """The form in which names are matched. In titles only, R turns `New York` into `New.York` and `7` into `X7`."""
    return re.sub(r"^x(?=\d)", "", " ".join(comparable_id(from_text_cell(name)).casefold().replace(".", " ").split()))


def _mirrored(matrix: np.ndarray) -> np.ndarray | None:
    below = np.tri(len(matrix), k=-1, dtype=bool)
    for half in (below, below.T):
        unused = np.isnan(matrix[half]).all() or (len(matrix) > 3 and not matrix[half].any())
        if unused and matrix.T[half].any():
            return np.where(half, matrix.T, matrix)
    return None


def _refuse_short_rows(table: Table, matrix: np.ndarray) -> None:
    """Refuses a row that ends early. Unlike an empty cell, it does not show which road is missing."""
    short = set(table.short_lines)
    for row, line in enumerate(table.lines):
        if line in short and (np.isnan(matrix[row, -1]) or (row == len(matrix) - 1 and table.rows[0][-1].strip())):
            raise FormatError("the row ends early. Complete it, with an empty cell or `inf` for no road.", line)
