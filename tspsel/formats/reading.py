"""One way in for every instance file."""

from pathlib import Path

from tspsel.formats.files import FormatError, about, read_text
from tspsel.formats.instance import Instance
from tspsel.formats.tsplib import parse_tsplib

INSTANCE_SUFFIXES = (".tsp", ".atsp")


def read_instance(path: Path) -> Instance:
    with about(path):
        text = read_text(path)
        if not text.strip():
            raise FormatError("the file is empty. Get a complete copy.")
        return parse_tsplib(text, path.stem)
