"""Tables with a row for each city."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance, Reading, comparable_id
from tspsel.formats.tables import Table, column_key
from tspsel.problems import Tsp
from tspsel.problems.tsp import check_size


def _spellings(axis: str) -> tuple[str, ...]:
    return axis, f"{axis}_coord", f"{axis}coord", f"{axis}_coordinate", f"coord_{axis}", f"pos_{axis}", f"{axis}_pos"


_X, _Y, _Z = (*_spellings("x"), "easting"), (*_spellings("y"), "northing"), _spellings("z")
_LATITUDE = ("lat", "latitude", "lat_deg", "latitude_deg", "stop_lat")
_LONGITUDE = ("lon", "longitude", "lng", "long", "lon_deg", "longitude_deg", "stop_lon")
_SUMMARY = re.compile(r"(?i)(grand )?total|sum|average|mean")
_ID = ("id", "node", "node_id", "city_id", "cityid")


def names_coordinates(keys: list[str], reading: Reading) -> bool:
    """Whether a row of column keys is the header."""
    if named := reading.xy or reading.latlon:
        return not any(name.isdecimal() for name in named) and column_key(named[0]) in keys and len(keys) > 1
    return any(
        not set(keys).isdisjoint(one) and not set(keys).isdisjoint(other)
        for one, other in ((_X, _Y), (_LATITUDE, _LONGITUDE))
    )


def from_table(table: Table, reading: Reading) -> Instance:
    """By the columns that the user names, or else by their titles."""
    if named := reading.xy or reading.latlon:
        return from_columns(table, [table.choose(name) for name in named], reading, on_earth=bool(reading.latlon))
    plane, earth = [table.find(*_X), table.find(*_Y)], [table.find(*_LATITUDE), table.find(*_LONGITUDE)]
    if None not in plane and None not in earth:
        raise FormatError(
            "there are columns for x and y, and for latitude and longitude. Choose with --xy or --latlon."
        )
    columns = [*plane, table.find(*_Z)] if None in earth else earth
    return from_columns(
        table, [column for column in columns if column is not None], reading, on_earth=None not in earth
    )


def from_columns(
    table: Table, columns: list[int], reading: Reading, *, on_earth: bool = False, notes: tuple[str, ...] = ()
) -> Instance:
    if len(set(columns)) < len(columns):
        raise FormatError("one column is named for two coordinates. Name two.")
    check_size(len(table.rows), matrix=False)
    table.refuse_units(columns if on_earth else (), "rad|radians", "degrees")
    points = table.numbers(*columns)
    if _ends_in_summary(table, points):
        notes += (f"the summary on line {table.lines[-1]} is no city, and is left out.",)
        table, points = replace(table, rows=table.rows[:-1], lines=table.lines[:-1]), points[:-1]
    if on_earth and (stray := (np.abs(points) > (90, 360)).any(axis=1)).any():
        latitude, longitude = points[stray.argmax()]
        raise FormatError(
            f"latitude {latitude:g}, longitude {longitude:g} is not on Earth. Correct it, or swap them with --latlon.",
            table.lines[stray.argmax()],
        )
    id_column = _id_column(table, columns, reading)
    roles = zip(("latitude", "longitude") if on_earth else "xyz", columns, strict=False)
    described = [
        f"{role} from {table.describe(column)}" for role, column in (*roles, ("ids", id_column)) if column is not None
    ]
    return Instance(
        Tsp(points, "GREAT_CIRCLE" if on_earth else f"EXACT_{len(columns)}D"),
        ids=None if id_column is None else table.texts(id_column),
        notes=notes,
        format=f"table, {', '.join(described)}",
        table=table,
    )


def _ends_in_summary(table: Table, points: np.ndarray) -> bool:
    """Whether the last row is called a total or a mean, and holds one."""
    titled = len(points) > 2 and any(_SUMMARY.match(cell.strip()) for cell in table.rows[-1])
    return titled and any(
        np.allclose(points[-1], summary(points[:-1], axis=0), rtol=1e-3) for summary in (np.sum, np.mean)
    )


def _id_column(table: Table, coordinates: list[int], reading: Reading) -> int | None:
    if reading.id:
        column = table.choose(reading.id)
        if not are_ids(table.texts(column)):
            raise FormatError(f"{table.describe(column)} has empty or repeated values. Choose another --id.")
        return column
    candidates = (column for column in (table.find(*_ID), 0) if column is not None and column not in coordinates)
    return next((column for column in candidates if are_ids(table.texts(column))), None)


def are_ids(texts: Sequence[str]) -> bool:
    return all(texts) and len(set(map(comparable_id, texts))) == len(texts)
