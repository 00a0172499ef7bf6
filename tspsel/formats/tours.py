"""TSPLIB tour files and plain lists of stops, which name the cities by the ids in the user's file."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import singledispatch
from pathlib import Path

import numpy as np

from tspsel.formats.files import FormatError, errors_in, read_text
from tspsel.formats.instance import Instance, comparable_id
from tspsel.formats.jobshop import parse_schedule
from tspsel.formats.numbers import whole_numbers
from tspsel.formats.route_tables import listed_stops
from tspsel.formats.tsplib_syntax import KeywordValue, split_sections
from tspsel.problems import JobShop, Problem

_WORD = re.compile(r"(?!(?i:-1|eof|name|type|comment|dimension|\w+_section)$)[^\s,;:#]+")


def read_tour(path: Path, instance: Instance) -> np.ndarray:
    """Reads a tour file, a list of ids, or a table or map of stops. For a job shop, reads a table of start times."""
    with errors_in(path):
        return _parse_solution(instance.problem, read_text(path), instance)


@singledispatch
def _parse_solution(problem: Problem, text: str, instance: Instance) -> np.ndarray:
    stops = None if "TOUR_SECTION" in text.upper() else listed_stops(text, instance)
    return parse_tour(text, instance) if stops is None else _positions(stops, instance)


_parse_solution.register(JobShop, lambda shop, text, _: parse_schedule(text, shop))


def parse_tour(text: str, instance: Instance) -> np.ndarray:
    """The first tour of a tour file, or a bare list of ids, as positions in the instance's order."""
    keywords = split_sections(text)
    if keywords and "TOUR_SECTION" not in keywords:
        raise FormatError("there is no TOUR_SECTION. Give a .tour file, or a plain list of city ids.")
    section = keywords.get("TOUR_SECTION", KeywordValue(text, 1))
    stops = section.text.replace(",", " ").replace(";", " ").split()
    return _positions(stops[: stops.index("-1")] if "-1" in stops else stops, instance)


def _comparable_ids(texts: Sequence[str]) -> list[str]:
    """NumPy and pandas may save whole numbers as floats, such as `3.0` or `3.00e+00`."""
    numbers = whole_numbers(texts) if "." in "".join(texts) else None
    return list(map(comparable_id, texts) if numbers is None else map(str, numbers.tolist()))


def _positions(stops: list[str], instance: Instance) -> np.ndarray:
    stops, size = _comparable_ids(stops), instance.problem.size
    if len(stops) == size + 1 and stops[0] == stops[-1]:
        stops.pop()
    elif len(stops) == size + 1 and stops[0] == str(size):  # Concorde writes the count first.
        stops.pop(0)
    if len(stops) != size:
        raise FormatError(f"the tour has {len(stops)} stops, but {instance.name} has {size} cities.")
    repeated, visits = Counter(stops).most_common(1)[0]
    if visits > 1:
        raise FormatError(f"the tour visits city {repeated} more than once.")
    ids = _comparable_ids(instance.city_ids)
    # Most solvers number cities from 0 or from 1, whatever the instance calls them.
    for names in (ids, map(str, range(size)), map(str, range(1, size + 1))):
        positions = {name: position for position, name in enumerate(names)}
        if positions.keys() >= set(stops):
            return np.array([positions[stop] for stop in stops], np.int32)
    raise FormatError(f"the tour visits {min(set(stops) - set(ids))!r}, which is not a city of {instance.name}.")


def tour_ids(instance: Instance) -> Sequence[str]:
    """The user's ids if each is a single word that a tour file can hold, and otherwise the numbers from 1."""
    fit = instance.ids and all(_WORD.fullmatch(city) for city in instance.ids)
    return instance.city_ids if fit else Instance(instance.problem).city_ids


def format_tour(instance: Instance, tour: np.ndarray, cost: float, *, closed: bool = True) -> str:
    ids = tour_ids(instance)
    header = [
        f"NAME : {' '.join(instance.name.split())}.tour",
        f"COMMENT : Length = {cost}" + ("" if closed else ", as a path that does not return"),
        "TYPE : TOUR",
        f"DIMENSION : {len(tour)}",
        "TOUR_SECTION",
    ]
    return "\n".join([*header, *(ids[city] for city in tour.tolist()), "-1", "EOF", ""])
