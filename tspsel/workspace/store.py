"""Instances, sets, labels and runs in a workspace."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from sys import intern
from typing import cast

import numpy as np

from tspsel.errors import TspselError, unknown
from tspsel.formats import Instance
from tspsel.formats.feature_tables import Features
from tspsel.formats.files import errors_in, locked
from tspsel.problems import KINDS, UNKNOWN_KIND
from tspsel.running import Status
from tspsel.running.jobs import Improvement
from tspsel.wording import command
from tspsel.workspace.database import FILE_NAME, connect, data_offset, from_blob, to_blob
from tspsel.workspace.groups import merged_groups
from tspsel.workspace.history import begin_history
from tspsel.workspace.records import InstanceRecord, Origin, StoredRun

_PAGES_HELD = 60_000
"""About 250 MB."""
_IN_SETS = "(:sets = '[]' OR set_name IN (SELECT value FROM json_each(:sets)))"
_RUNS_OF_SETS = (
    f"(:sets = '[]' OR instance IN (SELECT instance FROM members WHERE {_IN_SETS})) "
    f"AND (set_name IS NULL OR {_IN_SETS})"
)


class Workspace:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self._database = database

    @staticmethod
    def exists(folder: Path) -> bool:
        if folder.is_file():
            raise TspselError(f"{folder} is a file. A workspace is a folder.")
        return (folder / FILE_NAME).exists()

    @classmethod
    @contextmanager
    def open(cls, folder: Path, *, create: bool = False) -> Iterator["Workspace"]:
        if create:
            with errors_in(folder):
                folder.mkdir(parents=True, exist_ok=True)
                if not cls.exists(folder):
                    begin_history(folder)
        elif not cls.exists(folder):
            raise TspselError(f"there is no workspace at {folder}, so there are no instances yet. {_how_to_begin()}")
        try:
            database = connect(folder / FILE_NAME)
            try:
                yield cls(folder, database)
            finally:
                database.close()
        except sqlite3.DatabaseError as error:
            raise TspselError(
                f"cannot use {folder / FILE_NAME}: {error}. What was stored before is unchanged."
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Everything inside is stored, or nothing is. A transaction inside another is part of the outer one."""
        if self._database.in_transaction:
            yield
            return
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield
            self._database.execute("COMMIT")  # Unlike the block's own commit, this waits for readers.

    @contextmanager
    def bulk_writing(self) -> Iterator[None]:
        """Holds changes in memory. Once they reach the file, other commands cannot read it until they are committed."""
        self._database.execute(f"PRAGMA cache_spill = {_PAGES_HELD}")
        try:
            yield
        finally:
            self._database.execute("PRAGMA cache_spill = 1")

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """Shuts out other measuring commands, which would repeat runs and disturb their times."""
        refusal = f"another command is running solvers in {self.folder}. Wait for it to end."
        with locked(self.folder / "measuring.lock", refusal):
            yield

    def add(self, set_name: str, instance: Instance, group: str | None = None) -> tuple[int, bool]:
        """Puts an instance in a set. Returns its id, and whether its content is new to the set."""
        problem, execute = instance.problem, self._database.execute
        with self.transaction():
            row = execute("SELECT id FROM instances WHERE digest = ?", [problem.digest]).fetchone()
            key = row[0] if row else self._insert(instance)
            if group:
                self.add_to_group(key, group)
            known = execute("SELECT 1 FROM members WHERE instance = ? AND +set_name = ?", [key, set_name]).fetchone()
            name = instance.name.encode(errors="replace").decode()
            holder = execute(
                "SELECT instance FROM members WHERE set_name = ? AND name = ?", [set_name, name]
            ).fetchone()
            if holder and holder[0] != key:
                name = f"{problem.digest[:8]}/{name}"
            execute("INSERT OR IGNORE INTO members VALUES (?, ?, ?)", [set_name, name, key])
        return key, not known

    def _insert(self, instance: Instance) -> int:
        problem, execute = instance.problem, self._database.execute
        key = execute(
            "INSERT INTO instances (digest, kind, size, metric) VALUES (?, ?, ?, ?)",
            [problem.digest, problem.kind, problem.size, problem.metric_name],
        ).lastrowid
        numbered = instance.ids is None or instance.ids == Instance(problem).city_ids
        execute(
            "INSERT INTO contents VALUES (?, ?, ?)",
            [key, to_blob(problem.data), None if numbered else json.dumps(instance.ids)],
        )
        return cast(int, key)

    def add_name(self, set_name: str, name: str) -> int:
        """Puts an instance that has no file in a set. Other sets may use the same name for other instances."""
        digest, execute = hashlib.sha256(json.dumps([set_name, name]).encode()).hexdigest(), self._database.execute
        query = "INSERT INTO instances (digest, kind, size, metric) VALUES (?, ?, 1, '')"
        key = cast(int, execute(query, [digest, UNKNOWN_KIND]).lastrowid)
        execute("INSERT INTO members VALUES (?, ?, ?)", [set_name, name, key])
        return key

    def replace_names(self, set_name: str, name_only: list[InstanceRecord], instance: int) -> None:
        """Hands the names, and all that is known, of instances without a file to the one that their file gave."""
        execute = self._database.execute
        execute("DELETE FROM members WHERE set_name = ? AND instance = ?", [set_name, instance])
        for record in sorted(name_only, key=lambda record: record.name):
            for table in ("members", "runs", "annotations", "kinship"):
                execute(f"UPDATE OR IGNORE {table} SET instance = ? WHERE instance = ?", [instance, record.id])
            execute("UPDATE instances SET optimum = coalesce(optimum, ?) WHERE id = ?", [record.optimum, instance])
            execute("DELETE FROM instances WHERE id = ?", [record.id])
            self.add_to_group(instance, record.digest)  # Models that learned from it know it by that digest.

    def sets(self) -> dict[str, int]:
        """The number of instances in each set."""
        return dict(self._database.execute("SELECT set_name, count(DISTINCT instance) FROM members GROUP BY 1"))

    def records(self, *sets: str) -> list[InstanceRecord]:
        """The instances of these sets, or all, each once and in the order stored."""
        if sets and (known := self.sets()) and (missing := [name for name in sets if name not in known]):
            raise unknown("set", missing[0], known)
        rows = self._database.execute(
            "SELECT instances.*, min(name) FROM instances JOIN members ON instance = id "
            f"WHERE {_IN_SETS} GROUP BY id ORDER BY id",
            {"sets": json.dumps(sets)},
        ).fetchall()
        if not rows:
            raise TspselError(f"{self.folder} holds no instances. {_how_to_begin()}")
        related = self.related()
        records = [InstanceRecord._make([*row, related.get(row[1])]) for row in rows]
        if not all(record.digest.isalnum() for record in records):  # Digests name files.
            raise TspselError(f"{self.folder / FILE_NAME} is damaged. Restore it from a copy.")
        return records

    def members(self, *sets: str) -> list[tuple[InstanceRecord, str]]:
        """Each instance with the name of a set, once for each set that holds it."""
        return [(record, name) for name in sets or self.sets() for record in self.records(name)]

    def related(self) -> dict[str, str]:
        """The group of each digest that has one."""
        return merged_groups(
            self._database.execute("SELECT digest, group_name FROM kinship JOIN instances ON instance = id")
        )

    def sets_of(self, *sets: str) -> dict[int, tuple[str, ...]]:
        """For each instance, those of these sets that hold it, in alphabetical order."""
        found: dict[int, tuple[str, ...]] = defaultdict(tuple)
        query = f"SELECT DISTINCT instance, set_name FROM members WHERE {_IN_SETS} ORDER BY set_name"
        for instance, name in self._database.execute(query, {"sets": json.dumps(sets)}):
            found[instance] += (name,)
        return found

    def names(self, set_name: str) -> dict[str, int]:
        return dict(self._database.execute("SELECT name, instance FROM members WHERE set_name = ?", [set_name]))

    def instance(self, digest: str, name: str = "instance") -> Instance:
        query = "SELECT kind, metric, array, ids FROM instances JOIN contents ON instance = id WHERE digest = ?"
        if not (row := self._database.execute(query, [digest]).fetchone()):
            raise TspselError("an instance was removed meanwhile. Run the command again.")
        kind, metric, array, ids = row
        return Instance(KINDS[kind].restore(from_blob(array), metric), name, ids and json.loads(ids))

    def set_optimum(self, instance: int, optimum: float) -> None:
        self._database.execute("UPDATE instances SET optimum = ? WHERE id = ?", [optimum, instance])

    def add_to_group(self, instance: int, group: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO kinship VALUES (?, ?)", [instance, group])

    def remove_set(self, set_name: str) -> None:
        """Also removes its labels, its imported runs, and the instances that no other set holds."""
        with self.transaction():
            for table in ("members", "annotations", "runs"):
                self._database.execute(f"DELETE FROM {table} WHERE set_name = ?", [set_name])
            self._database.execute("DELETE FROM instances WHERE id NOT IN (SELECT instance FROM members)")

    def remove_runs(self, runs: Iterable[StoredRun]) -> None:
        with self.transaction():
            self._database.executemany("DELETE FROM runs WHERE id = ?", ([run.id] for run in runs))

    def annotate(self, set_name: str, instance: int, topic: str, value: str) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO annotations VALUES (?, ?, ?, ?)", [set_name, instance, topic, value]
        )

    def annotations(self, topic: str, *sets: str) -> dict[int, dict[str, str]]:
        """For each instance, the value that each set gives it."""
        found: dict[int, dict[str, str]] = defaultdict(dict)
        query = f"SELECT instance, set_name, value FROM annotations WHERE topic = :topic AND {_IN_SETS}"
        for instance, owner, value in self._database.execute(query, {"sets": json.dumps(sets), "topic": topic}):
            found[instance][owner] = value
        return dict(found)

    def set_features(self, set_name: str, instance: int, features: Features) -> None:
        self.annotate(set_name, instance, "features", json.dumps(features))

    def features(self, *sets: str) -> dict[int, Features]:
        """The imported features of each instance that has some. Of several sets, the alphabetically first counts."""
        stored = self.annotations("features", *sets)
        return {instance: Features(*json.loads(by_set[min(by_set)])) for instance, by_set in stored.items()}

    def add_run(
        self,
        run: StoredRun,
        trace: Iterable[tuple[float, float, float | None]] = (),
        solution: np.ndarray | None = None,
    ) -> StoredRun:
        """Returns the run with its id. It replaces any run that has the same id, or the same solver, seed and limit."""
        columns, slots = ", ".join(StoredRun._fields), ", ".join("?" * len(run))
        rows = np.array(list(trace), dtype=np.float64)
        with self.transaction():
            key = self._database.execute(f"INSERT OR REPLACE INTO runs ({columns}) VALUES ({slots})", run).lastrowid
            if rows.size or solution is not None:
                blobs = to_blob(rows), None if solution is None else to_blob(solution)
                self._database.execute("INSERT INTO details VALUES (?, ?, ?)", [key, *blobs])
        return run._replace(id=key)

    def runs(self, *sets: str) -> dict[int, list[StoredRun]]:
        """Each instance's runs, oldest first. Those imported into other sets are left out."""
        origins, statuses = {origin.value: origin for origin in Origin}, {status.value: status for status in Status}
        query = f"SELECT {', '.join(StoredRun._fields)} FROM runs WHERE {_RUNS_OF_SETS} ORDER BY id"
        found, rows = defaultdict(list), self._database.execute(query, {"sets": json.dumps(sets)})
        for instance, origin, solver, status, *rest, machine, key in rows:
            named = origins[origin], intern(solver), statuses[status]  # A million runs then share a few strings.
            found[instance].append(StoredRun._make((instance, *named, *rest, intern(machine), key)))
        return found

    def outcomes(self, *sets: str) -> list[tuple[str, bool, str, str, int]]:
        """Rows of a solver, whether imported, a status, a message, and the count. Reference runs are left out."""
        query = (
            "SELECT solver, set_name NOTNULL, status, message, count(*) FROM runs "
            f"WHERE {_RUNS_OF_SETS} AND origin != 'reference' GROUP BY 1, 2, 3, 4"
        )
        return self._database.execute(query, {"sets": json.dumps(sets)}).fetchall()

    def best_costs(self) -> dict[int, dict[float | None, float | None]]:
        """For each instance, the least cost that goes with each bound, among the runs that were made here."""
        found: dict[int, dict[float | None, float | None]] = defaultdict(dict)
        query = "SELECT instance, bound, min(cost) FROM runs WHERE set_name IS NULL GROUP BY 1, 2"
        for instance, bound, cost in self._database.execute(query):
            found[instance][bound] = cost
        return found

    def trace(self, run: StoredRun) -> list[Improvement]:
        rows = self.traces([run.id])[0].tolist()
        return [Improvement(seconds, cost, None if np.isnan(effort) else int(effort)) for seconds, cost, effort in rows]

    def traces(self, runs: Sequence[int | None]) -> tuple[np.ndarray, np.ndarray]:
        """The improvements of these runs as rows of seconds, cost and effort, and each run's first and end row."""
        content, ends = bytearray(), [0]
        query = "SELECT trace FROM json_each(?) LEFT JOIN details ON run = value ORDER BY json_each.rowid"
        for (blob,) in self._database.execute(query, [json.dumps(runs)]):
            content += blob[data_offset(blob) :] if blob else b""
            ends.append(len(content) // 24)
        return np.frombuffer(content).reshape(-1, 3), np.column_stack([ends[:-1], ends[1:]])

    def best_solution(self, record: InstanceRecord) -> np.ndarray | None:
        query = "SELECT solution FROM runs JOIN details ON run = id WHERE instance = ? AND cost NOTNULL ORDER BY cost"
        return next((from_blob(row[0]) for row in self._database.execute(query, [record.id]) if row[0]), None)

    def solution(self, run: StoredRun) -> np.ndarray | None:
        row = self._database.execute("SELECT solution FROM details WHERE run = ?", [run.id]).fetchone()
        return from_blob(row[0]) if row and row[0] else None


def _how_to_begin() -> str:
    return f"Make some with {command('generate')}, or bring your own with {command('import')}."
