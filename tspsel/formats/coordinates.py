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
from tspsel.wording import option


def _plane_axis(letter: str, *words: str) -> tuple[re.Pattern[str], ...]:
    return tuple(map(re.compile, (letter, rf"{letter}_?(coord|coordinate|pos)|(coord|pos)_{letter}", *words)))


def _earth_axis(word: str) -> tuple[re.Pattern[str], ...]:
    degrees = rf"({word})_?(d|dd|deg|degrees)"
    return tuple(
        map(re.compile, (word, degrees, rf".*[_.]({word})|({word})[_.](?!min|sec|[ms]$).*|.*{word.split('|')[0]}"))
    )


# For each axis, the patterns that its column's title may match, with the most reliable pattern first.
_PLANE = _plane_axis("x", "easting"), _plane_axis("y", "northing"), _plane_axis("z")
_EARTH = _earth_axis(LATITUDE), _earth_axis(LONGITUDE)
_LATITUDE_FIRST = re.compile(rf"geocode|gps|({LATITUDE})[_,/ ]*({LONGITUDE})")
_LONGITUDE_FIRST = re.compile(rf"({LONGITUDE})[_,/ ]*({LATITUDE})")
_SYSTEM = re.compile(r"(utm_?)?zone|crs|epsg|srid|units?")
ID_TITLES = ("id", "node", "node_id", "city_id", "cityid")


def is_coordinate_title(title: str) -> bool:
    return any(patterns[0].fullmatch(column_key(title)) for patterns in (*_PLANE, *_EARTH))


def is_coordinate_header(keys: list[str], options: ReadOptions) -> bool:
    """Whether a row, given as column keys, holds the titles of the coordinate columns."""
    if named := options.xy or options.latlon:
        return not any(name.isdecimal() for name in named) and column_key(named[0]) in keys and len(keys) > 1
    # A row with numbers must match one of the two strict patterns, or `Long Beach` would pass for a title.
    count = 2 if any(map(is_number, keys)) else None
    return any(all(_matching_columns(keys, axis[:count]) for axis in axes[:2]) for axes in (_PLANE, _EARTH))


def has_one_column_per_axis(keys: list[str]) -> bool:
    return any(all(len(_matching_columns(keys, axis)) == 1 for axis in axes[:2]) for axes in (_PLANE, _EARTH))


def _matching_columns(keys: list[str], patterns: Sequence[re.Pattern[str]]) -> list[int]:
    found = (
        [column for column, key in enumerate(keys) if len(key) < 80 and pattern.fullmatch(key)] for pattern in patterns
    )
    return next(filter(None, found), [])


def from_table(table: Table, options: ReadOptions) -> Instance:
    """Reads the coordinate columns that the user names, or else finds them by their titles."""
    if named := options.xy or options.latlon:
        return from_columns(table, [table.choose(name) for name in named], options, on_earth=bool(options.latlon))
    keys = [column_key(title) for title in table.header]
    plane, earth = ([_matching_columns(keys, axis) for axis in axes] for axes in (_PLANE, _EARTH))
    if all(plane[:2]) and all(earth):
        choice = f"Choose with {option('xy')} or {option('latlon')}."
        raise FormatError(f"there are columns for x and y, and for latitude and longitude. {choice}")
    axes = earth if all(earth) else plane
    for one, other, *_ in (columns for columns in axes if len(columns) > 1):
        choice = option("latlon", "LAT,LON") if all(earth) else option("xy", "X,Y")
        raise FormatError(
            f"two columns, {table.describe(one)} and {table.describe(other)}, could be the same coordinate. "
            f"Choose with {choice}, by title or by number from 1."
        )
    return from_columns(table, [columns[0] for columns in axes if columns], options, on_earth=all(earth))


def from_pairs(table: Table, options: ReadOptions) -> Instance | None:
    """Reads a table that has both coordinates in one cell. Returns None for any other table."""
    column = next((column for column, cell in enumerate(table.rows[0]) if split_pair(cell)), None)
    if column is None:
        return None
    key = column_key(table.title(column))
    if not (_LATITUDE_FIRST.fullmatch(key) or _LONGITUDE_FIRST.fullmatch(key) or "°" in table.rows[0][column]):
        raise FormatError(
            f"{table.describe(column)} holds two coordinates in each cell. "
            f"Say what they are with {option('latlon', str(column + 1))} or {option('xy', str(column + 1))}."
        )
    return from_columns(table, [column], options, on_earth=True)


def from_columns(
    table: Table, columns: list[int], options: ReadOptions, *, on_earth: bool = False, notes: tuple[str, ...] = ()
) -> Instance:
    """Reads the coordinates from these columns. If only one is given, each of its cells holds two coordinates."""
    if len(set(columns)) < len(columns):
        raise FormatError("the same column is named for two coordinates. Name a different column for each.")
    check_size(len(table.rows), matrix=False)
    cells, axes = _split(table, columns[0], on_earth) if len(columns) == 1 else (table, columns)
    if on_earth:
        points, sources, more = read_latlon(cells, axes)
    else:
        points, sources, more = _read_plane(cells, axes, options)
    id_column = find_id_column(table, columns if len(columns) == 1 else [c for used in sources for c in used], options)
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


def _read_plane(table: Table, axes: list[int], options: ReadOptions) -> tuple[np.ndarray, list[list[int]], list[str]]:
    units = {unit for unit in map(table.unit, axes) if unit in ("mm", "cm", "m", "km", "in", "ft", "mi")}
    if len(units) > 1:
        raise FormatError(f"the coordinates are in {' and '.join(sorted(units))}. Convert them to one unit.")
    points, notes = table.numbers(*axes), []
    for column, title in enumerate(table.header):
        if _SYSTEM.fullmatch(column_key(title)) and len(set(table.texts(column))) > 1:
            notes.append(f"{title!r} differs between rows, and is not used. All points are read in one plane and unit.")
    if not options.xy and (could_be_degrees(points) or table.unit(axes[0]).startswith(("deg", "°"))):
        # Maps put the longitude on x, and lists of places put the latitude first.
        swapped = bool(table.header) if np.abs(points).max() <= 90 else np.abs(points[:, 0]).max() > 90
        latitude, longitude = (axes[1], axes[0]) if swapped else axes[:2]
        notes.append(
            "the coordinates are read as points in a plane, but could be degrees. If so, name the latitude and the "
            f"longitude, as in {option('latlon', f'{latitude + 1},{longitude + 1}')}. "
            f"If not, add {option('xy', f'{axes[0] + 1},{axes[1] + 1}')}."
        )
    return points, [[column] for column in axes], notes


def _split(table: Table, column: int, on_earth: bool) -> tuple[Table, list[int]]:
    """Splits a column of pairs. Returns a table of two columns, and those columns in the order of the axes."""
    texts, rows = table.texts(column), []
    for text, line in zip(texts, table.lines, strict=True):
        if not (pair := split_pair(text)):
            raise FormatError(f"{text[:40]!r} is not two coordinates. Correct it, or name two columns.", line)
        rows.append(list(pair))
    swapped = _LONGITUDE_FIRST.fullmatch(column_key(table.title(column))) or texts[0].lower().startswith("point")
    title = table.title(column) or f"column {column + 1}"
    return replace(table, header=[title, title], rows=rows), [1, 0] if on_earth and swapped else [0, 1]


def find_id_column(table: Table, coordinates: list[int], options: ReadOptions) -> int | None:
    if options.id:
        column = table.choose(options.id)
        if not are_ids(table.texts(column)):
            raise FormatError(f"{table.describe(column)} has empty or repeated values. Choose another {option('id')}.")
        return column
    named = [column for column, title in enumerate(table.header) if column_key(title) == "name"]
    texts = [column for column, cell in enumerate(table.rows[0]) if not is_number(cell)]
    candidates = dict.fromkeys((table.find(*ID_TITLES), 0, *named, *texts[:1]))
    return next((c for c in candidates if c is not None and c not in coordinates and are_ids(table.texts(c))), None)


def are_ids(texts: Sequence[str]) -> bool:
    return all(texts) and len(set(map(comparable_id, texts))) == len(texts)
