"""Edge lists: tables with a row for each road, giving its ends and its cost. Pairs that are not listed have no road."""

import re
import unicodedata

import numpy as np

from tspsel.formats.delimited import parse_untitled, split_rows
from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance, ReadOptions, comparable_id
from tspsel.formats.matrices import parse_distances
from tspsel.formats.numbers import is_number, whole_numbers
from tspsel.formats.roads import with_no_roads
from tspsel.formats.tables import Table, column_key
from tspsel.problems.cities import MAX_MATRIX_CITIES, check_size
from tspsel.wording import option

_KIND = "_?(id|node|city|stop|name|index)"
_ENDS = [
    [re.compile(rf"{word}({_KIND})?") for word in pair]
    for pair in (
        ("(from|origin)", "(to|destination|dest)"),
        ("(source|src|input)", "(destination|dest|dst|target)"),
        ("(u|i|tail)", "(v|j|head)"),
        ("(node|city|stop)_?[1a]", "(node|city|stop)_?[2b]"),
    )
]
_ENDS.append([re.compile(rf"{word}{_KIND}") for word in ("start", "end")])
_LINE_ABOVE_COUNTS = r'(?:#.*|(?![ \t"]*\d)[^\n,;\t]*[,;\t]*)\n'  # A comment, or a title in one cell.
_COUNT = r'"?(\d{1,9})(?:\.0+)?"?'
_COUNTS = re.compile(rf'(?:{_LINE_ABOVE_COUNTS}){{0,20}}+\s*{_COUNT}(?:[\s,;]+{_COUNT})?[ \t,;"]*\n')


def end_columns(keys: list[str]) -> list[int]:
    """The two columns whose titles mean `from` and `to`, or [] if there is no such pair."""
    for patterns in _ENDS:
        found = [[column for column, key in enumerate(keys) if pattern.fullmatch(key)] for pattern in patterns]
        if all(found) and len(keys) > 2 and not any(map(is_number, keys)):
            return [columns[0] for columns in found]
    return []


def is_untitled_edge_list(table: Table) -> bool:
    """Whether there are three columns, of which the first two share a set of names and never repeat a pair."""
    if len(table.rows[0]) != 3 or len(table.rows) < 3:
        return False
    origins, destinations = table.texts(0), table.texts(1)
    if is_number(origins[-1]) != is_number(origins[0]) or (
        is_number(origins[0]) and whole_numbers(origins + destinations) is None
    ):
        return False
    if len(set(origins)) == len(origins) and is_number(destinations[0]):
        return False
    pairs, names = set(zip(origins, destinations, strict=True)), {*origins, *destinations}
    loops = (row[2] for row in table.rows if row[0].strip() == row[1].strip())
    shared = set(origins) & set(destinations)
    return len(names) <= len(pairs) == len(origins) and bool(shared) and not any(cost.strip(" 0.") for cost in loops)


def from_counted_edges(text: str, options: ReadOptions) -> Instance | None:
    """Reads an edge list under a line that counts the cities, and perhaps the roads. Returns None for other text."""
    if not (match := _COUNTS.match(text)):
        return None
    line, cities, roads = text.count("\n", 0, match.start(1)) + 1, int(match[1]), match[2] and int(match[2])
    top = _first_rows_of_three(text[match.end() : match.end() + 2000])
    is_listed_twice = len({row[0] for row in top}) < len(top)
    # A list of points may also start with its count, or with its count and its number of dimensions.
    if len(top) < 3 or not (roads > 3 if roads else is_listed_twice):
        return None
    table = parse_untitled("\n" * match[0].count("\n") + text[match.end() :], MAX_MATRIX_CITIES + 2)
    if table is None or len(table.rows[0]) != 3:
        return None
    named = len({*table.texts(0), *table.texts(1)})
    if (cities, roads) != (named, len(table.rows)) and not is_untitled_edge_list(table):
        return None
    instance = from_edges(table, options)
    size, count = instance.problem.size, len(table.rows)
    if (cities, roads) != (size, count) if roads else cities not in (size, count):
        announced = f"{cities} cities and {roads} roads" if roads else f"{cities} cities"
        raise FormatError(
            f"this line announces {announced}, but {count} roads between {size} cities follow. Correct or remove it.",
            line,
        )
    return instance


def _first_rows_of_three(text: str) -> list[list[str]]:
    """The rows with three values, by the separator that gives the most. There are none if a row has more values."""
    samples = ([list(filter(str.strip, row)) for _, row in split_rows(text, separator)][:-1] for separator in "\t;, ")
    rows = max(samples, key=lambda rows: sum(len(row) == 3 for row in rows))
    return [] if any(len(row) > 3 for row in rows) else [row for row in rows if len(row) == 3]


def from_edges(table: Table, options: ReadOptions) -> Instance:
    notes = list(table.notes)
    if not (ends := end_columns([column_key(title) for title in table.header])):
        ends = [0, 1]
        notes.append(f"the rows are read as roads: from, to, cost. For points, name the columns with {option('xy')}.")
    cost = table.choose(options.key) if options.key else _cost_column(table, ends)
    if unused := [table.describe(c) for c in range(len(table.header)) if c not in (*ends, cost) and table.title(c)]:
        notes.append(f"these columns are not used: {', '.join(unused)}.")
    ids, (origins, destinations) = _cities(table, ends)
    costs = parse_distances(table.texts(cost), table.lines.__getitem__, table.separator)
    costs[np.isnan(costs)] = np.inf
    matrix = np.full((len(ids), len(ids)), np.nan)
    matrix[origins, destinations] = costs
    if (clashes := np.flatnonzero((matrix[origins, destinations] != costs) & (origins != destinations))).size:
        row = clashes[0]
        road = f"from {ids[origins[row]]} to {ids[destinations[row]]}"
        raise FormatError(f"the road {road} is listed again with another cost. Keep one.", table.lines[row])
    np.fill_diagonal(matrix, np.nan)
    listed = ~np.isnan(matrix)
    if not (listed & listed.T).any():
        matrix = np.fmin(matrix, matrix.T)
        notes.append("no pair is listed in both directions, so each road goes both ways.")
    elif (listed != listed.T).any():
        notes.append("some pairs are listed in both directions, so a road that is listed once is one-way.")
    described = "edge list, from {} to {}, costs from {}".format(*map(table.describe, (*ends, cost)))
    return Instance(with_no_roads(matrix), ids=ids, notes=tuple(notes), format=described)


def _key(name: str) -> str:
    """The form in which names are matched. Case is ignored, except in short names: `a` and `A` may be two cities."""
    name = " ".join(unicodedata.normalize("NFKC", name).split())
    return comparable_id(name.casefold() if len(name) > 2 else name)


def _cost_column(table: Table, ends: list[int]) -> int:
    others = [column for column in range(len(table.rows[0])) if column not in ends]
    if len(others) > 1:
        others = [
            column
            for column in others
            if not re.fullmatch(r"|(.*_)?id|index", column_key(table.title(column)))
            and any(is_number(row[column]) for row in table.rows)
        ]
    if len(others) != 1:
        titles = ", ".join(table.header[column] for column in others) or "there is no column of numbers"
        raise FormatError(f"it is not clear which column holds the costs. Choose with {option('key')}: {titles}.")
    return others[0]


def _cities(table: Table, ends: list[int]) -> tuple[list[str], np.ndarray]:
    """The ids, sorted if they are numbers, and an array of shape (2, rows) with the positions of each road's ends."""
    names = [name for pair in zip(*map(table.texts, ends), strict=True) for name in pair]
    if not all(names):
        raise FormatError(
            "an end of the road is missing. Complete or remove the row.", table.lines[names.index("") // 2]
        )
    key_of = {name: _key(name) for name in dict.fromkeys(names)}
    spellings: dict[str, str] = {}
    for name, key in key_of.items():
        spellings.setdefault(key, name)
    check_size(len(spellings), matrix=True)
    keys = sorted(spellings, key=lambda key: (len(key), key)) if all(map(str.isdecimal, spellings)) else list(spellings)
    position = {key: place for place, key in enumerate(keys)}
    return [spellings[key] for key in keys], np.reshape([position[key_of[name]] for name in names], (-1, 2)).T
