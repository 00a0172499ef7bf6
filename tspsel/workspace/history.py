"""The commands that made a workspace what it is, so that a report can say how to reproduce it."""

import json
import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import groupby
from numbers import Real
from pathlib import Path
from typing import Any

from tspsel.formats.files import errors_in
from tspsel.wording import flag, printable

_FILE_NAME = "history.jsonl"
_BEGINNING = b"null\n"
_POSITIONAL = ("kind", "path", "paths")
_NO_EFFECT_ON_RESULTS = ("jobs", "scheduler", "yes")
_IN_MEMORY = "DATA_GIVEN_IN_PYTHON"


def begin_history(workspace: Path) -> None:
    """Marks the history of a new workspace as whole. One that an earlier release made has no such mark."""
    (workspace / _FILE_NAME).write_bytes(_BEGINNING)


def is_whole(workspace: Path) -> bool:
    return (path := workspace / _FILE_NAME).exists() and path.read_bytes().startswith(_BEGINNING)


def record(workspace: Path, name: str, arguments: Mapping[str, Any]) -> None:
    """`arguments` are those of the `Study` method that do not have their defaults."""
    with errors_in(path := workspace / _FILE_NAME), path.open("a") as file:
        file.write(json.dumps(words_of(name, arguments)) + "\n")


def words_of(name: str, arguments: Mapping[str, Any]) -> list[str]:
    """The command line that does what a `Study` method did."""
    words = ["tspsel", name.rstrip("_")]
    for key, value in arguments.items():
        if key in _POSITIONAL:
            words += _texts(key, value)
        elif key not in _NO_EFFECT_ON_RESULTS and isinstance(value, bool):
            words.append(flag(key if value else f"no_{key}"))
        elif key not in _NO_EFFECT_ON_RESULTS:
            words += [word for text in _texts(key, value) for word in (flag(key), text)]
    return [*words, "--yes"] if name == "remove" else words


def commands(workspace: Path) -> list[str]:
    """Lines for a shell, oldest first. A command that was repeated straight away appears once."""
    lines = []
    for entry in path.read_bytes().splitlines() if (path := workspace / _FILE_NAME).exists() else ():
        with suppress(ValueError, TypeError):  # The first mark is no command, and a crash may cut a line short.
            lines.append(printable(shlex.join(json.loads(entry))))
    return [line for line, _ in groupby(lines)]


def _texts(key: str, value: Any) -> list[str]:
    if isinstance(value, str | os.PathLike | Real):
        return [str(value).removesuffix(".0") if isinstance(value, float) else str(value)]
    if isinstance(value, Mapping) or key in ("runs", "labels", "optima", "features") or not isinstance(value, Iterable):
        return [_IN_MEMORY]
    separator = {"size": "-", "split": "/", "set": None, "test_set": None, "paths": None}.get(key, ",")
    return [separator.join(map(str, value))] if separator else list(map(str, value))
