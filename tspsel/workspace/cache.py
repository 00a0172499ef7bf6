"""Files that can be computed again: the weights that `evaluate` fitted on each fold, and checkpoints of training."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tspsel.formats.arrays import read_arrays, write_arrays
from tspsel.formats.files import FormatError
from tspsel.models import Arrays

log = logging.getLogger(__name__)
_WORK_PER_SAVE = 50
"""Training goes on for this many times as long as saving it took, before it is saved again."""


class Cached(NamedTuple):
    arrays: Arrays
    seconds: float
    """The CPU time that they took to compute."""


def fit_path(workspace: Path, key: str) -> Path:
    return workspace / "cache" / "fits" / f"{key}.npz"


def load(path: Path) -> Cached | None:
    """None if the file is missing or damaged."""
    try:
        arrays, header = read_arrays(path)
        return Cached(arrays, header["seconds"])
    except (FormatError, KeyError):
        log.warning("%s was damaged, and is made again.", path)
    except FileNotFoundError:
        pass
    return None


def save(path: Path, cached: Cached) -> None:
    write_arrays(path, cached.arrays, {"seconds": cached.seconds})


class TrainingCheckpoint:
    def __init__(self, path: Path) -> None:
        self.path, self._due = path, 0.0

    def load(self) -> Arrays | None:
        if found := load(self.path):
            log.warning("carrying on from where an earlier training was stopped.")
        return found.arrays if found else None

    def save(self, state: Callable[[], Arrays]) -> None:
        if (began := time.monotonic()) >= self._due:
            save(self.path, Cached(state(), 0.0))
            self._due = began + _WORK_PER_SAVE * (time.monotonic() - began)
