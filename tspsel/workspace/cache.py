"""Model inputs on disk, a file for each pair of an encoding and an instance."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from tspsel.formats.arrays import read_arrays, write_arrays
from tspsel.formats.files import FormatError
from tspsel.models import Arrays, Model
from tspsel.workspace.records import Entry
from tspsel.workspace.store import Workspace


def cache_folder(workspace: Workspace, model: Model) -> Path:
    return workspace.folder / "cache" / hashlib.sha256(model.encoding.encode()).hexdigest()[:16]


def encoded(workspace: Workspace, model: Model, entry: Entry) -> Arrays | str:
    """The model's input for an instance, or why there is none. A missing or damaged file is built anew."""
    if not entry.is_tsp:
        return "they are job shops"
    path = cache_folder(workspace, model) / f"{entry.digest}.npz"
    try:
        return read_arrays(path)[0]
    except (FileNotFoundError, FormatError):
        problem = workspace.instance(entry).tsp
    if reason := model.unsupported(problem):
        return reason
    arrays = model.encode(problem)
    write_arrays(path, arrays, {"encoding": model.encoding})
    return arrays


def forget(workspace: Workspace, entries: Sequence[Entry]) -> None:
    for folder in (workspace.folder / "cache").glob("*/"):
        for entry in entries:
            (folder / f"{entry.digest}.npz").unlink(missing_ok=True)
