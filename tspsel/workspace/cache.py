"""What can be computed again: model inputs, and the weights that `evaluate` fitted on each fold."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tspsel.formats.arrays import read_arrays, write_arrays
from tspsel.formats.files import FormatError
from tspsel.models import Arrays, Model
from tspsel.workspace.records import Entry
from tspsel.workspace.store import Workspace


class Cached(NamedTuple):
    arrays: Arrays
    seconds: float
    """The CPU time that they took to compute."""


def input_folder(workspace: Workspace, model: Model) -> Path:
    return workspace.folder / "cache" / hashlib.sha256(model.input_key.encode()).hexdigest()[:16]


def input_path(workspace: Workspace, model: Model, entry: Entry) -> Path:
    return input_folder(workspace, model) / f"{entry.digest}.npz"


def fit_path(workspace: Workspace, key: str) -> Path:
    return workspace.folder / "cache" / "fits" / f"{key}.npz"


def load(path: Path) -> Cached | None:
    """None if the file is missing or damaged."""
    with suppress(FileNotFoundError, FormatError, KeyError):
        arrays, header = read_arrays(path)
        return Cached(arrays, header["seconds"])
    return None


def save(path: Path, cached: Cached) -> None:
    write_arrays(path, cached.arrays, {"seconds": cached.seconds})


def forget(workspace: Workspace, entries: Sequence[Entry]) -> None:
    for folder in (workspace.folder / "cache").glob("*/"):
        for entry in entries:
            (folder / f"{entry.digest}.npz").unlink(missing_ok=True)
