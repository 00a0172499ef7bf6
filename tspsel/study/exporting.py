"""Writes a workspace out as standard files."""

import json
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from tspsel.errors import TspselError
from tspsel.formats.aslib import Case, write_scenario
from tspsel.formats.files import about, replacing, write_text
from tspsel.formats.results import EXPORT_MARK, RUN_COLUMNS, format_trace
from tspsel.formats.writing import write_instance, write_table
from tspsel.models import Model
from tspsel.models.rf import RandomForest
from tspsel.study.folds import given_folds, stratified_folds
from tspsel.study.inputs import model_inputs
from tspsel.study.names import file_name
from tspsel.study.performance import Performance, Question
from tspsel.study.progress import progress
from tspsel.study.references import LARGE
from tspsel.study.sources import performance
from tspsel.workspace import Entry, Workspace
from tspsel.workspace.inputs import Examples, InputStore

log = logging.getLogger(__name__)

PARTS = {
    "instances": ("instances", "optima.csv", "labels.csv"),
    "runs": ("runs.csv",),
    "features": ("features.csv",),
    "aslib": ("aslib",),
    "graphs": ("graphs.pt", "graphs.csv"),
}
"""What each part writes. The first is its main file."""


class _Unavailable(TspselError):
    """The workspace has nothing for this part."""


def export(
    workspace: Workspace,
    parts: Sequence[str],
    out: Path,
    question: Question,
    source: str | None,
    *,
    solutions: bool,
    jobs: int = 1,
) -> dict[str, Path]:
    """Writes the parts named, or all that the workspace has something for. Nothing is overwritten.

    The files get their names only when all are written, so a failed export leaves nothing in the way of the next.
    """
    for path in (out / name for part in parts or PARTS for name in PARTS[part]):
        if path.exists():
            raise TspselError(f"{path} already exists. Remove it, or choose another --out.")
    with about(out):
        out.mkdir(parents=True, exist_ok=True)
        staging = TemporaryDirectory(prefix=".partial-", dir=out)
    with staging as folder:
        exporter, written = _Exporter(workspace, Path(folder), question, source, solutions, jobs), {}
        for part in dict.fromkeys(parts or PARTS):
            try:
                getattr(exporter, f"write_{part}")()
                written[part] = out / PARTS[part][0]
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
    question: Question
    source: str | None
    solutions: bool
    jobs: int

    def __post_init__(self) -> None:
        self.entries = self.workspace.entries(*self.question.sets)
        self.names: dict[int, str] = {}
        taken = set()
        for entry in self.entries:
            name = file_name(entry.name, entry.kind)
            self.names[entry.id] = f"{entry.digest[:12]}/{name}" if name.casefold() in taken else name
            taken.add(name.casefold())

    def write_instances(self) -> None:
        folds, labels = self._annotation("fold"), [self._annotation(task) for task in ("select", "hardness")]
        for entry in progress("exporting", self.entries, unit=" instances"):
            write_instance(self.out / "instances" / self.names[entry.id], self.workspace.instance(entry))
        facts = [[self.names[entry.id], entry.optimum, entry.family, folds.get(entry.id)] for entry in self.entries]
        write_table(self.out / "optima.csv", ["instance", "optimum", "group", "fold"], facts)
        if rows := [[self.names[instance], label] for given in labels for instance, label in given.items()]:
            write_table(self.out / "labels.csv", ["instance", "label"], rows)
        write_text(self.out / EXPORT_MARK, json.dumps({"format": 1}) + "\n")

    def _annotation(self, topic: str) -> dict[int, str]:
        agreed = {}
        for instance, given in self.workspace.annotations(topic, *self.question.sets).items():
            if len(set(given.values())) > 1:
                raise TspselError(
                    f"the sets {' and '.join(given)} disagree about {self.names[instance]}. Export each with --set."
                )
            agreed[instance] = next(iter(given.values()))
        return agreed

    def write_runs(self) -> None:
        stored = self.workspace.runs(*self.question.sets)
        rows = []
        for run in (run for entry in self.entries for run in stored[entry.id]):
            solution = self.workspace.solution(run) if self.solutions else None
            cells = run._asdict() | {
                "instance": self.names[run.instance],
                "limit": run.time_limit,
                "trace": format_trace(self.workspace.trace(run)),
                "solution": None if solution is None else " ".join(map(str, solution.tolist())),
            }
            rows.append([cells[column] for column in RUN_COLUMNS])
        if not rows:
            raise _Unavailable("there are no runs yet. `tspsel label` makes some.")
        write_table(self.out / "runs.csv", RUN_COLUMNS, rows)

    @cached_property
    def features(self) -> dict[int, tuple[dict[str, float], float]]:
        """With the CPU seconds that they took."""
        model = cast(RandomForest, Model.load("rf"))
        taken, examples = self._inputs(model)
        if not taken:
            raise _Unavailable("only TSP instances have features.")
        found = zip(map(model.by_name, examples), examples.seconds.tolist(), strict=True)
        return {entry.id: pair for entry, pair in zip(taken, found, strict=True)}

    def _inputs(self, model: Model) -> tuple[list[Entry], Examples]:
        taken = [self.entries[row] for row in model_inputs(self.workspace, model, self.entries, self.jobs)]
        return taken, Examples(InputStore.of(self.workspace.folder, model), [entry.digest for entry in taken])

    def write_features(self) -> None:
        rows = [[self.names[instance], *features.values()] for instance, (features, _) in self.features.items()]
        write_table(self.out / "features.csv", ["instance", *next(iter(self.features.values()))[0]], rows)

    @cached_property
    def results(self) -> Performance:
        try:
            return performance(self.workspace, self.question, self.source)
        except TspselError as error:
            raise _Unavailable(str(error)) from None

    def write_aslib(self) -> None:
        table = self.results
        timed = [
            row
            for row, entry in enumerate(table.entries)
            if entry.is_tsp and (table.source != "measured" or entry.size <= LARGE)
        ]
        if table.unit != "seconds" or not timed:
            raise _Unavailable("a scenario needs instances with times for every solver. `tspsel label` measures them.")
        table = table.subset(timed)
        folds = given_folds(self.workspace, self.question.sets, table.entries)
        if folds is None:
            folds = stratified_folds(table.entries, table.winners.argmax(axis=1), 10, seed=0)
        cases = []
        for entry, row, fold in zip(table.entries, table.runs, folds.tolist(), strict=True):
            times = ([score.cost if score.solved else None for score in own] for own in row)
            cases.append(
                Case(
                    self.names[entry.id],
                    *self.features[entry.id],
                    fold + 1,
                    dict(zip(table.solvers, times, strict=True)),
                )
            )
        cutoff = max(
            max(score.limit, score.cost if score.solved else 0) for row in table.runs for own in row for score in own
        )
        write_scenario(self.out / "aslib", "-".join(self.question.sets) or "tspsel", cases, cutoff)

    def write_graphs(self) -> None:
        from tspsel.graphs.pyg import save_data_set, to_data

        targets, solvers = {}, []
        try:
            table, solvers = self.results, self.results.solvers
            targets = {
                entry.id: {"y": int(wins.argmax()), "costs": costs.tolist()}
                for entry, wins, costs in zip(table.entries, table.winners, table.costs, strict=True)
            }
        except _Unavailable:
            pass
        unlabelled = {"y": -1, "costs": [math.nan] * len(solvers)} if solvers else {}
        taken, examples = self._inputs(Model.load("mp-ge"))
        graphs = {entry.id: graph for entry, graph in zip(taken, examples, strict=True)}
        if not graphs:
            raise _Unavailable("only instances with coordinates have neighbour graphs.")
        labels = [targets.get(instance, unlabelled) for instance in graphs]
        with replacing(self.out / "graphs.pt") as file:
            save_data_set(file, (to_data(graph, **label) for graph, label in zip(graphs.values(), labels, strict=True)))
        rows = [[self.names[instance], *label.get("costs", [])] for instance, label in zip(graphs, labels, strict=True)]
        write_table(self.out / "graphs.csv", ["instance", *solvers], rows)
