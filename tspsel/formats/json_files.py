"""JSON: GeoJSON, the matrices of routing services, arrays of numbers, and lists of records."""

import json
import re
from dataclasses import replace
from typing import Any

from tspsel.errors import unknown
from tspsel.formats.files import FormatError, UnknownFormatError
from tspsel.formats.in_memory import from_array
from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.map_reading import GEOJSON_TYPES, from_geojson
from tspsel.formats.table_layouts import parse_instance_table
from tspsel.formats.tables import format_table
from tspsel.problems.cities import check_size
from tspsel.wording import option

_NOT_READ = "this JSON is not GeoJSON, a routing service's matrix, an array of numbers or a list of records."


def parse_json(text: str, options: ReadOptions) -> Instance:
    _check_counts(text)
    try:
        document = json.loads(text)
        if isinstance(document, dict) and document.get("type") in GEOJSON_TYPES:
            return from_geojson(document, options)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise UnknownFormatError("this is JSON Lines, which tspsel does not read. Save it as CSV.") from None
        raise FormatError(f"the JSON is damaged or cut short ({error.msg}). Correct it.", error.lineno) from None
    except (RecursionError, ValueError):
        raise FormatError("the JSON is nested too deeply, or holds a number that is too long.") from None
    tables = _tables(document)
    if not tables:
        raise UnknownFormatError(_NOT_READ)
    if options.key and options.key not in tables and len(tables) > 1:
        raise unknown("key", options.key, tables)
    if not options.key and len(tables) > 1:
        raise FormatError(f"several parts could hold the costs. Choose with {option('key')}: {', '.join(tables)}.")
    key = options.key if options.key in tables else next(iter(tables))
    rows, form = tables[key], f"JSON, {key!r}" if key else "JSON"
    if _is_list_of(rows, dict):
        titles = list(dict.fromkeys(title for row in rows for title in row))
        text = format_table([titles, *([row.get(title) for title in titles] for row in rows)])
        try:
            instance = parse_instance_table(text, replace(options, key=None) if options.key == key else options)
        except FormatError as error:  # Its line is a line of the table, not of the file.
            raise type(error)(f"record {error.line - 1}: {error}" if error.line else str(error)) from None
        return replace(instance, format=f"{form}, {instance.format}")
    if isinstance(document, dict) and (_ends(document, "sources") != _ends(document, "destinations")):
        raise FormatError("the matrix's sources are not its destinations. Ask the service for all pairs of the stops.")
    if isinstance(document, dict) and key in ("durations", "distances", "times") and len(rows) != len(rows[0]):
        raise FormatError(f"the matrix is {len(rows)} x {len(rows[0])}. Ask the service for all pairs of the stops.")
    return replace(from_array(rows, options), format=form)


def _check_counts(text: str) -> None:
    """Refuses a file with too many cities before the JSON parser spends memory on them."""
    if '"geometry"' in text:
        check_size(text.count('"Point"'), matrix=False)
    elif row := re.search(r"\[\s*\[([^\[\]{]*)\]", text):
        check_size(row[1].count(",") + 1, matrix=True)
        check_size(text.count("[") - 1, matrix=False)


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _ends(document: dict[str, Any], side: str) -> Any:
    ends = document.get(side) if {"sources", "destinations"} <= document.keys() else None
    return [end.get("location") for end in ends or ()] if _is_list_of(ends, dict) else None


def _tables(document: Any) -> dict[str, Any]:
    """Each part of the document that could be the instance, under the name that the option `key` takes."""
    if not isinstance(document, dict):
        return {"": document} if _is_list_of(document, list) or _is_list_of(document, dict) else {}
    if _is_list_of(rows := document.get("rows", []), dict) and all("elements" in row for row in rows):  # Google.
        return _by_measure([row["elements"] for row in rows])
    if _is_list_of(rows := document.get("sources_to_targets", []), list):  # Valhalla.
        return _by_measure(rows)
    # OSRM, Mapbox, openrouteservice and GraphHopper give plain arrays.
    arrays = {key: value for key, value in document.items() if _is_list_of(value, list)}
    return arrays or {key: value for key, value in document.items() if _is_list_of(value, dict)}


def _by_measure(rows: list[Any]) -> dict[str, Any]:
    """Splits a matrix whose cells hold several measures, such as distance and time, into a matrix for each."""
    if not all(_is_list_of(row, dict) for row in rows):
        return {}

    def value(cell: Any) -> Any:
        return cell.get("value") if isinstance(cell, dict) else cell

    measures = (name for name in ("distance", "duration", "time") if any(name in cell for cell in rows[0]))
    return {name: [[value(cell.get(name)) for cell in row] for row in rows] for name in measures}
