"""Brings a user's instances and results into a workspace, all or nothing."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from tspsel.errors import TspselError
from tspsel.formats import ReadOptions
from tspsel.formats.files import FormatError, about, on_line
from tspsel.formats.folders import Member, is_collection, members
from tspsel.formats.results import EXPORT_MARK, Fact, RunRow, parse_labels, parse_optima, parse_runs, read_results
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
    reading: ReadOptions = field(default_factory=ReadOptions)


@dataclass
class Receipt:
    """How many of each thing were new."""

    added: int = 0
    duplicates: int = 0
    runs: int = 0
    labels: int = 0
    optima: int = 0


def import_delivery(workspace: Workspace, delivery: Delivery) -> Receipt:
    with workspace.writing_much(), workspace.transaction():
        return _Import(workspace, _with_exported_tables(delivery)).carry_out()


def _with_exported_tables(delivery: Delivery) -> Delivery:
    """A folder that `export` wrote brings its own tables."""
    folders = [path for path in delivery.paths if (path / EXPORT_MARK).is_file()]
    if not folders:
        return delivery
    if len(delivery.paths) > 1:
        raise TspselError(f"{folders[0]} is an export, with tables of its own. Import it by itself.")

    def table(name: str) -> Path | None:
        return getattr(delivery, name) or next(folders[0].glob(f"{name}.csv"), None)

    return replace(
        delivery, paths=[folders[0] / "instances"], runs=table("runs"), labels=table("labels"), optima=table("optima")
    )


class _Import:
    def __init__(self, workspace: Workspace, delivery: Delivery) -> None:
        self.workspace, self.delivery = workspace, delivery
        self.receipt = Receipt()
        self.new_names, self.stored_names = Names(), Names()

    def carry_out(self) -> Receipt:
        delivery = self.delivery
        for name, instance in self.workspace.names(delivery.set_name).items():
            self.stored_names.add(instance, name)
        if delivery.paths:
            self._add_instances()
        self.entries = {entry.id: entry for entry in self.workspace.entries(delivery.set_name)}
        if delivery.optima:
            with about(delivery.optima):
                # A published list of optima usually covers more than the files at hand.
                self._add_facts(read_results(delivery.optima, parse_optima), lenient=True)
        if delivery.labels:
            with about(delivery.labels):
                self._add_facts(read_results(delivery.labels, parse_labels))
        if delivery.runs:
            with about(delivery.runs):
                runs, facts = read_results(
                    delivery.runs, lambda text: parse_runs(text, delivery.columns, Solver.installed())
                )
                self._add_runs(self._with_timeouts(runs))
                self._add_facts(facts)
        return self.receipt

    def _add_instances(self) -> None:
        faults, strangers = [], []
        for name, member in progress("importing", self._files(), unit=" files"):
            try:
                instances = member.instances(name, self.delivery.reading)
            except TspselError as error:
                faults.append(str(error))
                continue
            strangers += [name] * (not instances)
            for instance in instances:
                for note in instance.notes:
                    log.warning("%s: %s", member.path, note)
                key, new = self.workspace.add(self.delivery.set_name, instance)
                self.new_names.add(key, instance.name, os.path.abspath(member.path.with_name(Path(instance.name).name)))
                self.receipt.added += new
                self.receipt.duplicates += not new
        if faults and not self.delivery.skip_bad:
            raise TspselError("\n".join([*faults, "Nothing was imported. --skip-bad imports the other files."]))
        for fault in faults:
            log.warning("skipped %s", fault)
        if strangers:
            log.warning("passed over %d files that are no instances: %s", len(strangers), ", ".join(strangers[:5]))
        if not self.receipt.added + self.receipt.duplicates:
            raise TspselError(f"no instances were found in {self.delivery.paths[0]}. `tspsel inspect FILE` says why.")

    def _files(self) -> Iterator[tuple[str, Member]]:
        """Each file with its path from the deepest folder that holds them all."""
        delivery = self.delivery
        root = os.path.commonpath(
            [os.path.abspath(path if is_collection(path) else path.parent) for path in delivery.paths]
        )
        tables = {os.path.abspath(table) for table in (delivery.runs, delivery.labels, delivery.optima) if table}
        for member in (member for path in delivery.paths for member in members(path)):
            if member.may_be_instance and os.path.abspath(member.path) not in tables:
                yield (
                    "stdin" if member.name == "-" else os.path.relpath(member.path.with_name(member.name), root),
                    member,
                )

    def _matched(self, rows: list[Row], *, lenient: bool = False) -> Iterator[tuple[int, Row]]:
        strangers = []
        for row in rows:
            with on_line(row.line):
                instance = self.new_names.find(row.instance) or self.stored_names.find(row.instance)
            if instance is None:
                strangers.append(row)
            else:
                yield instance, row
        if not strangers:
            return
        line = strangers[0].line
        fault = f"{strangers[0].instance!r} is not an instance of the set {self.delivery.set_name!r}"
        if len(strangers) == len(rows) and lenient:
            raise FormatError(f"{fault}, nor is any other in this table. Correct the names.", line)
        if not (lenient or self.delivery.skip_bad):
            raise FormatError(f"{fault}. Correct the name, or pass over such rows with --skip-bad.", line)
        log.warning("passed over %d rows; on line %d, %s.", len({row.line for row in strangers}), line, fault)

    def _add_facts(self, facts: list[Fact], *, lenient: bool = False) -> None:
        set_name = self.delivery.set_name
        stored = {topic: self.workspace.annotations(topic, set_name) for topic in {fact.topic for fact in facts}}
        agreed: dict[tuple[int, str], Fact] = {}
        for instance, fact in self._matched(facts, lenient=lenient):
            first = agreed.setdefault((instance, fact.topic), fact)
            before = stored[fact.topic].get(instance, {}).get(set_name)
            conflict = f"{fact.instance} is given {fact.value!r}, which conflicts with"
            if first.value != fact.value:
                raise FormatError(
                    f"{conflict} {first.value!r} for {first.instance} on line {first.line}. Keep one.",
                    fact.line,
                )
            if before not in (None, fact.value):
                raise FormatError(
                    f"{conflict} {before!r} in the set {set_name!r}. Import into another --set, or remove this one.",
                    fact.line,
                )
            if first is fact and before is None:
                self._add_fact(instance, fact)

    def _add_fact(self, instance: int, fact: Fact) -> None:
        if fact.topic == "optimum":
            before = self.entries[instance].optimum
            if before not in (None, float(fact.value)):
                log.warning("the optimum of %s changes from %s to %s.", fact.instance, before, fact.value)
            self.receipt.optima += before != float(fact.value)
            self.workspace.set_optimum(instance, float(fact.value))
        elif fact.topic == "group":
            self.workspace.add_to_group(instance, f"{self.delivery.set_name}: {fact.value}")
        else:
            self.workspace.annotate(self.delivery.set_name, instance, fact.topic, fact.value)
            self.receipt.labels += fact.topic != "fold"

    def _with_timeouts(self, rows: list[RunRow]) -> list[RunRow]:
        """A run that gave up early must not score as a quick one, so its own seconds cannot be its limit."""
        longest = max((row.seconds for row in rows), default=0.0)
        if not self.delivery.cutoff and any(row.status == "unsolved" and not row.limit for row in rows):
            log.warning("unsolved runs count as timeouts at the table's longest time, %g s. --cutoff sets it.", longest)
        return [
            row._replace(status="timeout", limit=row.limit or longest) if row.status == "unsolved" else row
            for row in rows
        ]

    def _add_runs(self, rows: list[RunRow]) -> None:
        """Runs that the set holds are not added again, so a table may be imported twice, or once it has grown."""
        stored, offered = defaultdict(list), defaultdict(list)
        for runs in self.workspace.runs(self.delivery.set_name).values():
            for run in (run for run in runs if run.set_name):
                stored[run.instance, run.solver].append(run)
        for instance, row in self._matched(rows):
            offered[instance, row.solver].append((self._as_run(instance, row), row))
        for key, offers in offered.items():
            old, new = Counter(map(_identity, stored[key])), Counter(_identity(run) for run, _ in offers)
            # Without seeds, other repeats can only be told by the whole: their timeouts all look alike.
            are_other_repeats = not (old <= new or new <= old)
            if are_other_repeats:
                log.warning(
                    "the set already has other runs of %s; both count. To replace them, `remove` them first.", key[1]
                )
            unmatched = defaultdict(list)
            for run in stored[key]:
                if run.seed is not None or not are_other_repeats:
                    unmatched[_identity(run)].append(run.id)
            for run, row in offers:
                twins = unmatched[_identity(run)]
                self.receipt.runs += not twins
                self.workspace.add_run(run._replace(id=twins.pop() if twins else None), row.trace, row.solution)

    def _as_run(self, instance: int, row: RunRow) -> StoredRun:
        status, limit, cutoff = Status(row.status), row.limit, self.delivery.cutoff
        if cutoff and (status is Status.TIMEOUT or (status.measured and row.seconds >= cutoff)):
            status, limit = Status.TIMEOUT, cutoff
        if status is Status.TIMEOUT and not (limit := limit or row.seconds):
            raise FormatError("a timeout needs its seconds, a limit, or --cutoff.", row.line)
        given = {
            name: value for name, value in row._asdict().items() if name in StoredRun._fields and value is not None
        }
        own = {"instance": instance, "origin": Origin(row.origin), "status": status, "time_limit": limit}
        fields: dict[str, Any] = {"seconds_used": row.seconds, "set_name": self.delivery.set_name} | given | own
        return StoredRun(**fields)


def _identity(run: StoredRun) -> tuple:
    return run.instance, run.origin, run.solver, run.version, run.seed, run.seconds, run.cost
