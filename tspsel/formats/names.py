"""Finds the instance that a row of a table names, and the file name that an instance is exported under."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from tspsel.errors import TspselError


class NameIndex:
    """A name matches a path that ends with it, with or without the extension. A whole path wins over an ending."""

    def __init__(self) -> None:
        self._exact: dict[str, int | None] = {}
        self._whole: dict[str, dict[int, str]] = defaultdict(dict)
        self._endings: dict[str, dict[int, str]] = defaultdict(dict)

    def add(self, instance: int, name: str, location: str = "") -> None:
        """`location` is the instance's full path, which ends with its name."""
        self._exact[name] = instance if self._exact.get(name, instance) == instance else None
        self._whole[_key(name)][instance] = name
        path = PurePosixPath(_key(location or name))
        for spelling in {path, path.parent / re.sub(r"(?<=.)\.[^.#]*(?=#|$)", "", path.name)}:
            for start in range(len(spelling.parts)):
                ending = str(PurePosixPath(*spelling.parts[start:]))
                # A table's cells are read without the spaces around them.
                self._endings[ending][instance] = self._endings[ending.strip()][instance] = name

    def find(self, name: str) -> int | None:
        if instance := self._exact.get(name):
            return instance
        matches = self._whole.get(_key(name)) or self._endings.get(_key(name)) or {}
        if len(matches) > 1:
            first, second, *_ = matches.values()
            raise TspselError(f"{name!r} could be {first} or {second}. Write its path from the imported folder.")
        return next(iter(matches), None)


def _key(name: str) -> str:
    return str(PurePosixPath(name.replace("\\", "/").casefold()))


def file_name(name: str, kind: str) -> str:
    """An instance's name as a relative path that stays inside the folder it is put in."""
    parts = [re.sub(r"[^\w.,=+#() -]|^\.", "_", part)[:100] for part in name.split("/") if part] or ["instance"]
    stem = re.sub(r"(?i)\.(a?tsp|jssp|csv|tsv|txt|np[yz])(?=#|$)", "", "/".join(parts))
    return f"{stem}.{kind}"
