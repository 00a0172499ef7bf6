"""TSPLIB problem files (Reinelt 1995)."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tspsel.errors import unknown
from tspsel.formats.degrees import check_on_earth
from tspsel.formats.files import FormatError, on_line
from tspsel.formats.instance import Instance, comparable_id
from tspsel.formats.numbers import format_rows, parse_numbers
from tspsel.formats.roads import with_no_roads
from tspsel.formats.tsplib_syntax import KeywordValue, split_sections
from tspsel.problems import Tsp
from tspsel.problems.cities import check_size
from tspsel.problems.metrics import Metric

_TRIANGLES = [f"{half}_{by}" for half in ("UPPER", "LOWER", "UPPER_DIAG", "LOWER_DIAG") for by in ("ROW", "COL")]
_DTYPES_FASTEST_FIRST = (np.int64, np.float64)
_READ_SECTIONS = {"NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION"}
_NOT_DEGREES = "Correct it, or for points in the plane write `EDGE_WEIGHT_TYPE : EUC_2D`."
_UNROUNDED = {Metric.EUC_2D: Metric.EXACT_2D, Metric.CEIL_2D: Metric.EXACT_2D, Metric.EUC_3D: Metric.EXACT_3D}


def is_tsplib(head: str) -> bool:
    return bool(re.search(r"(?im)^\s*(\w+_SECTION\b|(DIMENSION|EDGE_WEIGHT_TYPE|TYPE)[ \t]*:|DIMENSION[ \t]+\d)", head))


def parse_tsplib(text: str) -> Instance:
    instance = replace(_from_keywords(split_sections(text)), format="TSPLIB")
    if text[-1].isdigit():
        note = "the file ends in a number, with no EOF or line end. If it was cut short, that number is wrong."
        return replace(instance, notes=(*instance.notes, note))
    return instance


def _from_keywords(keywords: dict[str, KeywordValue]) -> Instance:
    _refuse_other_problems(keywords)
    metric = _metric(keywords)
    size = _dimension(keywords, metric)
    if metric is Metric.EXPLICIT:
        problem = with_no_roads(_matrix(keywords, size))
        mislabelled = not problem.symmetric and "TYPE" in keywords and keywords["TYPE"].word == "TSP"
        note = "TYPE is TSP, but the matrix is not symmetric; it is treated as asymmetric."
        return Instance(problem, notes=(note,) if mislabelled else ())
    ids, coordinates = _coordinates(_section(keywords, "NODE_COORD_SECTION"), size, metric)
    if metric.on_sphere:
        check_on_earth(coordinates, lambda city: _line_of(keywords["NODE_COORD_SECTION"], 3 * city), _NOT_DEGREES)
    elif metric.rounds and _vanishes_when_rounded(coordinates, metric):
        cause = f"the cities are so close that {metric.name} would round most distances to 0 or 1"
        if metric not in _UNROUNDED:
            raise FormatError(f"{cause}. Multiply the coordinates by 1,000,000.")
        note = f"{cause}; real distances are used instead."
        return Instance(Tsp(coordinates, _UNROUNDED[metric]), ids=ids, notes=(note,))
    return Instance(Tsp(coordinates, metric), ids=ids)


def format_tsplib(problem: Tsp, name: str = "instance", ids: Sequence[str] | None = None) -> str:
    """A problem as text, at full precision. Cities are numbered from 1 unless they have ids."""
    lines = [
        f"NAME : {' '.join(name.split())}",
        f"TYPE : {problem.kind.upper()}",
        f"DIMENSION : {problem.size}",
        f"EDGE_WEIGHT_TYPE : {problem.metric.name}",
    ]
    rows = format_rows(problem.data)
    if problem.has_coordinates:
        lines += [
            "NODE_COORD_SECTION",
            *(f"{city} {row}" for city, row in zip(ids or itertools.count(1), rows, strict=False)),
        ]
    else:
        lines += ["EDGE_WEIGHT_FORMAT : FULL_MATRIX", "EDGE_WEIGHT_SECTION", *rows]
    return "\n".join([*lines, "EOF", ""])


def _refuse_other_problems(keywords: dict[str, KeywordValue]) -> None:
    kind = keywords.get("TYPE")
    if kind and kind.word not in ("TSP", "ATSP"):
        advice = "Give the instance that it belongs to." if kind.word == "TOUR" else "Give a TSP or ATSP file."
        raise FormatError(f"TYPE is {kind.text!r}, which is not a problem tspsel solves. {advice}", kind.line)
    for key, value in keywords.items():
        if key.endswith("_SECTION") and key not in _READ_SECTIONS and value.text.split() not in ([], ["-1"]):
            raise FormatError(f"{key} is not supported. Remove it to solve the plain problem.", value.line)


def _metric(keywords: dict[str, KeywordValue]) -> Metric:
    value = keywords.get("EDGE_WEIGHT_TYPE")
    if value is None:
        if "EDGE_WEIGHT_SECTION" in keywords:
            return Metric.EXPLICIT
        raise FormatError(
            "there is no EDGE_WEIGHT_TYPE line, so the file is cut short or is not TSPLIB. "
            "For points in the plane, add `EDGE_WEIGHT_TYPE : EUC_2D`."
        )
    if value.word not in Metric.__members__:
        raise FormatError(str(unknown("EDGE_WEIGHT_TYPE", value.text, Metric.__members__)), value.line)
    return Metric[value.word]


def _dimension(keywords: dict[str, KeywordValue], metric: Metric) -> int:
    value = keywords.get("DIMENSION")
    if value is None:
        raise FormatError("there is no DIMENSION line. Add `DIMENSION : N` for N cities.")
    if not re.fullmatch(r"0*[1-9]\d{0,17}", value.text):
        raise FormatError(f"DIMENSION must be a positive whole number, not {value.text[:40]!r}.", value.line)
    with on_line(value.line):
        check_size(int(value.text), matrix=metric is Metric.EXPLICIT)
    return int(value.text)


def _section(keywords: dict[str, KeywordValue], key: str) -> KeywordValue:
    if key not in keywords:
        raise FormatError(f"there is no {key}, so the file may be cut short. Get a complete copy.")
    return keywords[key]


def _wrong_count(section: KeywordValue, found: int, expected: int, what: str) -> FormatError:
    advice = "The file is cut short or lacks a row: get a complete copy, or" if found < expected else "Please"
    return FormatError(
        f"the data ends after {found:,} {what}, but DIMENSION calls for {expected:,}. {advice} correct DIMENSION.",
        section.last_line,
    )


def _coordinates(section: KeywordValue, size: int, metric: Metric) -> tuple[list[str] | None, np.ndarray]:
    """The ids and coordinates. NumPy reads a clean section fast, but knows no decimal commas or line numbers."""
    for dtype in _DTYPES_FASTEST_FIRST if section.text.strip() else ():
        with suppress(ValueError):
            rows = np.loadtxt(
                section.lines, [("id", np.int64), ("point", dtype, (metric.axes,))], comments=None, ndmin=1
            )
            if len(rows) == size and (np.diff(rows["id"]) > 0).all() and np.isfinite(rows["point"]).all():
                from_one = rows["id"][[0, -1]].tolist() == [1, size] and section.text.lstrip()[0] == "1"
                return None if from_one else section.text.split()[:: metric.axes + 1], rows["point"]
    return _coordinates_row_by_row(section, size, metric)


def _coordinates_row_by_row(section: KeywordValue, size: int, metric: Metric) -> tuple[list[str], np.ndarray]:
    width = metric.axes + 1
    text = section.text.replace(";", " ")
    if "," in text and re.match(r"\s*[^\s,]+\s*,", text):  # A comma after the id is no decimal mark.
        text = text.replace(",", " ")
    widths = np.array([len(line.split()) for line in text.split("\n")])
    line_numbers = (np.flatnonzero(widths) + section.line).tolist()
    widths = widths[widths > 0]
    if len(widths) < size:
        raise _wrong_count(section, len(widths), size, "cities")
    if (widths != width).any():
        row = int((widths != width).argmax())
        raise FormatError(
            f"expected an id and {metric.axes} coordinates, but found {widths[row]} fields. Correct the row.",
            line_numbers[row],
        )
    if len(widths) > size:
        raise _wrong_count(section, len(widths), size, "cities")
    cells = text.split()
    ids = cells[::width]
    del cells[::width]
    if len(set(map(comparable_id, ids))) < size:
        keys = list(map(comparable_id, ids))
        repeated = Counter(keys).most_common(1)[0][0]
        row = keys.index(repeated, keys.index(repeated) + 1)
        raise FormatError(f"the id {ids[row]} is used twice. Give each city a different id.", line_numbers[row])
    return ids, parse_numbers(cells, lambda cell: line_numbers[cell // metric.axes]).reshape(size, -1)


def _vanishes_when_rounded(coordinates: np.ndarray, metric: Metric) -> bool:
    if np.array_equal(coordinates, np.rint(coordinates)):
        return False
    scale = 100 if metric in (Metric.XRAY1, Metric.XRAY2) else 1  # These round to hundredths.
    diagonal = scale * math.hypot(*np.ptp(coordinates, axis=0))
    return 0 < diagonal < max(1.5, math.sqrt(len(coordinates)))


def _matrix(keywords: dict[str, KeywordValue], size: int) -> np.ndarray:
    section = _section(keywords, "EDGE_WEIGHT_SECTION")
    value = keywords.get("EDGE_WEIGHT_FORMAT", KeywordValue("FULL_MATRIX", section.line))
    if value.word == "FULL_MATRIX":
        filled = np.ones((size, size), bool)
    elif value.word in _TRIANGLES:
        # The matrix is symmetric, so the columns of one triangle are the rows of the other.
        lower = np.tri(size, k=0 if "DIAG" in value.word else -1, dtype=bool)
        filled = lower if value.word.startswith("LOWER") == value.word.endswith("ROW") else lower.T
    else:
        raise FormatError(str(unknown("EDGE_WEIGHT_FORMAT", value.text, ["FULL_MATRIX", *_TRIANGLES])), value.line)
    values = _section_numbers(section)
    if len(values) != (expected := int(np.count_nonzero(filled))):
        raise _wrong_count(section, len(values), expected, f"{value.word} weights")
    matrix = np.zeros((size, size))
    matrix[filled] = values
    np.fill_diagonal(matrix, 0.0)
    return matrix if value.word == "FULL_MATRIX" else matrix + matrix.T


def _section_numbers(section: KeywordValue) -> np.ndarray:
    """All the numbers in a section, regardless of where its lines break."""
    if not section.text.strip():
        return np.empty(0)
    for dtype in _DTYPES_FASTEST_FIRST:
        with suppress(ValueError):
            return np.fromstring(section.text, dtype, sep=" ")
    return parse_numbers(section.text.split(), lambda cell: _line_of(section, cell), finite=False)


def _line_of(section: KeywordValue, cell: int) -> int:
    ends = np.cumsum([len(line.split()) for line in section.lines])
    return section.line + int(np.searchsorted(ends, cell, side="right"))
