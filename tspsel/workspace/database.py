"""Opens a workspace's SQLite file, and knows its format."""

import io
import sqlite3
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from tspsel.errors import TspselError

FILE_NAME = "workspace.sqlite"
FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"TSPS")


def connect(path: Path) -> sqlite3.Connection:
    """A connection in which each statement commits at once, unless a transaction is begun."""
    database = sqlite3.connect(path, timeout=20, isolation_level=None)
    try:
        database.executescript("PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;")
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
        raise TspselError(f"{path} is not a tspsel workspace. Choose another folder with --workspace.")
    found = database.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise TspselError(f"{path} has format {found}, but this tspsel reads up to {FORMAT}. Upgrade tspsel.")


def to_blob(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def from_blob(blob: bytes) -> np.ndarray:
    """As `np.load`, which spends most of its time on parsing the same few headers."""
    start = 10 + int.from_bytes(blob[8:10], "little")
    shape, by_columns, dtype = _layout(blob[:start])
    return np.frombuffer(blob, dtype, offset=start).reshape(shape, order="F" if by_columns else "C").copy()


@lru_cache(4096)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    return np.lib.format.read_array_header_1_0(io.BytesIO(header[8:]))
