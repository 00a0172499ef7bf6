"""Brings a user's instances and results into a workspace, all or nothing."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from tspsel.errors import TspselError
from tspsel.formats import read_instance
from tspsel.formats.files import FormatError, about
from tspsel.formats.reading import INSTANCE_SUFFIXES
from tspsel.formats.results import Fact, RunRow, read_labels, read_optima, read_runs
from tspsel.running import Status
from tspsel.solvers import Solver
from tspsel.study.names import Names
from tspsel.study.progress import progress
from tspsel.workspace import Origin, StoredRun, Workspace

log = logging.getLogger(__name__)
Row = TypeVar("Row", Fact, RunRow)


@dataclass(frozen=True)
class Delivery:
    set_name: str
    paths: Sequence[Path] = ()
    runs: Path | None = None
    labels: Path | None = None
    optima: Path | None = None
    columns: list[str] = field(default_factory=list)
    cutoff: float | None = None
    skip_bad: bool = False


@dataclass
class Receipt:
    """How many of each thing were new."""

    added: int = 0
    duplicates: int = 0
    runs: int = 0
    labels: int = 0
    optima: int = 0


def import_delivery(workspace: Workspace, delivery: Delivery) -> Receipt:
    with workspace.transaction():
        return _Import(workspace, delivery).carry_out()


class _Import:
    def __init__(self, workspace: Workspace, delivery: Delivery) -> None:
        self.workspace, self.delivery = workspace, delivery
        self.receipt = Receipt()
        self.new_names, self.stored_names = Names(), Names()

    def carry_out(self) -> Receipt:
        delivery = self.delivery
        if not delivery.paths:
            self.workspace.entries(delivery.set_name)
        for name, instance in self.workspace.names(delivery.set_name).items():
            self.stored_names.add(instance, name)
        self._add_instances()
        if delivery.optima:
            with about(delivery.optima):
                self._add_optima(read_optima(delivery.optima))
        if delivery.labels:
            with about(delivery.labels):
                self._annotate(read_labels(delivery.labels))
        if delivery.runs:
            with about(delivery.runs):
                runs, folds = read_runs(delivery.runs, delivery.columns, Solver.installed())
                self._add_runs(runs)
                self._annotate(folds)
        return self.receipt

    def _add_instances(self) -> None:
        faults = []
        for name, path in progress("importing", _named_files(self.delivery.paths), unit=" files"):
            try:
                instance = read_instance(path)
            except TspselError as error:
                faults.append(str(error))
                continue
            for note in instance.notes:
                log.warning("%s: %s", path, note)
            key, new = self.workspace.add(self.delivery.set_name, replace(instance, name=name))
            self.new_names.add(key, name, os.path.abspath(path))
            self.receipt.added += new
            self.receipt.duplicates += not new
        if faults and not self.delivery.skip_bad:
            raise TspselError("\n".join([*faults, "Nothing was imported. --skip-bad imports the other files."]))
        for fault in faults:
            log.warning("skipped %s", fault)

    def _matched(self, rows: list[Row], *, lenient: bool = False) -> Iterator[tuple[int, Row]]:
        strangers = []
        for row in rows:
            try:
                instance = self.new_names.find(row.instance) or self.stored_names.find(row.instance)
            except TspselError as error:
                raise FormatError(str(error), row.line) from None
            if instance is None:
                strangers.append(row)
            else:
                yield instance, row
        if not strangers:
            return
        fault = f"{strangers[0].instance!r} is not an instance of the set {self.delivery.set_name!r}"
        if len(strangers) == len(rows) and lenient:
            raise FormatError(f"{fault}, nor is any other in this table. Correct the names.", strangers[0].line)
        if not (lenient or self.delivery.skip_bad):
            raise FormatError(f"{fault}. Correct the name, or pass over such rows with --skip-bad.", strangers[0].line)
        log.warning(
            "passed over %d rows; on line %d, %s.",
            len({row.line for row in strangers}),
            strangers[0].line,
            fault,
        )

    def _agreed(self, facts: list[Fact], *, lenient: bool = False) -> dict[tuple[int, str], Fact]:
        agreed: dict[tuple[int, str], Fact] = {}
        for instance, fact in self._matched(facts, lenient=lenient):
            first = agreed.setdefault((instance, fact.topic), fact)
            if first.value != fact.value:
                raise FormatError(
                    f"{fact.instance} is given {fact.value!r}, which conflicts with {first.value!r} for the same "
                    f"instance ({first.instance}) on line {first.line}. Keep one.",
                    fact.line,
                )
        return agreed

    def _add_optima(self, facts: list[Fact]) -> None:
        # A published list of optima usually covers more than the files at hand.
        before = {entry.id: entry.optimum for entry in self.workspace.entries(self.delivery.set_name)}
        for (instance, _), fact in self._agreed(facts, lenient=True).items():
            if before[instance] not in (None, float(fact.value)):
                log.warning("the optimum of %s changes from %s to %s.", fact.instance, before[instance], fact.value)
            self.receipt.optima += before[instance] != float(fact.value)
            self.workspace.set_optimum(instance, float(fact.value))

    def _annotate(self, facts: list[Fact]) -> None:
        set_name = self.delivery.set_name
        stored = {topic: self.workspace.annotations(set_name, topic) for topic in {fact.topic for fact in facts}}
        for (instance, topic), fact in self._agreed(facts).items():
            before = stored[topic].get(instance, {}).get(set_name)
            if before is None:
                self.workspace.annotate(set_name, instance, topic, fact.value)
                self.receipt.labels += topic != "fold"
            elif before != fact.value:
                raise FormatError(
                    f"{fact.instance} is given {fact.value!r}, which conflicts with {before!r} already in the set "
                    f"{set_name!r}. Import into another --set, or remove this one first.",
                    fact.line,
                )

    def _add_runs(self, rows: list[RunRow]) -> None:
        """A run that the set already holds is not added again, so a table may be imported twice."""
        stored = defaultdict(list)
        for runs in self.workspace.runs(self.delivery.set_name).values():
            for run in runs:
                if run.origin is Origin.IMPORTED:
                    stored[_identity(run)].append(run.id)
        seen: Counter[tuple] = Counter()
        for instance, row in self._matched(rows):
            run = self._as_run(instance, row)
            twins, place = stored[_identity(run)], seen[_identity(run)]
            seen[_identity(run)] += 1
            self.receipt.runs += place >= len(twins)
            self.workspace.add_run(run._replace(id=twins[place] if place < len(twins) else None))

    def _as_run(self, instance: int, row: RunRow) -> StoredRun:
        status, limit, cutoff = Status(row.status), row.limit, self.delivery.cutoff
        if cutoff and (status is Status.TIMEOUT or (status.measured and row.seconds >= cutoff)):
            status, limit = Status.TIMEOUT, cutoff
        if status is Status.TIMEOUT and not (limit := limit or row.seconds):
            raise FormatError("a timeout needs its seconds, a limit, or --cutoff.", row.line)
        return StoredRun(
            instance, Origin.IMPORTED, row.solver, status, row.seconds, row.seconds, row.cost,
            set_name=self.delivery.set_name, seed=row.seed, time_limit=limit,
        )  # fmt: skip


def _identity(run: StoredRun) -> tuple:
    return run.instance, run.solver, run.seed, run.seconds, run.cost


def _named_files(paths: Sequence[Path]) -> list[tuple[str, Path]]:
    """Each file with its path from the deepest folder that holds them all."""
    files = []
    for path in paths:
        found = (
            sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() in INSTANCE_SUFFIXES)
            if path.is_dir()
            else [path]
        )
        if not found:
            raise TspselError(
                f"{path} holds no instance files ({', '.join(INSTANCE_SUFFIXES)}). Name the files themselves."
            )
        files += found
    root = files and os.path.commonpath([os.path.abspath(path if path.is_dir() else path.parent) for path in paths])
    return [(os.path.relpath(file, root), file) for file in files] if root else []
