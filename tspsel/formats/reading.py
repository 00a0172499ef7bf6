"""The entry point for reading any instance. The format is detected from the content, never from the file's name."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from tspsel.errors import TspselError
from tspsel.formats.binary_files import refuse_unsupported_formats, zip_member, zip_members
from tspsel.formats.files import FormatError, decode, errors_in, read_bytes
from tspsel.formats.in_memory import frame_as_csv, from_array
from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.jobshop import is_jobshop, parse_jobshops
from tspsel.formats.json_files import parse_json
from tspsel.formats.map_reading import parse_xml
from tspsel.formats.neural_datasets import is_neural_dataset, parse_neural_dataset
from tspsel.formats.numpy_files import is_npy_file, is_numpy, parse_numpy
from tspsel.formats.roads import apply_no_road
from tspsel.formats.table_layouts import parse_instance_table
from tspsel.formats.tsplib import is_tsplib, parse_tsplib
from tspsel.formats.workbooks import is_workbook, parse_workbook
from tspsel.problems import Problem
from tspsel.wording import option

log = logging.getLogger(__name__)
_JSON = re.compile(r'\s*(?:(?:```|//).*\s*)?(\{\s*["}]|\[\s*[\[{])')
_XML = re.compile(r"\s*<(\?xml|!|gpx|kml)")
_HEAD = 1 << 16


def read_instances(path: Path, options: ReadOptions | None = None) -> Iterator[Instance]:
    """The instances in a file, or on standard input for `-`. Several are named `NAME#0`, `NAME#1`, ..."""
    with errors_in(path):
        content = path if is_npy_file(path) else read_bytes(path)
        yield from parse_instances(content, stem(path), options or ReadOptions())


def read_instance(path: Path, options: ReadOptions | None = None) -> Instance:
    instances = read_instances(path, options)
    first = next(instances)
    if next(instances, None):
        with errors_in(path):
            raise FormatError(f"the file holds several instances. Choose one with {option('index')}, counting from 0.")
    return first


def read_source(source: object, options: ReadOptions) -> Instance:
    """Reads anything that `tspsel.read` takes, and logs the notes."""
    if isinstance(source, Instance | Problem):
        if options != ReadOptions(no_road=options.no_road):
            raise TspselError("these options are for files, data frames and arrays, and this is already an instance.")
        instance = source if isinstance(source, Instance) else Instance(source)
        return instance if options.no_road is None else apply_no_road(instance, options.no_road)
    if isinstance(source, str | os.PathLike):
        instance = read_instance(Path(source), options)
    elif options.index is None:
        instance = _read_in_memory(source, options)
    else:
        raise TspselError("index is for files with several instances. Index the array itself.")
    for note in instance.notes:
        log.warning("%s: %s", instance.name, note)
    return instance


def _read_in_memory(source: object, options: ReadOptions) -> Instance:
    """Reads a data frame in the same way as its CSV file, and any other object as an array."""
    text = frame_as_csv(source)
    if text is None:
        return apply_no_road(from_array(source, options), options.no_road)
    with errors_in("the data frame"):
        return apply_no_road(parse_instance_table(text, options), options.no_road)


def stem(path: PurePath) -> str:
    return "stdin" if str(path) == "-" else PurePath(re.sub(r"(?i)\.gz$", "", path.name)).stem


def parse_instances(content: bytes | Path, name: str, options: ReadOptions) -> Iterator[Instance]:
    """The instances in a file, given its content or, for an `.npy` file, its path."""
    found = parse_numpy(content, options) if isinstance(content, Path) else _parse(content, options)
    if options.index is not None and not 0 <= options.index < len(found):
        raise FormatError(f"there is no instance {options.index}: they run from 0 to {len(found) - 1}.")
    for index in range(len(found)) if options.index is None else [options.index]:
        yield replace(apply_no_road(found[index], options.no_road), name=f"{name}#{index}" if len(found) > 1 else name)


def _parse(content: bytes, options: ReadOptions) -> Sequence[Instance]:
    members = zip_members(content)
    if is_numpy(content, members):
        return parse_numpy(content, options)
    if is_workbook(members):
        return parse_workbook(content, lambda name, text: _parse_sheet(name, text, options), options.key)
    if "doc.kml" in members:
        content, members = zip_member(content, "doc.kml"), []
    refuse_unsupported_formats(content, members)
    text, notes = decode(content)
    found = _parse_text(text, options)
    return [replace(instance, notes=(*notes, *instance.notes)) for instance in found] if notes else found


def _parse_text(text: str, options: ReadOptions) -> Sequence[Instance]:
    if not text or text.isspace():
        raise FormatError("the file is empty. Get a complete copy.")
    if _JSON.match(text):
        return [parse_json(text, options)]
    if _XML.match(text):
        return [parse_xml(text, options)]
    if is_tsplib(text[:_HEAD]):
        if options.xy or options.latlon:
            raise FormatError(f"a TSPLIB file defines its metric. Leave out {option('xy')} and {option('latlon')}.")
        return [parse_tsplib(text)]
    if is_neural_dataset(text):
        return parse_neural_dataset(text)
    return _parse_rows(text, options)


def _parse_sheet(name: str, text: str, options: ReadOptions) -> list[Instance]:
    found = _parse_rows(text, replace(options, key=None) if options.key == name else options)
    return [replace(instance, format=f"{instance.format}, in the sheet {name!r}") for instance in found]


def _parse_rows(text: str, options: ReadOptions) -> list[Instance]:
    if not (options.xy or options.latlon) and is_jobshop(text):
        return parse_jobshops(text)
    return [parse_instance_table(text, options)]
