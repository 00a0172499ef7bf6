"""Instances and tours as files."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats.files import read_bytes, write_text
from tspsel.formats.folders import INSTANCE_SUFFIXES
from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.jobshop import format_jobshop
from tspsel.formats.maps import MAP_SUFFIXES, format_map, in_degrees
from tspsel.formats.numbers import format_rows
from tspsel.formats.reading import parse_instances
from tspsel.formats.tables import as_safe_cell, as_text_cell, format_table
from tspsel.formats.tours import format_tour, tour_ids
from tspsel.formats.tsplib import format_tsplib
from tspsel.problems import JobShop, Tsp

_NOT_WRITTEN = {
    ".gz",
    ".json",
    ".kmz",
    ".npy",
    ".npz",
    ".ods",
    ".parquet",
    ".pdf",
    ".png",
    ".svg",
    ".xls",
    ".xlsx",
    ".zip",
}
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_instance(path: Path, instance: Instance) -> None:
    """TSPLIB, or for a job shop the OR-Library form."""
    problem = instance.problem
    if isinstance(problem, JobShop):
        write_text(path, format_jobshop(problem))
    else:
        numbered = instance.ids and all(city.isdecimal() for city in instance.ids)
        write_text(path, format_tsplib(problem, path.stem, instance.ids if numbered else None))


def check_tour_path(path: Path, instance: Instance) -> None:
    """Fails before the search if its result cannot take this name."""
    suffix, problem = path.suffix.lower(), instance.problem
    if path.name == "-" or suffix in _NOT_WRITTEN:
        raise TspselError(
            f"cannot write a tour as {path}. Name a .tour, .csv, .tsv, .geojson, .gpx or .kml file, or use --json."
        )
    if suffix in MAP_SUFFIXES and not (isinstance(problem, Tsp) and problem.metric.on_sphere):
        raise TspselError(f"{path} needs latitudes and longitudes. Name them with --latlon, or write a .csv file.")
    # A route with coordinates is an instance too, so the one from an earlier run must give way.
    has_points = isinstance(problem, Tsp) and problem.has_coordinates
    if not (has_points and suffix in (*_SEPARATORS, *MAP_SUFFIXES)) and _holds_instance(path):
        raise TspselError(f"writing to {path} would overwrite the instance in it. Choose another name.")


def _holds_instance(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    content = b""
    try:
        content = read_bytes(path)
        return bool(next(parse_instances(content, path.name, ReadOptions())))
    except TspselError:  # It may be an instance that we cannot solve.
        named_so = (
            path.suffix.lower() in INSTANCE_SUFFIXES and bool(content.strip()) and not content.startswith(b"job,")
        )
        return b"TOUR_SECTION" not in content and (named_so or b"_SECTION" in content)


def write_tour(path: Path, instance: Instance, tour: np.ndarray, cost: float, *, closed: bool = True) -> None:
    """By the name's ending: the cities' rows in visiting order, a map, or else a TSPLIB tour."""
    check_tour_path(path, instance)
    suffix, table = path.suffix.lower(), instance.table
    if suffix in MAP_SUFFIXES:
        text = format_map(suffix, instance, tour, cost, closed=closed)
    elif separator := _SEPARATORS.get(suffix):
        header, rows = (table.header, table.rows) if table else _as_rows(instance)
        if table and table.separator == ";" and separator == ",":  # Where commas are decimal marks, a CSV has these.
            separator = ";"
        ordered = ([header] if header else []) + [rows[city] for city in tour.tolist()]
        text = format_table((list(map(as_safe_cell, row)) for row in ordered), separator)
    else:
        text = format_tour(instance, tour, cost, closed=closed)
    write_text(path, text)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A CSV file in which text stays text to a spreadsheet, and NaN is an empty cell."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return None if math.isnan(value) else int(value) if value.is_integer() else value
        return as_text_cell(value) if isinstance(value, str) else value

    write_text(path, format_table(list(map(cell, row)) for row in (header, *rows)))


def write_schedule(path: Path, shop: JobShop, starts: np.ndarray) -> None:
    """A row for each operation, with everything counted from 0."""
    check_tour_path(path, Instance(shop))
    columns = *np.indices(starts.shape), shop.machines, starts, starts + shop.durations
    rows = [["job", "operation", "machine", "start", "end"], *np.reshape(columns, (5, -1)).T.tolist()]
    write_text(path, format_table(rows, _SEPARATORS.get(path.suffix.lower(), ",")))


def _as_rows(instance: Instance) -> tuple[list[str], list[list[str]]]:
    problem = instance.tsp
    if not problem.has_coordinates:
        return ["id"], [[as_text_cell(city)] for city in instance.city_ids]
    axes = ["lat", "lon"] if problem.metric.on_sphere else list("xyz"[: problem.metric.axes])
    rows = zip(tour_ids(instance), format_rows(in_degrees(instance)), strict=True)
    return ["id", *axes], [[as_text_cell(city), *row.split()] for city, row in rows]
