"""Data sets for neural TSP solvers. Each line is an instance: `x1 y1 x2 y2 ... output`, then a tour counted from 1."""

import re

from tspsel.formats.files import FormatError, on_line
from tspsel.formats.instance import Instance, LazyInstances
from tspsel.formats.numbers import parse_numbers
from tspsel.formats.tours import parse_tour
from tspsel.problems import Tsp
from tspsel.problems.cities import check_size

_OUTPUT = re.compile(r"(?i)\d[ \t]+output(?:[ \t]+(?=\d)|[ \t]*$)", re.MULTILINE)


def is_neural_dataset(text: str) -> bool:
    """Whether the first line that starts with a number has the word `output` after its numbers."""
    line = re.search(r"(?m)^[ \t]*[-+]?[.,]?\d.*", text[: 1 << 27])
    return bool(line and "output" in line[0].lower() and _OUTPUT.search(line[0]))


def parse_neural_dataset(text: str) -> LazyInstances:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip() and line[0] != "#"]
    first = next(place for place, (_, line) in enumerate(lines) if _OUTPUT.search(line))
    return LazyInstances(len(lines) - first, lambda index: _parse_line(*lines[first + index]))


def _parse_line(number: int, line: str) -> Instance:
    mark = _OUTPUT.search(line)
    cells = line[: mark.start() + 1].split() if mark else []
    if not mark or len(cells) % 2:
        raise FormatError("expected pairs of coordinates, `output` and a tour. The line may be cut short.", number)
    with on_line(number):
        check_size(len(cells) // 2, matrix=False)
        problem = Tsp(parse_numbers(cells, lambda _: number).reshape(-1, 2), "EXACT_2D")
        stops = line[mark.end() :]
        tour = parse_tour(stops, Instance(problem, "the line")).tolist() if stops.strip() else None
    return Instance(problem, format="an instance a line", tour=tour)
