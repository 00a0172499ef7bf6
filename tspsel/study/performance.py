"""What each solver costs on each instance, derived from stored runs or labels."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from tspsel.errors import TspselError, unknown
from tspsel.running import Status
from tspsel.solvers import Solver
from tspsel.study.references import LARGE, Reference, horizon, reached, reference_of, stands_for
from tspsel.workspace import Entry, Origin, StoredRun, Workspace

log = logging.getLogger(__name__)
PENALTY = 10
SOURCES = ("measured", "imported", "labels")


class Score(NamedTuple):
    """One run, or the mean of several."""

    cost: float
    solved: float = math.nan
    excess: float = math.nan


@dataclass(frozen=True)
class Performance:
    """Only instances with a result for every solver. Nothing is filled in."""

    source: str
    unit: str
    solvers: list[str]
    entries: list[Entry]
    scores: np.ndarray
    """(instances, solvers, fields of Score)"""
    left_out: int
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def costs(self) -> np.ndarray:
        return self.scores[:, :, 0]

    @property
    def winners(self) -> np.ndarray:
        """Each instance's win, shared among ties. Where costs are equal, as when all time out, the better tour wins."""
        best = self.costs == self.costs.min(axis=1, keepdims=True)
        excess = np.where(best, np.nan_to_num(self.scores[:, :, 2], nan=np.inf), np.inf)
        best &= excess == excess.min(axis=1, keepdims=True)
        return best / best.sum(axis=1, keepdims=True)

    def subset(self, rows: Sequence[int]) -> "Performance":
        return replace(self, entries=[self.entries[row] for row in rows], scores=self.scores[list(rows)])


@dataclass(frozen=True)
class Question:
    set_name: str | None = None
    solvers: Sequence[str] = ()
    """None means all that have results."""
    effort: bool = False
    """Whether to measure by search effort rather than seconds."""
    limit: Callable[[Entry], float] | None = None
    """By default, the longest that an instance's runs all stand for."""
    seeds: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    """By default, each solver's most recently run."""


def performance(workspace: Workspace, question: Question, source: str | None = None) -> Performance:
    """From one source, since times from elsewhere do not compare with ours. By default, the one that covers most."""
    entries, runs = workspace.entries(question.set_name), workspace.runs(question.set_name)
    readers = {
        "measured": lambda: _measured(workspace, entries, runs, question),
        "imported": lambda: _imported(entries, runs, question),
        "labels": lambda: _labelled(workspace, entries, question),
    }
    tables: list[Performance] = []
    faults: list[TspselError] = []
    for name in [source] if source else SOURCES:
        try:
            tables.append(readers[name]())
        except _NoResults as fault:
            faults += fault.args
    if not tables:
        raise (
            faults[0]
            if faults
            else TspselError(
                "no solver results are stored yet. Run `tspsel label --solvers eax,lkh` first, "
                "or bring yours with `tspsel import --runs` or `--labels`."
            )
        )
    table = max(tables, key=lambda table: (len(table.solvers) > 1, len(table.entries)))
    if len(tables) > 1:
        log.warning("there are results from several sources, which never mix; using --source %s.", table.source)
    return table


class _NoResults(Exception):
    """A source has nothing for the question. Any argument is an error that says why."""


def _chosen(wanted: Sequence[str], present: set[str]) -> list[str]:
    if not present:
        raise _NoResults
    chosen = []
    for name in wanted:
        spelling = name if name in present else name.lower() if name.lower() in present else Solver.respell(name)
        if spelling not in present:
            raise _NoResults(TspselError(f"{unknown('labelled solver', name, present)} `tspsel label` adds more."))
        chosen.append(spelling)
    return sorted(set(chosen or present))


def _table(source: str, unit: str, solvers: list[str], rows: dict[Entry, list[Score] | None]) -> Performance:
    complete = {entry: row for entry, row in rows.items() if row}
    scores = np.array(list(complete.values()), float).reshape(len(complete), len(solvers), len(Score._fields))
    return Performance(source, unit, solvers, list(complete), scores, len(rows) - len(complete))


def _mean(scores: list[Score]) -> Score:
    return Score(*map(fmean, zip(*scores, strict=True)))


def _measured(
    workspace: Workspace, entries: list[Entry], runs: dict[int, list[StoredRun]], question: Question
) -> Performance:
    timed = [run for entry in entries for run in runs[entry.id] if run.origin is Origin.TIMED]
    versions = {run.solver: run.version for run in sorted(timed, key=lambda run: run.id or 0)} | question.versions
    solvers = _chosen(question.solvers, set(versions))
    anytime = {solver: Solver.is_anytime(solver) for solver in solvers}
    rows: dict[Entry, list[Score] | None] = {}
    for entry in entries:
        reference = reference_of(entry, runs[entry.id])
        usable = [
            run
            for run in runs[entry.id]
            if run.origin is Origin.TIMED
            and run.solver in anytime
            and run.version == versions[run.solver]
            and run.status.measured
            and horizon(run, reference) > 0
            and (question.seeds is None or (run.seed or 0) < question.seeds)
        ]
        limit = question.limit(entry) if question.limit else _common_limit(usable, reference, anytime)
        standing: dict[str, dict[int | None, StoredRun]] = defaultdict(dict)
        for run in usable:
            if stands_for(run, limit, reference, anytime=anytime[run.solver]):
                standing[run.solver][run.seed] = run
        rows[entry] = None
        if len(standing) == len(solvers):
            scorer = _Scorer(workspace, entry, reference, limit, question.effort)
            rows[entry] = [_mean([scorer.score(run) for run in standing[solver].values()]) for solver in solvers]
    table = _table("measured", "effort" if question.effort else "seconds", solvers, rows)
    return replace(table, versions={solver: versions[solver] for solver in solvers})


def _common_limit(runs: list[StoredRun], reference: Reference | None, anytime: dict[str, bool]) -> float:
    longest: dict[tuple[str, int | None], float] = defaultdict(float)
    for run in runs:
        reach = horizon(run, reference) if anytime[run.solver] else run.time_limit or 0.0
        longest[run.solver, run.seed] = max(longest[run.solver, run.seed], reach)
    return min([*longest.values(), max((run.time_limit or 0.0 for run in runs), default=0.0)])


@dataclass(frozen=True)
class _Scorer:
    workspace: Workspace
    entry: Entry
    reference: Reference | None
    limit: float
    effort: bool

    def score(self, run: StoredRun) -> Score:
        solved = reached(run, self.reference) and run.seconds <= self.limit
        excess = 0.0 if solved else self._excess(run)
        if self.effort:
            if run.effort_used is None:
                raise TspselError(f"{run.solver} reports no search effort. Use --measure seconds, or other --solvers.")
            return Score(run.effort or 0 if solved else PENALTY * run.effort_used, solved, excess)
        if self.entry.size > LARGE:  # Each percent of excess counts as one more limit.
            return Score(self.limit * min(1 + 100 * excess, PENALTY), solved, excess)
        return Score(run.seconds if solved else PENALTY * self.limit, solved, excess)

    def _excess(self, run: StoredRun) -> float:
        cost = run.cost
        if cost is not None and run.seconds > self.limit:
            cost = min(
                (point.cost for point in self.workspace.trace(run) if point.seconds <= self.limit),
                default=None,
            )
        if cost is None or self.reference is None:
            return math.inf
        return (cost - self.reference.cost) / (abs(self.reference.cost) or 1.0)


def _imported(entries: list[Entry], runs: dict[int, list[StoredRun]], question: Question) -> Performance:
    present = {run.solver for entry in entries for run in runs[entry.id] if run.origin is Origin.IMPORTED}
    solvers = _chosen(question.solvers, set() if question.effort else present)
    rows: dict[Entry, list[Score] | None] = {}
    for entry in entries:
        by_set: dict[str | None, dict[str, list[Score]]] = defaultdict(lambda: defaultdict(list))
        for run in runs[entry.id]:
            if run.origin is Origin.IMPORTED and run.status.measured and run.solver in solvers:
                timeout = run.status is Status.TIMEOUT
                by_set[run.set_name][run.solver].append(
                    Score(PENALTY * (run.time_limit or 0) if timeout else run.seconds, not timeout)
                )
        # Sets may have been timed on different machines, so one of them supplies the whole row.
        complete = next((scores for scores in by_set.values() if len(scores) == len(solvers)), None)
        rows[entry] = [_mean(complete[solver]) for solver in solvers] if complete else None
    return _table("imported", "seconds", solvers, rows)


def _labelled(workspace: Workspace, entries: list[Entry], question: Question) -> Performance:
    labels = workspace.annotations(question.set_name, "select")
    present = {label for given in labels.values() for label in given.values()}
    solvers = _chosen(question.solvers, set() if question.effort else present)
    rows: dict[Entry, list[Score] | None] = {}
    for entry in entries:
        given = labels.get(entry.id, {})
        if len(set(given.values())) > 1:
            raise _NoResults(
                TspselError(f"the sets {' and '.join(given)} label {entry.name} differently. Choose one with --set.")
            )
        label = next(iter(given.values()), None)
        rows[entry] = [Score(solver != label) for solver in solvers] if label in solvers else None
    return _table("labels", "error", solvers, rows)
