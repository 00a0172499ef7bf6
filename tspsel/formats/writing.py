"""Instances and tours as files."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats.files import write_text
from tspsel.formats.instance import Instance
from tspsel.formats.jobshop import format_jobshop
from tspsel.formats.numbers import format_rows
from tspsel.formats.tables import as_text_cell, format_table
from tspsel.formats.tours import format_tour, tour_ids
from tspsel.formats.tsplib import format_tsplib
from tspsel.problems import JobShop

_NOT_WRITTEN = {".gz", ".json", ".npy", ".ods", ".pdf", ".png", ".svg", ".xls", ".xlsx", ".zip"}
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_instance(path: Path, instance: Instance) -> None:
    """TSPLIB, or for a job shop the OR-Library form."""
    problem = instance.problem
    if isinstance(problem, JobShop):
        write_text(path, format_jobshop(problem))
    else:
        numbered = instance.ids and all(city.isdecimal() for city in instance.ids)
        write_text(path, format_tsplib(problem, path.stem, instance.ids if numbered else None))


def check_tour_path(path: Path) -> None:
    if path.name == "-" or path.suffix.lower() in _NOT_WRITTEN:
        raise TspselError(f"cannot write a tour as {path}. Name a .tour, .csv or .tsv file, or use --json.")


def write_tour(path: Path, instance: Instance, tour: np.ndarray, cost: float, *, closed: bool = True) -> None:
    """A `.csv` or `.tsv` file gets the cities' rows in visiting order, and any other a TSPLIB tour."""
    separator, table = _SEPARATORS.get(path.suffix.lower()), instance.table
    if separator is None:
        write_text(path, format_tour(instance, tour, cost, closed=closed))
        return
    header, rows = (table.header, table.rows) if table else _as_rows(instance)
    if table and table.separator == ";" and separator == ",":  # Where commas are decimal marks, a CSV has these.
        separator = ";"
    write_text(path, format_table([header] * bool(header) + [rows[city] for city in tour.tolist()], separator))


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A CSV file in which text stays text to a spreadsheet, and NaN is an empty cell."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return None if math.isnan(value) else int(value) if value.is_integer() else value
        return as_text_cell(value) if isinstance(value, str) else value

    write_text(path, format_table(list(map(cell, row)) for row in (header, *rows)))


def write_schedule(path: Path, shop: JobShop, starts: np.ndarray) -> None:
    """A row for each operation, with everything counted from 0."""
    columns = *np.indices(starts.shape), shop.machines, starts, starts + shop.durations
    rows = [["job", "operation", "machine", "start", "end"], *np.reshape(columns, (5, -1)).T.tolist()]
    write_text(path, format_table(rows, _SEPARATORS.get(path.suffix.lower(), ",")))


def _as_rows(instance: Instance) -> tuple[list[str], list[list[str]]]:
    problem = instance.tsp
    if not problem.has_coordinates:
        return ["id"], [[as_text_cell(city)] for city in instance.city_ids]
    axes = ["lat", "lon"] if problem.metric.on_sphere else list("xyz"[: problem.metric.axes])
    points = np.degrees(problem.measurable[:, :2]) if problem.metric.name == "GEO" else problem.data
    rows = zip(tour_ids(instance), format_rows(points), strict=True)
    return ["id", *axes], [[as_text_cell(city), *row.split()] for city, row in rows]
