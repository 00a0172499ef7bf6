"""One way in for every instance file. The content decides the format, never the name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from tspsel.formats.files import FormatError, about, as_text, read_bytes
from tspsel.formats.grids import parse_grid
from tspsel.formats.instance import Instance, Reading
from tspsel.formats.jobshop import is_jobshop, parse_jobshops
from tspsel.formats.neural import is_neural, parse_neural
from tspsel.formats.numpy_files import is_numpy, parse_numpy
from tspsel.formats.tsplib import is_tsplib, parse_tsplib

_HEAD = 1 << 16


def read_instances(path: Path, reading: Reading | None = None) -> Iterator[Instance]:
    """The instances in a file, or on standard input for `-`. Several are named `NAME#0`, `NAME#1`, ..."""
    with about(path):
        yield from parse_instances(read_bytes(path), stem(path), reading or Reading())


def read_instance(path: Path, reading: Reading | None = None) -> Instance:
    instances = read_instances(path, reading)
    first = next(instances)
    if next(instances, None):
        with about(path):
            raise FormatError("the file holds several instances. Choose one with --index, counting from 0.")
    return first


def stem(path: PurePath) -> str:
    return "stdin" if str(path) == "-" else PurePath(re.sub(r"(?i)\.gz$", "", path.name)).stem


def parse_instances(content: bytes, name: str, reading: Reading) -> Iterator[Instance]:
    found = _parse(content, reading)
    if reading.index is not None and not 0 <= reading.index < len(found):
        raise FormatError(f"there is no instance {reading.index}: they run from 0 to {len(found) - 1}.")
    for index in range(len(found)) if reading.index is None else [reading.index]:
        yield replace(found[index], name=f"{name}#{index}" if len(found) > 1 else name)


def _parse(content: bytes, reading: Reading) -> Sequence[Instance]:
    if is_numpy(content):
        return parse_numpy(content, reading)
    text = as_text(content)
    if not text or text.isspace():
        raise FormatError("the file is empty. Get a complete copy.")
    if is_tsplib(text[:_HEAD]):
        if reading.xy or reading.latlon:
            raise FormatError("a TSPLIB file states its own metric. Leave out --xy and --latlon.")
        return [parse_tsplib(text)]
    if is_neural(text):
        return parse_neural(text)
    if not (reading.xy or reading.latlon) and is_jobshop(text[:_HEAD]):
        return parse_jobshops(text)
    return [parse_grid(text, reading)]
