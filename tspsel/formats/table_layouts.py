"""Decides whether a table holds points, a matrix or an edge list. If that is ambiguous, the error asks the user."""

import numpy as np

from tspsel.formats.coordinates import (
    are_ids,
    from_columns,
    from_pairs,
    from_table,
    has_one_column_per_axis,
    is_coordinate_header,
)
from tspsel.formats.degrees import axis_of, is_angle
from tspsel.formats.delimited import parse_named_pairs, parse_r_triangle, parse_table, parse_untitled
from tspsel.formats.edge_lists import end_columns, from_counted_edges, from_edges, is_untitled_edge_list
from tspsel.formats.files import FormatError, UnknownFormatError
from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.matrices import from_matrix, is_zero_or_blank
from tspsel.formats.numbers import counts_up, is_number, whole_numbers
from tspsel.formats.tables import Table, column_key
from tspsel.problems.cities import MAX_CITIES, MAX_MATRIX_CITIES
from tspsel.wording import option


def parse_instance_table(text: str, options: ReadOptions) -> Instance:
    if text.count("\n") - text.count("\n\n") > MAX_CITIES + 1000:
        raise FormatError(f"there are too many rows: a table may have at most {MAX_CITIES:,}.")
    chosen = options.xy or options.latlon
    if not chosen and (table := parse_r_triangle(text)) and (instance := from_matrix(table)):
        return instance
    if not chosen and (instance := from_counted_edges(text, options)):
        return instance
    titled = parse_table(
        text, lambda keys: is_coordinate_header(keys, options) or bool(not chosen and end_columns(keys))
    )
    if titled and not _is_matrix_by_names(titled):
        keys = [column_key(title) for title in titled.header]
        # In a table of points, `from` and `to` may be opening hours.
        is_edge_list = not chosen and end_columns(keys) and not has_one_column_per_axis(keys)
        return from_edges(titled, options) if is_edge_list else from_table(titled, options)
    table = parse_untitled(text, max_columns=MAX_MATRIX_CITIES + 2)
    if table is None:
        if (table := parse_named_pairs(text)) and is_untitled_edge_list(table):
            return from_edges(table, options)
        raise UnknownFormatError("this is not TSPLIB, a table of coordinates, distances or roads, or a job shop.")
    keys = [column_key(title) for title in table.header]
    if chosen or (has_one_column_per_axis(keys) and not _is_matrix_by_names(table)):
        return from_table(table, options)
    if not _is_numbered_points(table) and (instance := from_matrix(table)):
        return instance
    if is_untitled_edge_list(table):
        return from_edges(table, options)
    if instance := _from_angles(table, options) or from_pairs(table, options):
        return instance
    if len(table.header) in (3, 4) and not table.header[0] and counts_up(table.header[1:]):  # As pandas writes arrays.
        return from_columns(table, list(range(1, len(table.header))), options)
    if table.header:
        titles = ", ".join(table.header[:12])
        raise UnknownFormatError(
            f"the columns ({titles}) are not a matrix, x and y, lat and lon, or from and to. {_ask_for_columns()}"
        )
    return _from_bare_rows(table, options)


def _ask_for_columns() -> str:
    choices = f"{option('xy', 'X,Y')} or {option('latlon', 'LAT,LON')}"
    return f"Name the coordinate columns with {choices}, by title or by number from 1."


def _is_matrix_by_names(table: Table) -> bool:
    """Whether the titles are the cities of a matrix. Cities called X and Y, or I and J, look like other titles."""
    if len(table.header) == len(table.rows) > 3:
        return all(is_zero_or_blank(row[city]) for city, row in enumerate(table.rows))
    return len(table.header) == len(table.rows) + 1 and sorted(table.header[1:]) == sorted(table.texts(0))


def _from_angles(table: Table, options: ReadOptions) -> Instance | None:
    """Reads two columns whose cells name their hemispheres, as in `59.9 N`. Such columns need no titles."""
    columns = {axis_of(cell): column for column, cell in enumerate(table.rows[0]) if is_angle(cell)}
    if columns.keys() != {0, 1} or sum(map(is_angle, table.rows[0])) > 2:
        return None
    return from_columns(table, [columns[0], columns[1]], options, on_earth=True)


def _is_numbered_points(table: Table) -> bool:
    """Whether a square table is really rows of `id x y` or `id x y z`."""
    rows = table.rows
    if table.header or len(rows) != len(rows[0]) or len(rows) not in (3, 4) or not counts_up(table.texts(0)):
        return False
    return not all(is_zero_or_blank(row[city]) for city, row in enumerate(rows))


def _from_bare_rows(table: Table, options: ReadOptions) -> Instance:
    width, first, line = len(table.rows[0]), table.texts(0), table.lines[0]
    if width in (2, 3) and _has_column_numbers(table):
        raise FormatError("the first row could be a city or the numbers of the columns. Title them x and y.", line)
    if [cell.strip() for cell in table.rows[0]] == [str(len(first) - 1), "2"] and len(first) > 3:
        raise FormatError("the first row could be a city, or the table's shape. Add a header x y.", line)
    if width == 2:
        return from_columns(table, [0, 1], options)
    numeric = [column for column, cell in enumerate(table.rows[-1]) if is_number(cell)]
    others = [cell.strip() for column, cell in enumerate(table.rows[0]) if column not in numeric]
    if len(numeric) == 2 and any(others) and not any(map(is_number, others)):
        if width == 3 and numeric[0] == 0 and _look_like_ids(first):
            raise FormatError(f"the first column could be ids or a coordinate. {_ask_for_columns()}")
        return from_columns(table, numeric, options)
    if len(numeric) == 3 < width and numeric[0] == 0 and counts_up(first) and not is_number(table.rows[0][1]):
        return from_columns(table, numeric[1:], options)
    if width == 3 and (options.id or not all(map(is_number, first)) or _look_like_ids(first)):
        return from_columns(table, [1, 2], options)
    if width == 4 and counts_up(first) and len(first) != 3:
        return from_columns(table, [1, 2, 3], options, notes=("the four columns are read as id, x, y and z.",))
    if width == 3 and whole_numbers(first) is None:
        return from_columns(table, [0, 1, 2], options, notes=("the three columns are read as x, y and z.",))
    if width == 3:
        raise FormatError(
            f"the rows could be `id x y` or `x y z`. Choose with {option('xy', '2,3')} or {option('xy', '1,2,3')}. "
            "If they are roads, add the header `from to cost`."
        )
    fault = f"{len(first):,} rows of {width:,} values are not a square matrix, so a row may be missing."
    raise FormatError(f"{fault} {_ask_for_columns()}", table.lines[-1])


def _has_column_numbers(table: Table) -> bool:
    """Whether the top row is pandas' column numbers. If other coordinates are whole too, it is taken for a city."""
    top, *rest = table.rows[:20]
    return top[0] == "0" and counts_up(top) and len(rest) > 2 and all("." in cell for row in rest for cell in row)


def _look_like_ids(cells: list[str]) -> bool:
    """Whether the cells are whole numbers that either increase or are a shuffle of consecutive numbers."""
    numbers = whole_numbers(cells)
    if numbers is None or not are_ids(cells):
        return False
    return bool((np.diff(numbers) > 0).all() or np.ptp(numbers) == len(numbers) - 1)
