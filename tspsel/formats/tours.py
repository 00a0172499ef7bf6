"""TSPLIB tour files and bare lists of stops, in the user's own city ids."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tspsel.formats.files import FormatError, about, read_text
from tspsel.formats.instance import Instance, comparable_id
from tspsel.formats.jobshop import parse_schedule
from tspsel.formats.routes import listed_stops
from tspsel.formats.sections import Entry, split_sections
from tspsel.problems import JobShop

_WORD = re.compile(r"(?!(?i:-1|eof|name|type|comment|dimension|\w+_section)$)[^\s,;:#]+")


def read_tour(path: Path, instance: Instance) -> np.ndarray:
    """A tour file, a list of ids, or a table or map with the stops in visiting order. Or a job shop's starts."""
    with about(path):
        text = read_text(path)
        if isinstance(instance.problem, JobShop):
            return parse_schedule(text, instance.problem)
        stops = None if "TOUR_SECTION" in text.upper() else listed_stops(text, instance)
        return parse_tour(text, instance) if stops is None else _positions(stops, instance)


def parse_tour(text: str, instance: Instance) -> np.ndarray:
    """The first tour of a tour file, or a bare list of ids, as positions in the instance's order."""
    entries = split_sections(text)
    if entries and "TOUR_SECTION" not in entries:
        raise FormatError("there is no TOUR_SECTION. Give a .tour file, or a plain list of city ids.")
    section = entries.get("TOUR_SECTION", Entry(text, 1))
    stops = section.text.replace(",", " ").replace(";", " ").split()
    return _positions(stops[: stops.index("-1")] if "-1" in stops else stops, instance)


def _positions(stops: list[str], instance: Instance) -> np.ndarray:
    stops, size = list(map(comparable_id, stops)), instance.problem.size
    if len(stops) == size + 1 and stops[0] == stops[-1]:
        stops.pop()
    elif len(stops) == size + 1 and stops[0] == str(size):  # Concorde writes the count first.
        stops.pop(0)
    if len(stops) != size:
        raise FormatError(f"the tour has {len(stops)} stops, but {instance.name} has {size} cities.")
    repeated, visits = Counter(stops).most_common(1)[0]
    if visits > 1:
        raise FormatError(f"the tour visits city {repeated} more than once.")
    ids = [comparable_id(city) for city in instance.city_ids]
    # Most solvers number cities from 0 or from 1, whatever the instance calls them.
    for names in (ids, map(str, range(size)), map(str, range(1, size + 1))):
        positions = {name: position for position, name in enumerate(names)}
        if positions.keys() >= set(stops):
            return np.array([positions[stop] for stop in stops], np.int32)
    raise FormatError(f"the tour visits {min(set(stops) - set(ids))!r}, which is no city of {instance.name}.")


def tour_ids(instance: Instance) -> Sequence[str]:
    """The user's ids where each is one word that a tour file can hold, and else numbers from 1."""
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
