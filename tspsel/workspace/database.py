"""Opens a workspace's SQLite files, and knows its format.

They use a rollback journal. A write-ahead log needs shared memory, which NFS, Lustre and WSL's mounts do not provide.
"""

import io
import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from functools import lru_cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tspsel.errors import TspselError

log = logging.getLogger(__name__)
Result = TypeVar("Result")
FILE_NAME = "workspace.sqlite"
FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"TSPS")
_WAIT = 5
"""Seconds that SQLite waits for a lock at a time. Ctrl-C is heard only in between."""


class Database(sqlite3.Connection):
    """Each statement commits at once, unless a transaction is begun, and waits for as long as the file is in use."""

    def __init__(self, path: Path | str) -> None:
        self._path = path
        with suppress(sqlite3.OperationalError):  # If the file cannot be used, the first statement says why.
            self._waiting(self._leave_wal)
        super().__init__(path, timeout=_WAIT, isolation_level=None)
        self.execute("PRAGMA trusted_schema = OFF")

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        return self._waiting(partial(super().execute, sql, parameters))

    def _waiting(self, attempt: Callable[[], Result]) -> Result:
        told = False
        while True:
            try:
                return attempt()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
            if not told:
                log.warning("waiting for another command to finish with %s.", self._path)
            told = True

    def _leave_wal(self) -> None:
        """Takes in a log that tspsel 0.2 or earlier left. With an exclusive lock, that needs no shared memory."""
        with closing(sqlite3.connect(self._path, timeout=_WAIT)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE;")


def connect(path: Path) -> sqlite3.Connection:
    """Opens a workspace's main file, and sets it up if it is new."""
    database = Database(path)
    try:
        database.execute("PRAGMA foreign_keys = ON")
        if _is_blank(database):
            _create(database)
        _check_format(database, path)
    except BaseException:
        database.close()
        raise
    return database


def _is_blank(database: sqlite3.Connection) -> bool:
    return not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def _create(database: sqlite3.Connection) -> None:
    schema = files("tspsel.workspace").joinpath("schema.sql").read_text()
    marks = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
    try:
        database.executescript(f"BEGIN IMMEDIATE; {schema} {marks} COMMIT;")
    except sqlite3.OperationalError:
        database.rollback()
        if _is_blank(database):  # Otherwise another process was first.
            raise


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise TspselError(f"{path} is not a tspsel workspace. Choose another folder.")
    found = database.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise TspselError(f"{path} has format {found}, but this tspsel reads up to {FORMAT}. Upgrade tspsel.")


def to_blob(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def data_offset(blob: bytes) -> int:
    """Where the numbers begin in an array's blob."""
    return 10 + int.from_bytes(blob[8:10], "little")


def from_blob(blob: bytes) -> np.ndarray:
    """A quicker `np.load`, which would spend most of its time on parsing the same few headers."""
    start = data_offset(blob)
    shape, by_columns, dtype = _layout(blob[:start])
    return np.frombuffer(blob, dtype, offset=start).reshape(shape, order="F" if by_columns else "C").copy()


@lru_cache(4096)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    return np.lib.format.read_array_header_1_0(io.BytesIO(header[8:]))
