"""Reads routes that are given as a table or a map, with a row or a point for each stop."""

import re
from collections import defaultdict

from tspsel.formats.coordinates import ID_TITLES
from tspsel.formats.delimited import split_rows
from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance, ReadOptions, comparable_id
from tspsel.formats.json_files import parse_json
from tspsel.formats.map_reading import parse_xml
from tspsel.formats.numbers import is_number, whole_numbers
from tspsel.formats.tables import column_key, from_text_cell

_STOP = (*ID_TITLES, "name", "path", "tour", "route", "city", "stop")
_ORDER = ("order", "stop_order", "visit_order", "sequence", "stop_sequence", "seq", "position", "step")


def listed_stops(text: str, instance: Instance) -> list[str] | None:
    """The stops' ids in visiting order. Returns None if the text does not have a row for each stop."""
    if (opening := text.lstrip()[:1]) in ("{", "<"):
        return list((parse_json if opening == "{" else parse_xml)(text, ReadOptions()).city_ids)
    below_comments = re.sub(r"\A(?:# [^\n,;\t]*\n)+", "", text)
    splits = ([_cells(row) for _, row in split_rows(below_comments, separator)] for separator in "\t;,")
    rows = next((rows for rows in splits if len(set(map(len, rows))) == 1 and len(rows[0]) > 1), None)
    rows = rows or [_cells(row) for _, row in split_rows(text, "\0" if '"' not in text else ",")]
    if not rows or len(set(map(len, rows))) > 1:
        return None
    if stops := _match_instance_rows(rows, instance):
        return stops
    ids = set(map(comparable_id, instance.city_ids))
    first = next((n for n, row in enumerate(rows) if any(is_number(c) or comparable_id(c) in ids for c in row)), 0)
    has_header = first > 0
    keys, rows = [column_key(title) for title in rows[first - 1]], rows[first:]
    columns = [list(cells) for cells in zip(*rows, strict=True)]
    if len(columns) == 1:
        is_list = has_header or (set(map(comparable_id, columns[0])) <= ids and len(rows) >= len(ids))
        return columns[0] if is_list else None
    if not has_header:
        return None
    column = _stop_column(keys, columns, ids)
    orders = (whole_numbers(columns[c]) for c, key in enumerate(keys) if key in _ORDER and c != column)
    order = next((numbers for numbers in orders if numbers is not None), None)
    return columns[column] if order is None else [columns[column][row] for row in order.argsort(kind="stable")]


def _cells(row: list[str]) -> list[str]:
    return [from_text_cell(cell.strip()) for cell in row]


def _match_instance_rows(rows: list[list[str]], instance: Instance) -> list[str] | None:
    """The stops' ids if the rows are the instance's rows in another order. Such a table needs no column of ids."""
    table = instance.table
    if table is None or len(rows) != len(table.rows) + bool(table.header):
        return None
    cities = defaultdict(list)
    for city, row in zip(instance.city_ids, table.rows, strict=True):
        cities[tuple(_cells(row))].append(city)
    stops = [cities[row].pop() for row in map(tuple, rows[bool(table.header) :]) if cities[row]]
    return stops if len(stops) == len(table.rows) else None


def _stop_column(keys: list[str], columns: list[list[str]], ids: set[str]) -> int:
    fitting = [c for c, cells in enumerate(columns) if keys[c] not in _ORDER and set(map(comparable_id, cells)) <= ids]
    titled = [keys.index(title) for title in _STOP if title in keys]
    if found := [column for column in titled if column in fitting] or (fitting if len(fitting) == 1 else titled):
        return found[0]
    raise FormatError("it is not clear which column holds the cities' ids. Title it `id`.")
