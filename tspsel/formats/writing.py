"""Writes instances, solutions and tables to files."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from functools import singledispatch
from pathlib import Path

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats.files import read_bytes, write_text
from tspsel.formats.folders import INSTANCE_SUFFIXES
from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.jobshop import format_jobshop
from tspsel.formats.map_writing import MAP_SUFFIXES, format_map, in_degrees
from tspsel.formats.numbers import format_rows
from tspsel.formats.reading import parse_instances
from tspsel.formats.tables import as_safe_cell, as_text_cell, format_table
from tspsel.formats.tours import format_tour, tour_ids
from tspsel.formats.tsplib import format_tsplib
from tspsel.problems import JobShop, Problem
from tspsel.wording import option

_UNSUPPORTED_SUFFIX = re.compile(r"\.(gz|json|kmz|np[yz]|ods|parquet|pdf|png|svg|xlsx?|zip)")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_instance(path: Path, instance: Instance) -> None:
    """Writes a TSP as TSPLIB, and a job shop in the OR-Library form."""
    write_text(path, _format_instance(instance.problem, instance, path.stem))


def write_solution(path: Path, instance: Instance, solution: np.ndarray, cost: float, *, closed: bool = True) -> None:
    """Writes a tour or a schedule, in the format that the file's ending asks for.

    Args:
        path: For a tour, `.csv` and `.tsv` give the cities' rows in visiting order, `.geojson`, `.gpx` and `.kml`
            give a map, and other endings give a TSPLIB tour. A schedule is always a table.
        instance: The instance that was solved.
        solution: The solution in the problem's `standard_form`.
        cost: The solution's cost, which tour files and maps state.
        closed: Whether a tour returns to its first stop.
    """
    check_solution_path(path, instance)
    write_text(path, _format_solution(instance.problem, instance, solution, path.suffix.lower(), cost, closed))


def check_solution_path(path: Path, instance: Instance) -> None:
    """Raises an error if a solution cannot be written to `path`. Call this before the search."""
    suffix, problem = path.suffix.lower(), instance.problem
    if path.name == "-" or _UNSUPPORTED_SUFFIX.fullmatch(suffix):
        advice = f"Name a .tour, .csv, .tsv, .geojson, .gpx or .kml file, or print the result with {option('json')}."
        raise TspselError(f"cannot write a {problem.solution_name} as {path}. {advice}")
    if suffix in MAP_SUFFIXES and not (problem.has_coordinates and instance.tsp.metric.on_sphere):
        advice = f"Name their columns with {option('latlon')}, or write a .csv file."
        raise TspselError(f"{path} needs latitudes and longitudes. {advice}")
    # A route with coordinates reads as an instance too, and the route from an earlier run must be replaceable.
    if not (problem.has_coordinates and suffix in (*_SEPARATORS, *MAP_SUFFIXES)) and _holds_instance(path):
        raise TspselError(f"writing to {path} would overwrite the instance in it. Choose another name.")


def _holds_instance(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    content = b""
    try:
        content = read_bytes(path)
        return bool(next(parse_instances(content, path.name, ReadOptions())))
    except TspselError:  # The file may still be an instance, of a kind that we cannot solve.
        is_empty_or_schedule = not content.strip() or content.startswith(b"job,")
        is_named_as_one = path.suffix.lower() in INSTANCE_SUFFIXES and not is_empty_or_schedule
        return b"TOUR_SECTION" not in content and (is_named_as_one or b"_SECTION" in content)


@singledispatch
def _format_instance(_: Problem, instance: Instance, name: str) -> str:
    is_numbered = instance.ids and all(map(str.isdecimal, instance.ids))
    return format_tsplib(instance.tsp, name, instance.ids if is_numbered else None)


_format_instance.register(JobShop, lambda shop, *_: format_jobshop(shop))


@singledispatch
def _format_solution(_: Problem, instance: Instance, tour: np.ndarray, suffix: str, cost: float, closed: bool) -> str:
    if suffix in MAP_SUFFIXES:
        return format_map(suffix, instance, tour, cost, closed=closed)
    if suffix not in _SEPARATORS:
        return format_tour(instance, tour, cost, closed=closed)
    table, separator = instance.table, _SEPARATORS[suffix]
    header, rows = (table.header, table.rows) if table else _as_rows(instance)
    if table and table.separator == ";" and separator == ",":  # Users with decimal commas expect semicolons in a CSV.
        separator = ";"
    ordered = ([header] if header else []) + [rows[city] for city in tour.tolist()]
    return format_table((list(map(as_safe_cell, row)) for row in ordered), separator)


@_format_solution.register(JobShop)
def _format_schedule(shop: JobShop, _: Instance, starts: np.ndarray, suffix: str, *unused: object) -> str:
    """A table with a row for each operation. Jobs, operations and machines are counted from 0."""
    columns = *np.indices(starts.shape), shop.machines, starts, starts + shop.durations
    rows = [["job", "operation", "machine", "start", "end"], *np.reshape(columns, (5, -1)).T.tolist()]
    return format_table(rows, _SEPARATORS.get(suffix, ","))


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes a CSV file in which no text looks like a formula to a spreadsheet, and NaN is an empty cell."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return None if math.isnan(value) else int(value) if value.is_integer() else value
        return as_text_cell(value) if isinstance(value, str) else value

    write_text(path, format_table(list(map(cell, row)) for row in (header, *rows)))


def _as_rows(instance: Instance) -> tuple[list[str], list[list[str]]]:
    problem = instance.tsp
    if not problem.has_coordinates:
        return ["id"], [[as_text_cell(city)] for city in instance.city_ids]
    axes = ["lat", "lon"] if problem.metric.on_sphere else list("xyz"[: problem.metric.axes])
    rows = zip(tour_ids(instance), format_rows(in_degrees(instance)), strict=True)
    return ["id", *axes], [[as_text_cell(city), *row.split()] for city, row in rows]
