"""Job-shop files in the OR-Library and Taillard forms, and schedules as tables.

Both forms start with a line `jobs machines`. OR-Library then has a row of `machine duration` pairs for each job.
Taillard has a row of durations for each job, followed by a row of machines, counted from 1, for each job.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tspsel.formats.delimited import parse_table
from tspsel.formats.files import FormatError, on_line
from tspsel.formats.instance import Instance
from tspsel.formats.numbers import format_rows, is_number, parse_numbers
from tspsel.problems import JobShop
from tspsel.problems.jobshop import MAX_OPERATIONS, check_operations

_HEAD = 1 << 16


class _Row(NamedTuple):
    line: int
    cells: list[str]


def _rows(text: str) -> Iterator[_Row]:
    """The rows that start with two numbers. This skips titles, comments, and Taillard's `Times` and `Machines`."""
    for number, line in enumerate(text.split("\n"), 1):
        cells = line.replace(",", " ").replace(";", " ").split()
        if len(cells) >= 2 and cells[0].isdecimal() and is_number(cells[1]):
            yield _Row(number, cells)


def is_jobshop(text: str) -> bool:
    head = text[:_HEAD]
    if re.search(r"(?im)^\s*(nb|number) of jobs", head):
        return True
    first, *rest = list(itertools.islice(_rows(head), 200)) or [_Row(0, [])]
    if not rest or len(first.cells) not in (2, 6) or not all(cell.isdecimal() for cell in first.cells + rest[0].cells):
        return False
    jobs, machines = map(int, first.cells[:2])
    width = len(rest[0].cells)
    if len(first.cells) == 6:  # Taillard adds seeds and bounds. Only his rows of machines tell this from a matrix.
        is_plausible = 2 < machines < 200 and jobs < len(rest)
        return is_plausible and set(rest[jobs].cells) == set(map(str, range(1, machines + 1)))
    if machines == 2 and width == 4:
        return set(rest[0].cells[::2]) <= {"0", "1"} or set(rest[0].cells[::2]) <= {"1", "2"}
    if machines in (1, 2) and width == 2:
        return 0 < jobs <= MAX_OPERATIONS and _has_machines_of_narrow_shop(text, jobs, machines)
    is_matrix = jobs == machines == len(rest) == width
    return machines > 2 and width in (machines, 2 * machines) and not is_matrix


def _has_machines_of_narrow_shop(text: str, jobs: int, machines: int) -> bool:
    """Whether rows of two numbers are a shop rather than points: their count fits, and they list the machines."""
    rows = [row.cells for row in itertools.islice(_rows(text), 1, machines * jobs + 2)]
    if len(rows) != machines * jobs:
        return False
    if machines == 1:
        return {cells[0] for cells in rows} == {"0"}
    return jobs > 1 and all(sorted(cells) == ["1", "2"] for cells in rows[jobs:])


def parse_jobshops(text: str) -> list[Instance]:
    rows = _rows(text)
    instances = [_parse_one(size_row, rows) for size_row in rows]
    if not instances:
        raise FormatError("there is no line with the numbers of jobs and machines. Get a complete copy.")
    return instances


def _parse_one(size_row: _Row, rows: Iterator[_Row]) -> Instance:
    if len(size_row.cells) not in (2, 6) or not all(cell.isdecimal() and int(cell) for cell in size_row.cells[:2]):
        raise FormatError("expected `jobs machines`. The file may list more jobs than it announces.", size_row.line)
    jobs, count = map(int, size_row.cells[:2])
    with on_line(size_row.line):
        check_operations(jobs * count)
    first = list(itertools.islice(rows, jobs))
    if first and len(first[0].cells) == count:
        body = first + list(itertools.islice(rows, jobs))
        numbers = _numbers(size_row, body, 2 * jobs, count)
        durations, machines, machine_rows, form = numbers[:jobs], numbers[jobs:], body[jobs:], "Taillard"
    else:
        numbers = _numbers(size_row, first, jobs, 2 * count)
        machines, durations, machine_rows, form = numbers[:, 0::2], numbers[:, 1::2], first, "OR-Library"
    machines = machines - (machines.min() == 1)
    if (out_of_range := machines.max(axis=1) >= count).any():
        line = machine_rows[out_of_range.argmax()].line
        raise FormatError(f"the row names a machine that does not exist. The shop has only {count}.", line)
    return Instance(JobShop(machines, durations), format=f"job shop, {form} form")


def _numbers(size_row: _Row, rows: list[_Row], count: int, width: int) -> np.ndarray:
    for row in rows:
        if len(row.cells) != width:
            raise FormatError(f"expected {width} numbers, but found {len(row.cells)}. Correct the row.", row.line)
    if len(rows) < count:
        last = (rows or [size_row])[-1].line
        raise FormatError(f"the data ends after {len(rows)} of {count} rows. Get a complete copy.", last)
    cells = [cell for row in rows for cell in row.cells]
    numbers = parse_numbers(cells, lambda cell: rows[cell // width].line).reshape(count, width)
    if (faulty := ((numbers < 0) | (numbers % 1 > 0)).any(axis=1)).any():
        raise FormatError("machines and durations must be whole and not negative.", rows[faulty.argmax()].line)
    return numbers


def parse_schedule(text: str, shop: JobShop) -> np.ndarray:
    """Reads a schedule as `write_solution` writes it. Returns the start times, of shape (jobs, operations)."""
    titles = ("job", "operation", "start")
    table = parse_table(text, set(titles).issubset)
    if table is None:
        raise FormatError("a schedule needs the columns job, operation and start.")
    numbers = table.numbers(*map(table.require, titles))
    numbers = numbers[np.lexsort(numbers.T[1::-1])]
    if not np.array_equal(numbers[:, :2].T, np.indices(shop.machines.shape).reshape(2, -1)):
        raise FormatError("a schedule needs one row for each operation, with jobs and operations counted from 0.")
    if ((numbers % 1 > 0) | (np.abs(numbers) > 2**53)).any():
        raise FormatError("the starts must be whole numbers.")
    return numbers[:, 2].astype(np.int64).reshape(shop.machines.shape)


def format_jobshop(problem: JobShop) -> str:
    jobs, count = problem.machines.shape
    pairs = np.stack([problem.machines, problem.durations], axis=2).reshape(jobs, -1)
    return "\n".join([f"{jobs} {count}", *format_rows(pairs), ""])
