"""Brings a user's instances and results into a workspace, all or nothing."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.formats.feature_tables import FeatureRow, Features, fingerprint, parse_features
from tspsel.formats.files import FormatError, errors_in, on_line
from tspsel.formats.folders import Member, is_collection, members
from tspsel.formats.names import NameIndex
from tspsel.formats.results import (
    RESULT_TITLES,
    Annotation,
    RunRow,
    parse_labels,
    parse_optima,
    parse_runs,
    read_results,
)
from tspsel.progress import progress
from tspsel.solvers import Solver
from tspsel.wording import command, option
from tspsel.workspace.import_spec import ImportSpec
from tspsel.workspace.imported_runs import add_runs, with_timeouts
from tspsel.workspace.records import InstanceRecord
from tspsel.workspace.store import Workspace

log = logging.getLogger(__name__)
Row = TypeVar("Row", Annotation, RunRow, FeatureRow)


@dataclass
class ImportResult:
    """What `import_` answers."""

    set: str
    added: int = 0
    """The number of instances that were new to the set. The last four fields also count only new things."""
    duplicates: int = 0
    """The number of instances that the set already held."""
    runs: int = 0
    labels: int = 0
    optima: int = 0
    features: int = 0
    """The number of instances that got new features."""


def import_into(workspace: Workspace, spec: ImportSpec) -> ImportResult:
    with workspace.bulk_writing(), workspace.transaction():
        return _Import(workspace, spec).run()


class _Import:
    def __init__(self, workspace: Workspace, spec: ImportSpec) -> None:
        self.workspace, self.spec = workspace, spec
        self.result = ImportResult(spec.set_name)
        self.new_names, self.stored_names = NameIndex(), NameIndex()
        self.name_only: dict[str, int] = {}
        """The instances without a file that this import has added."""
        self.adds_names = False

    def run(self) -> ImportResult:
        spec, names = self.spec, self.workspace.names(self.spec.set_name)
        before = self.workspace.records(spec.set_name) if names else []
        if spec.paths:
            self._add_files()
        for given in spec.instances:
            self._add_instance(given)
        if (spec.paths or spec.instances) and (name_only := [record for record in before if not record.has_content]):
            self._replace_names(name_only)
        for name, instance in self.workspace.names(spec.set_name).items():
            if name in names:
                self.stored_names.add(instance, name)
        # Among instance files, an unknown name is more likely a mistake, unless a whole scenario lists it.
        has_files = spec.paths or spec.instances or any(record.has_content for record in before)
        self.adds_names = bool(spec.aslib or spec.is_export or not has_files)
        if spec.aslib:
            self._add_aslib(spec.aslib)
        self._add_tables()
        if self.name_only:
            self._warn_of_name_only(bool(has_files))
        self.result.added += len(self.name_only)
        return self.result

    def _add_aslib(self, folder: Path) -> None:
        from tspsel.scenario.aslib_reading import read_aslib

        scenario = read_aslib(folder, self.spec.steps)
        with errors_in(folder):
            self._add_runs(scenario.runs)
            self._add_features(scenario.features, replacing=True)
            self._add_facts(scenario.folds)

    def _add_tables(self) -> None:
        tables, columns = self.spec.tables, list(self.spec.columns)
        for name in filter(tables.__contains__, ("references", "runs")):
            with errors_in(_title(tables, name)):
                runs, facts = read_results(tables[name], lambda text: parse_runs(text, columns, Solver.installed()))
                self._add_runs(with_timeouts(runs, self.spec.cutoff))
                self._add_facts(facts)
        if "labels" in tables:
            with errors_in(_title(tables, "labels")):
                self._add_facts(read_results(tables["labels"], parse_labels, "label"))
        if "features" in tables:
            solvers = [row[0] for row in self.workspace.outcomes(self.spec.set_name)]
            results = [*RESULT_TITLES, *solvers, *(column.rpartition("=")[2] for column in columns)]
            # Features of instances that have no results are of no use, so a name that is new here is a mistake.
            self.adds_names &= self.spec.is_export or not self.workspace.names(self.spec.set_name)
            with errors_in(_title(tables, "features")):
                rows, facts = read_results(tables["features"], lambda text: parse_features(text, results))
                if rows and repr(tables["features"]) == repr(tables.get("runs")):
                    names = ", ".join(rows[0].features.values)
                    log.warning("check that none of these features is a result, such as a solver's time: %s.", names)
                self._add_features(rows)
                self._add_facts(facts)
        if "optima" in tables:
            self.adds_names = self.spec.is_export
            with errors_in(_title(tables, "optima")):
                # A published list of optima usually covers more than the files at hand.
                self._add_facts(read_results(tables["optima"], parse_optima, "optimum"), lenient=True)

    def _replace_names(self, name_only: list[InstanceRecord]) -> None:
        """An instance that was imported by its name alone keeps its name and its results when its file comes."""
        matches = defaultdict(list)
        for record in name_only:
            if (instance := self.new_names.find(record.name)) is not None:
                matches[instance].append(record)
        for instance, records in matches.items():
            self.workspace.replace_names(self.spec.set_name, records, instance)
        matched = sum(map(len, matches.values()))
        log.warning("of the set's %d instances without a file, %d now have one.", len(name_only), matched)
        if copies := matched - len(matches):
            log.warning(
                "%d of those are copies of others. Their runs count as repeats, and the rest is the first's.", copies
            )

    def _warn_of_name_only(self, has_files: bool) -> None:
        if has_files:
            log.warning("%d instances have no file, so only tabular can learn from them.", len(self.name_only))
            return
        stems = {Path(name).stem for name in self.name_only}
        for record, other in self.workspace.members():
            if record.has_content and Path(record.name).stem in stems:
                log.warning(
                    f"these instances were added without files, although the set {other} has a file {record.name}. "
                    f"If the table is for that set, remove this one, and import it with {option('set', other)}."
                )
                return

    def _instance_named(self, name: str) -> int | None:
        instance = self.name_only.get(name) or self.new_names.find(name) or self.stored_names.find(name)
        if instance is None and self.adds_names:
            if not name.strip():
                raise FormatError("the instance's name is missing. Complete or remove the row.")
            instance = self.name_only[name] = self.workspace.add_name(self.spec.set_name, name)
        return instance

    def _add_features(self, rows: list[FeatureRow], *, replacing: bool = False) -> None:
        """Further columns join those that an instance has, and a column that comes again replaces the old one."""
        set_name, changed = self.spec.set_name, 0
        stored = self.workspace.features(set_name)
        for instance, (_, name, new) in self._matched(rows):
            old = stored.get(instance, Features({}))
            changed += any(old.values.get(title, value) != value for title, value in new.values.items())
            merged = new
            if not replacing and old.values.keys() - new.values.keys():
                is_further = old.values.keys().isdisjoint(new.values)
                seconds = old.seconds + new.seconds if is_further else max(old.seconds, new.seconds)
                merged = Features(old.values | new.values, seconds, old.presolved or new.presolved)
            self.result.features += merged != old
            self.workspace.set_features(set_name, instance, merged)
            # The same table may be imported into two sets, which must not test each other.
            self.workspace.add_to_group(instance, fingerprint(name, merged.values.values()))
        if changed:
            log.warning("the features of %d instances have changed, and the new values replace the old.", changed)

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
        tables = {os.path.abspath(table) for table in spec.tables.values() if isinstance(table, Path)}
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
                instance = self._instance_named(row.instance)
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
        matched = list(self._matched(facts, lenient=lenient))
        optima = {record.id: record.optimum for record in self.workspace.records(set_name)} if matched else {}
        for instance, fact in matched:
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
                self._add_fact(instance, fact, optima[instance])

    def _add_fact(self, instance: int, fact: Annotation, optimum: float | None) -> None:
        if fact.topic == "optimum":
            if optimum not in (None, float(fact.value)):
                log.warning("the optimum of %s changes from %s to %s.", fact.instance, optimum, fact.value)
            self.result.optima += optimum != float(fact.value)
            self.workspace.set_optimum(instance, float(fact.value))
        elif fact.topic == "group":
            self.workspace.add_to_group(instance, f"{self.spec.set_name}: {fact.value}")
        else:
            self.workspace.annotate(self.spec.set_name, instance, fact.topic, fact.value)
            self.result.labels += fact.topic != "fold"

    def _add_runs(self, rows: list[RunRow]) -> None:
        self.result.runs += add_runs(self.workspace, self.spec, self._matched(rows))


def _title(tables: Mapping[str, object], name: str) -> Path | str:
    return table if isinstance(table := tables[name], Path) else f"the data frame of {name}"
