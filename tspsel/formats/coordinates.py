"""Tables with a row for each city."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tspsel.formats.degrees import could_be_degrees
from tspsel.formats.delimited import split_pair
from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance, ReadOptions, comparable_id
from tspsel.formats.latlon import LATITUDE, LONGITUDE, read_latlon
from tspsel.formats.numbers import is_number
from tspsel.formats.tables import Table, column_key
from tspsel.problems import Tsp
from tspsel.problems.cities import check_size


def _plane_axis(letter: str, *words: str) -> tuple[re.Pattern[str], ...]:
    return tuple(map(re.compile, (letter, rf"{letter}_?(coord|coordinate|pos)|(coord|pos)_{letter}", *words)))


def _earth_axis(word: str) -> tuple[re.Pattern[str], ...]:
    degrees = rf"({word})_?(d|dd|deg|degrees)"
    return tuple(
        map(re.compile, (word, degrees, rf".*[_.]({word})|({word})[_.](?!min|sec|[ms]$).*|.*{word.split('|')[0]}"))
    )


# For each axis, the patterns of its titles, with the surest first.
_PLANE = _plane_axis("x", "easting"), _plane_axis("y", "northing"), _plane_axis("z")
_EARTH = _earth_axis(LATITUDE), _earth_axis(LONGITUDE)
_LATITUDE_FIRST = re.compile(rf"geocode|gps|({LATITUDE})[_,/ ]*({LONGITUDE})")
_LONGITUDE_FIRST = re.compile(rf"({LONGITUDE})[_,/ ]*({LATITUDE})")
_SYSTEM = re.compile(r"(utm_?)?zone|crs|epsg|srid|units?")
ID_TITLES = ("id", "node", "node_id", "city_id", "cityid")


def is_coordinate_title(title: str) -> bool:
    return any(patterns[0].fullmatch(column_key(title)) for patterns in (*_PLANE, *_EARTH))


def names_coordinates(keys: list[str], reading: ReadOptions) -> bool:
    """Whether a row of column keys is the header."""
    if named := reading.xy or reading.latlon:
        return not any(name.isdecimal() for name in named) and column_key(named[0]) in keys and len(keys) > 1
    sure = 2 if any(map(is_number, keys)) else None  # `Long Beach` in a row of numbers is no title.
    return any(all(_titled(keys, axis[:sure]) for axis in axes[:2]) for axes in (_PLANE, _EARTH))


def names_one_point(keys: list[str]) -> bool:
    return any(all(len(_titled(keys, axis)) == 1 for axis in axes[:2]) for axes in (_PLANE, _EARTH))


def _titled(keys: list[str], patterns: Sequence[re.Pattern[str]]) -> list[int]:
    found = (
        [column for column, key in enumerate(keys) if len(key) < 80 and pattern.fullmatch(key)] for pattern in patterns
    )
    return next(filter(None, found), [])


def from_table(table: Table, reading: ReadOptions) -> Instance:
    """By the columns that the user names, or else by their titles."""
    if named := reading.xy or reading.latlon:
        return from_columns(table, [table.choose(name) for name in named], reading, on_earth=bool(reading.latlon))
    keys = [column_key(title) for title in table.header]
    plane, earth = ([_titled(keys, axis) for axis in axes] for axes in (_PLANE, _EARTH))
    if all(plane[:2]) and all(earth):
        raise FormatError(
            "there are columns for x and y, and for latitude and longitude. Choose with --xy or --latlon."
        )
    axes = earth if all(earth) else plane
    for one, other, *_ in (columns for columns in axes if len(columns) > 1):
        raise FormatError(
            f"two columns, {table.describe(one)} and {table.describe(other)}, could be the same coordinate. "
            f"Choose with {'--latlon LAT,LON' if all(earth) else '--xy X,Y'}, by title or by number from 1."
        )
    return from_columns(table, [columns[0] for columns in axes if columns], reading, on_earth=all(earth))


def from_pairs(table: Table, reading: ReadOptions) -> Instance | None:
    """For a table with both coordinates in one cell."""
    column = next((column for column, cell in enumerate(table.rows[0]) if split_pair(cell)), None)
    if column is None:
        return None
    key = column_key(table.title(column))
    if not (_LATITUDE_FIRST.fullmatch(key) or _LONGITUDE_FIRST.fullmatch(key) or "°" in table.rows[0][column]):
        raise FormatError(
            f"{table.describe(column)} holds two coordinates a cell. "
            f"Say what they are with --latlon {column + 1} or --xy {column + 1}."
        )
    return from_columns(table, [column], reading, on_earth=True)


def from_columns(
    table: Table, columns: list[int], reading: ReadOptions, *, on_earth: bool = False, notes: tuple[str, ...] = ()
) -> Instance:
    """A single column holds two coordinates in each cell."""
    if len(set(columns)) < len(columns):
        raise FormatError("one column is named for two coordinates. Name two.")
    check_size(len(table.rows), matrix=False)
    cells, axes = _split(table, columns[0], on_earth) if len(columns) == 1 else (table, columns)
    if on_earth:
        points, sources, more = read_latlon(cells, axes)
    else:
        points, sources, more = _read_plane(cells, axes, reading)
    id_column = find_id_column(table, columns if len(columns) == 1 else [c for used in sources for c in used], reading)
    roles = zip(("latitude", "longitude") if on_earth else "xyz", sources, strict=False)
    described = [f"{role} from {' and '.join(map(cells.describe, used))}" for role, used in roles]
    if id_column is not None:
        described.append(f"ids from {table.describe(id_column)}")
    return Instance(
        Tsp(points, "GREAT_CIRCLE" if on_earth else f"EXACT_{len(axes)}D"),
        ids=None if id_column is None else table.texts(id_column),
        notes=(*table.notes, *notes, *more),
        format=f"table, {', '.join(described)}",
        table=table,
    )


def _read_plane(table: Table, axes: list[int], reading: ReadOptions) -> tuple[np.ndarray, list[list[int]], list[str]]:
    units = {unit for unit in map(table.unit, axes) if unit in ("mm", "cm", "m", "km", "in", "ft", "mi")}
    if len(units) > 1:
        raise FormatError(f"the coordinates are in {' and '.join(sorted(units))}. Convert them to one unit.")
    points, notes = table.numbers(*axes), []
    for column, title in enumerate(table.header):
        if _SYSTEM.fullmatch(column_key(title)) and len(set(table.texts(column))) > 1:
            notes.append(f"{title!r} differs between rows, and is not used. All points are read in one plane and unit.")
    if not reading.xy and (could_be_degrees(points) or table.unit(axes[0]).startswith(("deg", "°"))):
        # Maps put the longitude on x, and lists of places put the latitude first.
        swapped = bool(table.header) if np.abs(points).max() <= 90 else np.abs(points[:, 0]).max() > 90
        latitude, longitude = (axes[1], axes[0]) if swapped else axes[:2]
        notes.append(
            "the coordinates are read as points in a plane, but could be degrees. If so, name the latitude and the "
            f"longitude, as in --latlon {latitude + 1},{longitude + 1}. If not, add --xy {axes[0] + 1},{axes[1] + 1}."
        )
    return points, [[column] for column in axes], notes


def _split(table: Table, column: int, on_earth: bool) -> tuple[Table, list[int]]:
    """A table of the two halves of a column, and their order."""
    texts, rows = table.texts(column), []
    for text, line in zip(texts, table.lines, strict=True):
        if not (pair := split_pair(text)):
            raise FormatError(f"{text[:40]!r} is not two coordinates. Correct it, or name two columns.", line)
        rows.append(list(pair))
    swapped = _LONGITUDE_FIRST.fullmatch(column_key(table.title(column))) or texts[0].lower().startswith("point")
    title = table.title(column) or f"column {column + 1}"
    return replace(table, header=[title, title], rows=rows), [1, 0] if on_earth and swapped else [0, 1]


def find_id_column(table: Table, coordinates: list[int], reading: ReadOptions) -> int | None:
    if reading.id:
        column = table.choose(reading.id)
        if not are_ids(table.texts(column)):
            raise FormatError(f"{table.describe(column)} has empty or repeated values. Choose another --id.")
        return column
    named = [column for column, title in enumerate(table.header) if column_key(title) == "name"]
    texts = [column for column, cell in enumerate(table.rows[0]) if not is_number(cell)]
    candidates = dict.fromkeys((table.find(*ID_TITLES), 0, *named, *texts[:1]))
    return next((c for c in candidates if c is not None and c not in coordinates and are_ids(table.texts(c))), None)


def are_ids(texts: Sequence[str]) -> bool:
    return all(texts) and len(set(map(comparable_id, texts))) == len(texts)
