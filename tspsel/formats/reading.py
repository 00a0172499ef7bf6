"""One way in for every instance file. The content decides the format, never the name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from tspsel.formats.containers import refuse_unread_formats, zip_member, zip_members
from tspsel.formats.files import FormatError, about, decode, read_bytes
from tspsel.formats.grids import parse_grid
from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.jobshop import is_jobshop, parse_jobshops
from tspsel.formats.json_files import parse_json
from tspsel.formats.memory import frame_as_csv, from_array
from tspsel.formats.neural import is_neural, parse_neural
from tspsel.formats.numpy_files import is_npy_file, is_numpy, parse_numpy
from tspsel.formats.places import parse_xml
from tspsel.formats.roads import settle_roads
from tspsel.formats.tsplib import is_tsplib, parse_tsplib
from tspsel.formats.workbooks import is_workbook, parse_workbook

_JSON = re.compile(r'\s*(?:(?:```|//).*\s*)?(\{\s*["}]|\[\s*[\[{])')
_XML = re.compile(r"\s*<(\?xml|!|gpx|kml)")
_HEAD = 1 << 16


def read_instances(path: Path, reading: ReadOptions | None = None) -> Iterator[Instance]:
    """The instances in a file, or on standard input for `-`. Several are named `NAME#0`, `NAME#1`, ..."""
    with about(path):
        yield from parse_instances(
            path if is_npy_file(path) else read_bytes(path), stem(path), reading or ReadOptions()
        )


def read_instance(path: Path, reading: ReadOptions | None = None) -> Instance:
    instances = read_instances(path, reading)
    first = next(instances)
    if next(instances, None):
        with about(path):
            raise FormatError("the file holds several instances. Choose one with --index, counting from 0.")
    return first


def read_object(source: object, reading: ReadOptions) -> Instance:
    """A data frame as its CSV would be read, or else an array."""
    text = frame_as_csv(source)
    if text is None:
        return settle_roads(from_array(source, reading), reading.no_road)
    with about("the data frame"):
        return settle_roads(parse_grid(text, reading), reading.no_road)


def stem(path: PurePath) -> str:
    return "stdin" if str(path) == "-" else PurePath(re.sub(r"(?i)\.gz$", "", path.name)).stem


def parse_instances(content: bytes | Path, name: str, reading: ReadOptions) -> Iterator[Instance]:
    """From the content of a file, or from the path of an `.npy` file."""
    found = parse_numpy(content, reading) if isinstance(content, Path) else _parse(content, reading)
    if reading.index is not None and not 0 <= reading.index < len(found):
        raise FormatError(f"there is no instance {reading.index}: they run from 0 to {len(found) - 1}.")
    for index in range(len(found)) if reading.index is None else [reading.index]:
        yield replace(settle_roads(found[index], reading.no_road), name=f"{name}#{index}" if len(found) > 1 else name)


def _parse(content: bytes, reading: ReadOptions) -> Sequence[Instance]:
    members = zip_members(content)
    if is_numpy(content, members):
        return parse_numpy(content, reading)
    if is_workbook(members):
        return parse_workbook(content, lambda name, text: _parse_sheet(name, text, reading), reading.key)
    if "doc.kml" in members:
        content, members = zip_member(content, "doc.kml"), []
    refuse_unread_formats(content, members)
    text, notes = decode(content)
    found = _parse_text(text, reading)
    return [replace(instance, notes=(*notes, *instance.notes)) for instance in found] if notes else found


def _parse_text(text: str, reading: ReadOptions) -> Sequence[Instance]:
    if not text or text.isspace():
        raise FormatError("the file is empty. Get a complete copy.")
    if _JSON.match(text):
        return [parse_json(text, reading)]
    if _XML.match(text):
        return [parse_xml(text, reading)]
    if is_tsplib(text[:_HEAD]):
        if reading.xy or reading.latlon:
            raise FormatError("a TSPLIB file states its own metric. Leave out --xy and --latlon.")
        return [parse_tsplib(text)]
    if is_neural(text):
        return parse_neural(text)
    return _parse_rows(text, reading)


def _parse_sheet(name: str, text: str, reading: ReadOptions) -> list[Instance]:
    found = _parse_rows(text, replace(reading, key=None) if reading.key == name else reading)
    return [replace(instance, format=f"{instance.format}, in the sheet {name!r}") for instance in found]


def _parse_rows(text: str, reading: ReadOptions) -> list[Instance]:
    if not (reading.xy or reading.latlon) and is_jobshop(text):
        return parse_jobshops(text)
    return [parse_grid(text, reading)]
