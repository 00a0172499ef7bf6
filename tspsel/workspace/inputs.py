"""Cached model inputs, in one SQLite file for each input key. They are read only as they are needed."""

import hashlib
import json
import logging
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self, overload

import numpy as np

from tspsel.errors import TspselError
from tspsel.models import Arrays, Model
from tspsel.workspace.cache import Cached
from tspsel.workspace.database import Database

log = logging.getLogger(__name__)
MOST_RESIDENT = 200 << 20
"""Bytes of inputs that stay in memory once read."""
_SETUP = (
    "PRAGMA synchronous = OFF",
    "CREATE TABLE IF NOT EXISTS inputs "
    "(digest TEXT PRIMARY KEY, seconds REAL, checksum INTEGER, layout TEXT, content BLOB)",
    "CREATE TABLE IF NOT EXISTS taken (model TEXT, digest TEXT, PRIMARY KEY (model, digest)) WITHOUT ROWID",
)


class DamagedCacheError(TspselError):
    pass


class InputStore:
    """Inputs by the digests of their instances. It can be sent to another process on the same machine."""

    def __init__(self, path: Path | None = None) -> None:
        """Without a path, the store is temporary."""
        self.path = path
        self._resident: dict[str, Cached] = {}
        self._room = MOST_RESIDENT

    @classmethod
    def of(cls, workspace: Path, model: Model) -> Self:
        return cls(workspace / "cache" / f"{hashlib.sha256(model.input_key.encode()).hexdigest()[:16]}.sqlite")

    def __reduce__(self) -> tuple[type[Self], tuple[Path | None]]:
        return type(self), (self.path,)

    @cached_property
    def _database(self) -> sqlite3.Connection:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        database = Database(self.path or "")
        for statement in _SETUP:
            database.execute(statement)
        return database

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._database
        except sqlite3.OperationalError as error:
            raise TspselError(f"cannot use {self.path}: {error}. What was stored before is unchanged.") from None
        except sqlite3.DatabaseError as error:
            vars(self).pop("_database", None)
            for ending in ("", "-journal", "-wal", "-shm") if self.path else ():
                Path(f"{self.path}{ending}").unlink(missing_ok=True)
            raise DamagedCacheError(
                f"the cache {self.path} was damaged ({error}), and has been emptied. Run the command again."
            ) from None

    def ready_for(self, model: Model) -> set[str]:
        """The instances that this model is known to take. Models that share inputs need not take the same ones."""
        try:
            with self._using() as database:
                return {
                    row[0] for row in database.execute("SELECT digest FROM taken WHERE model = ?", [model.full_spec])
                }
        except DamagedCacheError:
            log.warning("the cache %s was damaged, and is built again.", self.path)
            return set()

    def holds(self, digest: str) -> bool:
        with self._using() as database:
            return bool(database.execute("SELECT 1 FROM inputs WHERE digest = ?", [digest]).fetchone())

    def mark_ready(self, model: Model, digest: str) -> None:
        with self._using() as database:
            database.execute("INSERT OR IGNORE INTO taken VALUES (?, ?)", [model.full_spec, digest])

    def save(self, digest: str, cached: Cached) -> None:
        arrays = {name: np.asarray(array) for name, array in cached.arrays.items()}
        layout = json.dumps([(name, array.dtype.str, array.shape, array.size) for name, array in arrays.items()])
        content = b"".join(array.tobytes() for array in arrays.values())
        row = digest, cached.seconds, zlib.crc32(content, zlib.crc32(layout.encode())), layout, content
        with self._using() as database:
            database.execute("INSERT OR REPLACE INTO inputs VALUES (?, ?, ?, ?, ?)", row)

    def load(self, digest: str) -> Cached:
        if cached := self._resident.get(digest):
            return cached
        with self._using() as database:
            query = "SELECT seconds, checksum, CAST(layout AS BLOB), content FROM inputs WHERE digest = ?"
            row = database.execute(query, [digest]).fetchone()
            if not row:
                raise TspselError("an instance was removed meanwhile. Run the command again.")
            if zlib.crc32(row[3], zlib.crc32(row[2])) != row[1]:
                raise sqlite3.DatabaseError("an input has changed")
        cached = Cached(_unpacked(row[2], row[3]), row[0])
        if (bulk := len(row[3]) + 200 * len(cached.arrays)) <= self._room:
            self._resident[digest], self._room = cached, self._room - bulk
        return cached

    def forget(self, digests: Iterable[str]) -> None:
        with self._using() as database, database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany("DELETE FROM inputs WHERE digest = ?", ([digest] for digest in digests))
            database.execute("DELETE FROM taken WHERE digest NOT IN (SELECT digest FROM inputs)")
            database.execute("COMMIT")


def _unpacked(layout: bytes, content: bytes) -> Arrays:
    arrays, start = {}, 0
    for name, dtype, shape, size in json.loads(layout):
        arrays[name] = np.frombuffer(content, dtype, size, start).reshape(shape).copy()
        start += arrays[name].nbytes
    return arrays


@dataclass(frozen=True, eq=False)
class Examples(Sequence[Arrays]):
    """A model's inputs for some instances, in order."""

    store: InputStore
    digests: Sequence[str]
    model: Model
    features: np.ndarray | None = None
    """The imported features of each, if the model takes them."""

    def __len__(self) -> int:
        return len(self.digests)

    @overload
    def __getitem__(self, row: int) -> Arrays: ...

    @overload
    def __getitem__(self, row: slice) -> "Examples": ...

    def __getitem__(self, row: int | slice) -> "Arrays | Examples":
        if isinstance(row, slice):
            return self.subset(np.arange(len(self))[row])
        own = self._cached(self.digests[row]).arrays
        return own if self.features is None else self.model.with_features(own, self.features[row])

    def subset(self, rows: np.ndarray) -> "Examples":
        features = None if self.features is None else self.features[rows]
        return replace(self, digests=[self.digests[row] for row in rows.tolist()], features=features)

    @property
    def seconds(self) -> np.ndarray:
        """The CPU time that each took to compute."""
        return np.array([self._cached(digest).seconds for digest in self.digests])

    def _cached(self, digest: str) -> Cached:
        return self.store.load(digest) if self.model.takes_instances else Cached(self.model.blank_input(), 0.0)


def forget_inputs(workspace: Path, digests: Sequence[str]) -> None:
    for path in (workspace / "cache").glob("*.sqlite"):
        InputStore(path).forget(digests)
