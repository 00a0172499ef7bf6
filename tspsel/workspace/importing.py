"""Brings a user's instances and results into a workspace, all or nothing."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from tspsel.arguments import check_positive, check_printable
from tspsel.errors import TspselError
from tspsel.formats import Instance, ReadOptions
from tspsel.formats.files import FormatError, errors_in, on_line
from tspsel.formats.folders import Member, is_collection, members
from tspsel.formats.reading import read_source
from tspsel.formats.results import EXPORT_MARK, Annotation, RunRow, parse_labels, parse_optima, parse_runs, read_results
from tspsel.progress import progress
from tspsel.running import Status
from tspsel.solvers import Solver
from tspsel.wording import command, option
from tspsel.workspace.names import NameIndex
from tspsel.workspace.records import Origin, StoredRun
from tspsel.workspace.store import Workspace

log = logging.getLogger(__name__)
Row = TypeVar("Row", Annotation, RunRow)


@dataclass(frozen=True)
class ImportSpec:
    """The arguments of `Study.import_`. A table is a path or a data frame."""

    set_name: str
    paths: Sequence[Path] = ()
    instances: Sequence[Instance] = ()
    runs: Any = None
    labels: Any = None
    optima: Any = None
    columns: Sequence[str] = ()
    cutoff: float | None = None
    skip_bad: bool = False
    reading: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def of(
        cls,
        paths: Any,
        set_name: str | None,
        tables: Iterable[Any],
        columns: Sequence[str],
        cutoff: float | None,
        skip_bad: bool,
        read_options: dict[str, Any],
    ) -> Self:
        """From the arguments as users give them. Instances that are in memory are read at once."""
        reading, in_memory = ReadOptions.of(**read_options), isinstance(paths, Mapping)
        files, instances = ([], list(_read_named(paths, reading, skip_bad))) if in_memory else (_as_paths(paths), [])
        runs, labels, optima = tables = [Path(each) if isinstance(each, str | os.PathLike) else each for each in tables]
        if not (files or instances or (set_name and any(table is not None for table in tables))):
            raise TspselError(
                f"name the files or folders to import, or give {option('set')} with a table for that set."
            )
        if set_name is None:
            set_name = files[0].resolve().name if len(files) == 1 and files[0].is_dir() else "imported"
        return cls(set_name, files, instances, runs, labels, optima, columns, cutoff, skip_bad, reading)

    def __post_init__(self) -> None:
        check_printable(set=self.set_name)
        check_positive(cutoff=self.cutoff)
        if (self.columns or self.cutoff) and self.runs is None:
            raise TspselError(
                f"{option('columns')} and {option('cutoff')} describe a table of runs. Give it with {option('runs')}."
            )


@dataclass
class ImportResult:
    """What `import_` answers."""

    set: str
    added: int = 0
    """The number of instances that were new to the set. The last three fields also count only new things."""
    duplicates: int = 0
    """The number of instances that the set already held."""
    runs: int = 0
    labels: int = 0
    optima: int = 0


def import_into(workspace: Workspace, spec: ImportSpec) -> ImportResult:
    with workspace.bulk_writing(), workspace.transaction():
        return _Import(workspace, _with_exported_tables(spec)).run()


def _as_paths(paths: Any) -> list[Path]:
    is_one = isinstance(paths, str) or hasattr(paths, "columns") or not isinstance(paths, Iterable)
    paths = [] if paths is None else [paths] if is_one else list(paths)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise TspselError("give paths, or for instances in memory a dictionary from their names to them.")
    return list(map(Path, paths))


def _read_named(sources: Mapping[Any, Any], options: ReadOptions, skip_bad: bool) -> Iterator[Instance]:
    for key, source in sources.items():
        if not (name := str(key)).strip("./ "):
            raise TspselError(f"{name!r} cannot be the name of an instance.")
        try:
            with errors_in(name):
                yield replace(read_source(source, options), name=name)
        except TspselError as error:
            if not skip_bad:
                raise
            log.warning("skipped %s", error)


def _with_exported_tables(spec: ImportSpec) -> ImportSpec:
    """A folder that `export` wrote brings its own tables."""
    folders = [path for path in spec.paths if (path / EXPORT_MARK).is_file()]
    if not folders:
        return spec
    if len(spec.paths) > 1:
        raise TspselError(f"{folders[0]} is an export, with tables of its own. Import it by itself.")

    missing = (name for name in ("runs", "labels", "optima") if getattr(spec, name) is None)
    tables: dict[str, Any] = {name: next(folders[0].glob(f"{name}.csv"), None) for name in missing}
    return replace(spec, paths=[folders[0] / "instances"], **tables)


class _Import:
    def __init__(self, workspace: Workspace, spec: ImportSpec) -> None:
        self.workspace, self.spec = workspace, spec
        self.result = ImportResult(spec.set_name)
        self.new_names, self.stored_names = NameIndex(), NameIndex()

    def run(self) -> ImportResult:
        spec = self.spec
        for name, instance in self.workspace.names(spec.set_name).items():
            self.stored_names.add(instance, name)
        if spec.paths:
            self._add_files()
        for given in spec.instances:
            self._add_instance(given)
        self.records = {record.id: record for record in self.workspace.records(spec.set_name)}
        if spec.optima is not None:
            with errors_in(_title(spec.optima, "optima")):
                # A published list of optima usually covers more than the files at hand.
                self._add_facts(read_results(spec.optima, parse_optima, "optimum"), lenient=True)
        if spec.labels is not None:
            with errors_in(_title(spec.labels, "labels")):
                self._add_facts(read_results(spec.labels, parse_labels, "label"))
        if spec.runs is not None:
            with errors_in(_title(spec.runs, "runs")):
                runs, facts = read_results(
                    spec.runs, lambda text: parse_runs(text, list(spec.columns), Solver.installed())
                )
                self._add_runs(self._with_timeouts(runs))
                self._add_facts(facts)
        return self.result

    def _add_instance(self, instance: Instance, location: str = "") -> None:
        key, new = self.workspace.add(self.spec.set_name, instance)
        self.new_names.add(key, instance.name, location)
        self.result.added += new
        self.result.duplicates += not new

    def _add_files(self) -> None:
        faults, others = [], []
        for name, member in progress("importing", self._files(), unit=" files"):
            try:
                instances = member.instances(name, self.spec.reading)
            except TspselError as error:
                faults.append(str(error))
                continue
            if not instances:
                others.append(name)
            for instance in instances:
                for note in instance.notes:
                    log.warning("%s: %s", member.path, note)
                self._add_instance(instance, os.path.abspath(member.path.with_name(Path(instance.name).name)))
        if faults and not self.spec.skip_bad:
            advice = f"Nothing was imported. {option('skip_bad', True)} imports the other files."
            raise TspselError("\n".join([*faults, advice]))
        for fault in faults:
            log.warning("skipped %s", fault)
        if others:
            log.warning("passed over %d files that are no instances: %s", len(others), ", ".join(others[:5]))
        if not self.result.added + self.result.duplicates:
            raise TspselError(f"no instances were found in {self.spec.paths[0]}. {command('inspect')} says why.")

    def _files(self) -> Iterator[tuple[str, Member]]:
        """Each file with its path from the deepest folder that holds them all."""
        spec = self.spec
        root = os.path.commonpath(
            [os.path.abspath(path if is_collection(path) else path.parent) for path in spec.paths]
        )
        tables = {os.path.abspath(table) for table in (spec.runs, spec.labels, spec.optima) if isinstance(table, Path)}
        for member in (member for path in spec.paths for member in members(path)):
            if member.may_be_instance and os.path.abspath(member.path) not in tables:
                yield (
                    "stdin" if member.name == "-" else os.path.relpath(member.path.with_name(member.name), root),
                    member,
                )

    def _matched(self, rows: list[Row], *, lenient: bool = False) -> Iterator[tuple[int, Row]]:
        unmatched_rows = []
        for row in rows:
            with on_line(row.line):
                instance = self.new_names.find(row.instance) or self.stored_names.find(row.instance)
            if instance is None:
                unmatched_rows.append(row)
            else:
                yield instance, row
        if not unmatched_rows:
            return
        line = unmatched_rows[0].line
        fault = f"{unmatched_rows[0].instance!r} is not an instance of the set {self.spec.set_name!r}"
        if len(unmatched_rows) == len(rows) and lenient:
            raise FormatError(f"{fault}, nor is any other in this table. Correct the names.", line)
        if not (lenient or self.spec.skip_bad):
            raise FormatError(
                f"{fault}. Correct the name, or pass over such rows with {option('skip_bad', True)}.", line
            )
        log.warning("passed over %d rows; on line %d, %s.", len({row.line for row in unmatched_rows}), line, fault)

    def _add_facts(self, facts: list[Annotation], *, lenient: bool = False) -> None:
        set_name = self.spec.set_name
        stored = {topic: self.workspace.annotations(topic, set_name) for topic in {fact.topic for fact in facts}}
        agreed: dict[tuple[int, str], Annotation] = {}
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
                    f"{conflict} {before!r} in the set {set_name!r}. "
                    f"Import into another {option('set')}, or remove this one.",
                    fact.line,
                )
            if first is fact and before is None:
                self._add_fact(instance, fact)

    def _add_fact(self, instance: int, fact: Annotation) -> None:
        if fact.topic == "optimum":
            before = self.records[instance].optimum
            if before not in (None, float(fact.value)):
                log.warning("the optimum of %s changes from %s to %s.", fact.instance, before, fact.value)
            self.result.optima += before != float(fact.value)
            self.workspace.set_optimum(instance, float(fact.value))
        elif fact.topic == "group":
            self.workspace.add_to_group(instance, f"{self.spec.set_name}: {fact.value}")
        else:
            self.workspace.annotate(self.spec.set_name, instance, fact.topic, fact.value)
            self.result.labels += fact.topic != "fold"

    def _with_timeouts(self, rows: list[RunRow]) -> list[RunRow]:
        """A run that gave up early must not score as a quick one, so its own seconds cannot be its limit."""
        longest = max((row.seconds for row in rows), default=0.0)
        if not self.spec.cutoff and any(row.status == "unsolved" and not row.limit for row in rows):
            log.warning(
                f"unsolved runs count as timeouts at the table's longest time, {longest:g} s. "
                f"{option('cutoff')} sets it."
            )
        return [
            row._replace(status="timeout", limit=row.limit or longest) if row.status == "unsolved" else row
            for row in rows
        ]

    def _add_runs(self, rows: list[RunRow]) -> None:
        """Runs that the set holds are not added again, so a table may be imported twice, or once it has grown."""
        stored, offered = defaultdict(list), defaultdict(list)
        for runs in self.workspace.runs(self.spec.set_name).values():
            for run in (run for run in runs if run.set_name):
                stored[run.instance, run.solver].append(run)
        for instance, row in self._matched(rows):
            offered[instance, row.solver].append((self._as_run(instance, row), row))
        for key, offers in offered.items():
            old, new = Counter(map(_identity, stored[key])), Counter(_identity(run) for run, _ in offers)
            # Without seeds all timeouts look alike, so only the runs as a whole show whether they are new repeats.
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
                same = unmatched[_identity(run)]
                self.result.runs += not same
                self.workspace.add_run(run._replace(id=same.pop() if same else None), row.trace, row.solution)

    def _as_run(self, instance: int, row: RunRow) -> StoredRun:
        status, limit, cutoff = Status(row.status), row.limit, self.spec.cutoff
        if cutoff and (status is Status.TIMEOUT or (status.measured and row.seconds >= cutoff)):
            status, limit = Status.TIMEOUT, cutoff
        if status is Status.TIMEOUT and not (limit := limit or row.seconds):
            raise FormatError(f"a timeout needs its seconds, a limit, or {option('cutoff')}.", row.line)
        given = {
            name: value for name, value in row._asdict().items() if name in StoredRun._fields and value is not None
        }
        own = {"instance": instance, "origin": Origin(row.origin), "status": status, "time_limit": limit}
        fields: dict[str, Any] = {"seconds_used": row.seconds, "set_name": self.spec.set_name} | given | own
        return StoredRun(**fields)


def _title(table: object, name: str) -> Path | str:
    return table if isinstance(table, Path) else f"the data frame of {name}"


def _identity(run: StoredRun) -> tuple:
    return run.instance, run.origin, run.solver, run.version, run.seed, run.seconds, run.cost
