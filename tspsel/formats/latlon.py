"""A table's latitudes and longitudes, with any columns of minutes, seconds and hemispheres that belong to them."""

import re

import numpy as np

from tspsel.formats.degrees import HEMISPHERES, check_on_earth, in_hemisphere, parse_angle
from tspsel.formats.files import FormatError
from tspsel.formats.numbers import is_number
from tspsel.formats.tables import Table, column_key
from tspsel.wording import option

LATITUDE, LONGITUDE = "latitude|lat", "longitude|lon|lng|long"
_PARTS = ("m|min|mins|minutes?", "s|sec|secs|seconds?")
_SIDE = "hem|hemi|hemisphere|dir|direction|ref"
_ABOUT_SIDES = re.compile(r"(is_)?(hem|hemi|hemisphere|quadrant|south|west)(ern)?")


def read_latlon(table: Table, axes: list[int]) -> tuple[np.ndarray, list[list[int]], list[str]]:
    """Returns the points, the columns used for each axis, and notes on unused columns that may belong to an axis."""
    table.refuse_units(axes, "rad|radians", "degrees")
    points, sources, notes = _degrees(table, axes), [[column] for column in axes], []
    for axis, used in enumerate(sources):
        degrees = points[:, axis]
        for place, part in enumerate(_PARTS, 1):
            if (column := _part_column(table, axis, part, used, axes)) is None:
                continue
            if len(used) < place or (table.numbers(used[-1]) % 1).any():
                notes.append(f"{table.describe(column)} is not used, since the degrees already have fractions.")
                continue
            values = table.numbers(column)[:, 0]
            if (out_of_range := (values < 0) | (values > 60)).any():
                raise FormatError(f"{table.describe(column)} must be from 0 to 60.", table.lines[out_of_range.argmax()])
            degrees += np.copysign(values / 60**place, degrees)
            used.append(column)
    notes += _apply_hemispheres(table, points, sources)
    following = [column + 1 for column in axes if column + 1 not in axes and column + 1 < len(table.rows[0])]
    if len(following) == 2 and not (points % 1).any() and all(table.all_are(c, is_number) for c in following):
        one, other = map(table.describe, following)
        notes.append(f"{one} and {other} are not used. If they hold minutes, title them lat_min and lon_min.")
    check_on_earth(points, table.lines.__getitem__, f"Correct it, or swap the axes with {option('latlon')}.")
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
    """The column of minutes or seconds. It has a title like `lat_min`, or a plain `min` follows both axes."""
    keys, name = [column_key(title) for title in table.header], (LATITUDE, LONGITUDE)[axis]
    for column, key in enumerate(keys):
        if re.fullmatch(rf"({name})_?({part})|({part})_({name})", key) and column not in axes:
            return column
    following = [column + len(used) for column in axes]
    if all(column < len(keys) and re.fullmatch(rf"({part})([._]\d)?", keys[column]) for column in following):
        return following[axis]
    return None


def _apply_hemispheres(table: Table, points: np.ndarray, sources: list[list[int]]) -> list[str]:
    """Sets the signs of `points` from a title such as `lon (°W)`, or from a column of hemispheres.

    A column of N and S could also be a direction of travel or a size. Unless its title says that it holds hemispheres,
    it is used only if the other axis has such a column too and no coordinate is negative. The notes that are returned
    name the columns that may hold hemispheres but are not used.
    """
    unsigned, notes = bool((points >= 0).all()), []
    lettered = [_hemisphere_columns(table, axis) for axis in range(2)]
    guessed = [[c for c in lettered[axis] if _lies_beside(table, c, sources[axis])] for axis in range(2)]
    for axis, used in enumerate(sources):
        columns = [column for column in lettered[axis] if _is_titled(table, column, axis)]
        columns += guessed[axis] if unsigned and all(guessed) else []
        in_title = re.search(r"(?i)[(\[°_ ](s|south|w|west)[)\]]?$", table.title(used[0]))
        if in_title and (points[:, axis] >= 0).all():
            sides = [in_title[1]] * len(points)
        elif columns:
            sides = table.texts(columns[0])
            used.append(columns[0])
        else:
            continue
        rows = zip(points[:, axis].tolist(), sides, table.lines, strict=True)
        points[:, axis] = [in_hemisphere(value, side, axis, line) for value, side, line in rows]
    for column in sorted(set(range(len(table.rows[0]))).difference(*sources)) if unsigned else ():
        for axis, letters in enumerate(("NS", "EW")):
            if column in lettered[axis] and -1 in {HEMISPHERES[axis].get(text.lower()) for text in table.texts(column)}:
                notes.append(f"{table.describe(column)} is not used. If it holds hemispheres, title it {letters}.")
        if _ABOUT_SIDES.fullmatch(column_key(table.title(column))) and not any(column in found for found in lettered):
            notes.append(f"{table.describe(column)} is not used. Write south and west as negative degrees.")
    return notes


def _hemisphere_columns(table: Table, axis: int) -> list[int]:
    """The columns that hold only this axis's hemispheres, or are titled as hemispheres and are not numeric."""

    def is_lettered(column: int) -> bool:
        if _is_titled(table, column, axis):
            return not table.all_are(column, lambda cell: not cell or is_number(cell))
        only_letters = table.all_are(column, lambda cell: not cell or cell.lower() in HEMISPHERES[axis])
        return only_letters and any(table.texts(column))

    return list(filter(is_lettered, range(len(table.rows[0]))))


def _is_titled(table: Table, column: int, axis: int) -> bool:
    letters, name = (("n[_/]?s", LATITUDE), ("e[_/]?w", LONGITUDE))[axis]
    return bool(re.fullmatch(rf"{letters}|({name})_?({_SIDE})", column_key(table.title(column))))


def _lies_beside(table: Table, column: int, used: list[int]) -> bool:
    """Whether the column is next to the axis's columns, or has a title such as `dir` that fits either axis."""
    return column in (used[0] - 1, used[-1] + 1) or bool(re.fullmatch(_SIDE, column_key(table.title(column))))
