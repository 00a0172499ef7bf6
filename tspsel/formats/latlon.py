"""A table's latitudes and longitudes, with any columns of minutes, seconds and hemispheres that belong to them."""

import re

import numpy as np

from tspsel.formats.degrees import HEMISPHERES, check_on_earth, in_hemisphere, parse_angle
from tspsel.formats.files import FormatError
from tspsel.formats.numbers import is_number
from tspsel.formats.tables import Table, column_key

LATITUDE, LONGITUDE = "latitude|lat", "longitude|lon|lng|long"
_PARTS = ("m|min|mins|minutes?", "s|sec|secs|seconds?")
_SIDE = "hem|hemi|hemisphere|dir|direction|ref"


def read_latlon(table: Table, axes: list[int]) -> tuple[np.ndarray, list[list[int]], list[str]]:
    """The points, the columns used for each axis, and notes on columns that may belong to one but are not used."""
    table.refuse_units(axes, "rad|radians", "degrees")
    points, sources, notes = _degrees(table, axes), [[column] for column in axes], []
    for axis, used in enumerate(sources):
        degrees = points[:, axis]
        for place, part in enumerate(_PARTS, 1):
            if (column := _part_column(table, axis, part, used, axes)) is None:
                continue
            if len(used) < place or (table.numbers(used[-1]) % 1).any():
                notes.append(f"{table.describe(column)} is not used, since the degrees have fractions of their own.")
                continue
            values = table.numbers(column)[:, 0]
            if (stray := (values < 0) | (values > 60)).any():
                raise FormatError(f"{table.describe(column)} must be from 0 to 60.", table.lines[stray.argmax()])
            degrees += np.copysign(values / 60**place, degrees)
            used.append(column)
        notes += _apply_hemispheres(table, axis, degrees, used)
    following = [column + 1 for column in axes if column + 1 not in axes and column + 1 < len(table.rows[0])]
    if len(following) == 2 and not (points % 1).any() and all(table.all_are(c, is_number) for c in following):
        one, other = map(table.describe, following)
        notes.append(f"{one} and {other} are not used. If they hold minutes, title them lat_min and lon_min.")
    check_on_earth(points, table.lines.__getitem__, "Correct it, or swap them with --latlon.")
    return points, sources, notes


def _degrees(table: Table, axes: list[int]) -> np.ndarray:
    try:
        return table.numbers(*axes).copy()
    except FormatError:
        if all(table.all_are(column, is_number) for column in axes):
            raise
    cells = zip(*map(table.texts, axes), table.lines, strict=True)
    return np.array([(parse_angle(north, 0, line), parse_angle(east, 1, line)) for north, east, line in cells])


def _part_column(table: Table, axis: int, part: str, used: list[int], axes: list[int]) -> int | None:
    """One titled as in `lat_min`, or a bare `min` that follows both the latitude and the longitude."""
    keys = [column_key(title) for title in table.header]
    for column, key in enumerate(keys):
        if re.fullmatch(rf"({(LATITUDE, LONGITUDE)[axis]})_?({part})", key) and column not in axes:
            return column
    following = [column + len(used) for column in axes]
    if all(column < len(keys) and re.fullmatch(rf"({part})([._]\d)?", keys[column]) for column in following):
        return following[axis]
    return None


def _apply_hemispheres(table: Table, axis: int, degrees: np.ndarray, used: list[int]) -> list[str]:
    """From a title such as `lon (°W)`, or from a column. One that may be a region or a grade is only named."""
    letters, notes = ("ns", "ew")[axis], []
    in_title = re.search(r"(?i)[(\[°_ ](s|south|w|west)[)\]]?$", table.title(used[0]))
    sides = [in_title[1]] * len(degrees) if in_title and (degrees >= 0).all() else []
    for column in range(len(table.rows[0])):
        key = column_key(table.title(column))
        titled = re.fullmatch(rf"{letters[0]}[_/]?{letters[1]}|({(LATITUDE, LONGITUDE)[axis]})_?({_SIDE})", key)
        if not (titled or table.all_are(column, lambda cell: not cell or cell.lower() in HEMISPHERES[axis])):
            continue
        texts = table.texts(column)
        beside = column in (used[0] - 1, used[-1] + 1) and all(len(text) <= 1 for text in texts)
        if any(texts) and not sides and (titled or beside or re.fullmatch(_SIDE, key)):
            sides = texts
            used.append(column)
        elif any(HEMISPHERES[axis].get(text.lower()) == -1 for text in texts):
            notes.append(f"{table.describe(column)} is not used. If it holds hemispheres, title it {letters.upper()}.")
    if sides:
        rows = zip(degrees.tolist(), sides, table.lines, strict=True)
        degrees[:] = [in_hemisphere(value, side, axis, line) for value, side, line in rows]
    return notes
