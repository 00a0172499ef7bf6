"""Writes a workspace out as standard files."""

import json
import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from tspsel.errors import TspselError, unknown
from tspsel.formats.feature_tables import Features
from tspsel.formats.files import atomic_write, errors_in, write_text
from tspsel.formats.names import file_name
from tspsel.formats.results import EXPORT_MARK, format_trace
from tspsel.formats.writing import write_instance, write_table
from tspsel.models import Model
from tspsel.progress import progress
from tspsel.scenario import Scenario
from tspsel.scenario.aslib import write_aslib
from tspsel.scenario.folds import DEFAULT_FOLDS, imported_folds, stratified_folds
from tspsel.wording import command, option
from tspsel.workspace.encoding import build_inputs
from tspsel.workspace.frames import imported_features, timed_features
from tspsel.workspace.records import Origin
from tspsel.workspace.results import Query
from tspsel.workspace.run_rows import run_rows
from tspsel.workspace.scenarios import load_scenario
from tspsel.workspace.store import Workspace

log = logging.getLogger(__name__)

PARTS = {
    "instances": ("instances", "optima.csv", "labels.csv"),
    "runs": ("runs.csv", "reference-runs.csv"),
    "performance": ("performance.csv",),
    "features": ("features.csv", "imported-features.csv"),
    "aslib": ("aslib",),
    "graphs": ("graphs.pt", "graphs.csv"),
}
"""The files that each part writes. The first that it wrote is its main file."""
_RUN_COLUMNS = [
    *("instance", "set", "size", "solver", "seed", "solved", "seconds", "par10", "status", "limit", "cost", "excess"),
    *("origin", "version", "machine", "message", "seconds_to_best", "seconds_used", "effort", "effort_used"),
    *("bound", "target", "trace", "solution"),
]


class _Unavailable(TspselError):
    """The workspace has nothing for this part."""


def export(
    workspace: Workspace, parts: Sequence[str], out: Path, query: Query, *, solutions: bool, jobs: int
) -> dict[str, Path]:
    """Writes the named parts, or else all that the workspace has something for. Nothing is overwritten.

    The files get their names only when all are written, so a failed export leaves nothing in the way of the next.
    """
    for part in parts or PARTS:
        if part not in PARTS:
            raise unknown("part", part, PARTS)
        if taken := next((out / name for name in PARTS[part] if (out / name).exists()), None):
            raise TspselError(f"{taken} already exists. Remove it, or choose another {option('out')}.")
    with errors_in(out):
        out.mkdir(parents=True, exist_ok=True)
        staging = TemporaryDirectory(prefix=".partial-", dir=out)
    with staging as folder:
        exporter, written = _Exporter(workspace, Path(folder), query, solutions, jobs), {}
        for part in parts or PARTS:
            try:
                getattr(exporter, f"write_{part}")()
                written[part] = next(out / name for name in PARTS[part] if Path(folder, name).exists())
            except _Unavailable as reason:
                if parts:
                    raise
                log.warning("%s is left out: %s", part, reason)
        for path in list(Path(folder).iterdir()):
            path.replace(out / path.name)
    return written


@dataclass
class _Exporter:
    workspace: Workspace
    out: Path
    query: Query
    solutions: bool
    jobs: int

    def __post_init__(self) -> None:
        self.records = self.workspace.records(*self.query.sets)
        self.names: dict[str, str] = {}
        """Each instance's file name, by its digest."""
        taken = set()
        for record in self.records:
            name = file_name(record.name, record.kind) if record.has_content else record.name
            self.names[record.digest] = f"{record.digest[:12]}/{name}" if name.casefold() in taken else name
            taken.add(name.casefold())

    def write_instances(self) -> None:
        folds, labels = self._annotation("fold"), [self._annotation(task) for task in ("select", "hardness")]
        facts = []
        for record in progress("exporting", self.records, unit=" instances"):
            name = self.names[record.digest]
            if record.has_content:
                write_instance(self.out / "instances" / name, self.workspace.instance(record.digest))
            facts.append([name, record.optimum, record.group, folds.get(name)])
        write_table(self.out / "optima.csv", ["instance", "optimum", "group", "fold"], facts)
        if rows := [pair for given in labels for pair in given.items()]:
            write_table(self.out / "labels.csv", ["instance", "label"], rows)
        write_text(self.out / EXPORT_MARK, json.dumps({"format": 1}) + "\n")

    def _annotation(self, topic: str) -> dict[str, str]:
        stored, agreed = self.workspace.annotations(topic, *self.query.sets), {}
        for name, given in ((self.names[each.digest], stored[each.id]) for each in self.records if each.id in stored):
            if len(set(given.values())) > 1:
                raise TspselError(
                    f"the sets {' and '.join(given)} disagree about {name}. Export each with {option('set')}."
                )
            agreed[name] = next(iter(given.values()))
        return agreed

    def write_runs(self) -> None:
        """Runs that only looked for a reference get a table of their own, since they are nobody's result."""
        tables: dict[str, list[list[object]]] = defaultdict(list)
        for record, run, cells in run_rows(self.workspace, self.query.sets):
            solution = self.workspace.solution(run) if self.solutions else None
            cells |= {
                "instance": self.names[record.digest],
                "limit": run.time_limit,
                "trace": format_trace(self.workspace.trace(run)),
                "solution": None if solution is None else " ".join(map(str, solution.tolist())),
            }
            tables[PARTS["runs"][run.origin is Origin.REFERENCE]].append([cells[column] for column in _RUN_COLUMNS])
        if not tables:
            raise _Unavailable(f"there are no runs yet. {command('label')} makes some.")
        for name in {"runs.csv", *tables}:
            write_table(self.out / name, _RUN_COLUMNS, tables[name])

    def write_performance(self) -> None:
        scenario, sizes = self.scenario, {record.digest: record.known_size for record in self.records}
        if not (scenario.runs.unit and (scenario := scenario.subset(~scenario.by_excess))):
            raise _Unavailable(f"no instance has runs of every solver. {command('label')} makes them.")
        rows = zip(scenario.digests, scenario.sets, scenario.costs.tolist(), strict=True)
        table = ([self.names[digest], sets[0], sizes[digest], *costs] for digest, sets, costs in rows)
        write_table(self.out / "performance.csv", ["instance", "set", "size", *scenario.solvers], table)

    @cached_property
    def features(self) -> tuple[pd.DataFrame, pd.Series]:
        return timed_features(self.workspace, self.records, self.jobs)

    def write_features(self) -> None:
        tables = self.features[0], imported_features(self.workspace, self.records, self.query.sets)
        if all(table.empty for table in tables):
            raise _Unavailable("only TSP instances have features, unless you import some.")
        for name, table in zip(PARTS["features"], tables, strict=True):
            if not table.empty:
                write_table(self.out / name, ["instance", *table.columns], table.rename(index=self.names).itertuples())

    @cached_property
    def scenario(self) -> Scenario:
        try:
            return load_scenario(self.workspace, self.query, traces=False)
        except TspselError as error:
            raise _Unavailable(str(error)) from None

    def write_aslib(self) -> None:
        scenario = self.scenario
        if not (scenario.runs.are_timed and (scenario := scenario.subset(~scenario.by_excess))):
            raise _Unavailable(
                f"a scenario needs instances with times for every solver. {command('label')} measures them."
            )
        if not scenario.has_features.any():
            table, seconds = self.features
            computed = {digest: Features(dict(row), seconds[digest]) for digest, row in table.iterrows()}  # type: ignore
            scenario = replace(scenario, features=np.fromiter(map(computed.get, scenario.digests), object))
        if scenario.has_features.any():
            scenario = scenario.subset(scenario.has_features)
        if (folds := imported_folds(scenario)) is None:
            folds = stratified_folds(scenario, scenario.winners.argmax(axis=1), DEFAULT_FOLDS, seed=0)
        named = replace(scenario, names=np.array([self.names[digest] for digest in scenario.digests], object))
        write_aslib(self.out / "aslib", "-".join(self.query.sets) or "tspsel", named, folds)

    def write_graphs(self) -> None:
        from tspsel.graphs.pyg import save_data_set, to_data

        try:
            scenario, solvers = self.scenario, self.scenario.solvers
            costs = scenario.costs if scenario.labels is None else 1 - scenario.winners
            results = zip(scenario.digests, scenario.winners.argmax(axis=1).tolist(), costs.tolist(), strict=True)
            targets = {digest: {"y": winner, "costs": own} for digest, winner, own in results}
        except _Unavailable:
            targets, solvers = {}, []
        unlabelled = {"y": -1, "costs": [math.nan] * len(solvers)} if solvers else {}
        _, graphs = build_inputs(
            self.workspace,
            Model.load("mp-ge"),
            [record.digest for record in self.records if record.has_content],
            self.jobs,
        )
        if not graphs:
            raise _Unavailable("only instances with coordinates have neighbour graphs.")
        labels = {digest: targets.get(digest, unlabelled) for digest in graphs.digests}
        with atomic_write(self.out / "graphs.pt") as file:
            save_data_set(file, (to_data(graph, **label) for graph, label in zip(graphs, labels.values(), strict=True)))
        rows = [[self.names[digest], *label.get("costs", [])] for digest, label in labels.items()]
        write_table(self.out / "graphs.csv", ["instance", *solvers], rows)
