"""What each solver costs on each instance, derived from stored runs or labels."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tspsel.errors import TspselError
from tspsel.running import Status
from tspsel.solvers import Solver
from tspsel.study.references import LARGE, Reference, horizon, is_stale, reached, reference_of, stands_for
from tspsel.workspace import Entry, Origin, StoredRun, Workspace

log = logging.getLogger(__name__)
PENALTY = 10
HARDNESS_LABELS = ["easy", "hard"]
LEAST_COST = {"seconds": 1e-4, "effort": 1.0, "cost": 0.0}
"""Below this a cost is noise, which would dominate a ratio or a logarithm."""


class Trace(NamedTuple):
    """A run's improvements, which are read only when they are needed."""

    workspace: Workspace
    run: int | None
    reference: float

    def excesses(self) -> tuple[np.ndarray, np.ndarray]:
        """Their seconds, and how far their costs are above the reference."""
        seconds, costs, _ = self.workspace.trace_rows(self.run).T
        return seconds, (costs - self.reference) / (abs(self.reference) or 1.0)


class Score(NamedTuple):
    """What one run counts for."""

    cost: float
    solved: float = math.nan
    excess: float = math.nan
    limit: float = 0.0
    """In the unit of the cost, or 0 if it is not known."""
    cut_off: bool = False
    """Whether all that is known is that it needs more than the limit. The cost is then a penalty."""
    trace: Trace | None = None


@dataclass(frozen=True)
class Performance:
    """Only instances with a result for every solver. Nothing is filled in."""

    source: str
    unit: str
    solvers: list[str]
    entries: list[Entry]
    runs: list[list[list[Score]]]
    """For each instance, each solver's runs."""
    left_out: int
    versions: dict[str, str] = field(default_factory=dict)
    machines: frozenset[str] = frozenset()

    @cached_property
    def scores(self) -> np.ndarray:
        """(instances, solvers, fields of Score): the means over runs, with the time spent in place of the trace."""
        counts = np.array([len(own) for row in self.runs for own in row], np.intp)
        fields = np.array([(*run[:-1], 0.0) for row in self.runs for own in row for run in own])
        fields = fields.reshape(-1, len(Score._fields))
        fields[:, -1] = fields[:, 0] / np.where(fields[:, Score._fields.index("cut_off")], PENALTY, 1)
        means = np.add.reduceat(fields, np.cumsum(counts) - counts) / counts[:, None]
        return means.reshape(len(self.entries), len(self.solvers), len(Score._fields))

    @property
    def costs(self) -> np.ndarray:
        return self.scores[:, :, 0]

    @property
    def cut_off(self) -> np.ndarray:
        return self.scores[:, :, Score._fields.index("cut_off")]

    @property
    def spent(self) -> np.ndarray:
        """As `costs`, without penalties."""
        return self.scores[:, :, -1]

    @property
    def limits(self) -> np.ndarray:
        return self.scores[:, 0, Score._fields.index("limit")]

    @property
    def has_traces(self) -> bool:
        return bool(self.runs and self.runs[0][0][0].trace)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([entry.size for entry in self.entries])

    @cached_property
    def winners(self) -> np.ndarray:
        """Each instance's win, shared among ties. Where costs are equal, as when all time out, the better tour wins."""
        best = self.costs == self.costs.min(axis=1, keepdims=True)
        excess = np.where(best, np.nan_to_num(self.scores[:, :, 2], nan=np.inf), np.inf)
        best &= excess == excess.min(axis=1, keepdims=True)
        return best / best.sum(axis=1, keepdims=True)

    def subset(self, rows: Sequence[int]) -> "Performance":
        part = replace(self, entries=[self.entries[row] for row in rows], runs=[self.runs[row] for row in rows])
        vars(part)["scores"] = self.scores[list(rows)]
        return part

    def standing_for(self, limit: float) -> "Performance":
        """The instances whose traces show what every solver has by this limit."""
        if self.unit != "seconds" or not self.has_traces:
            raise TspselError("--time-limit needs the traces of timed runs. `tspsel label` makes them.")
        rows = np.flatnonzero((self.limits >= limit) | (self.scores[:, :, 1] == 1).all(axis=1)).tolist()
        if short := len(self.entries) - len(rows):
            log.warning(
                "%d instances have runs shorter than %g s. `tspsel label --time-limit` adds more.", short, limit
            )
        return replace(self.subset(rows), left_out=self.left_out + short)


@dataclass(frozen=True)
class Question:
    set_name: str | None = None
    solvers: Sequence[str] = ()
    """If empty, all that have results."""
    effort: bool = False
    """Whether to measure by search effort rather than seconds."""
    limit: Callable[[Entry], float] | None = None
    """By default, the longest that an instance's runs all stand for."""
    seeds: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    """By default, each solver's most recently run."""
    task: str = "select"
    hard_above: float | None = None
    """The cost that divides easy from hard. By default, the median."""


def performance(workspace: Workspace, question: Question, source: str | None = None) -> Performance:
    """From one source, since times from elsewhere do not compare with ours. By default, the one that covers most."""
    entries, runs = workspace.entries(question.set_name), workspace.runs(question.set_name)
    exported = sorted(
        {run.set_name for own in runs.values() for run in own if run.set_name and run.origin is Origin.TIMED}
    )
    readers = [
        ("measured", partial(_measured, workspace, entries, runs, question, None)),
        *(("imported", partial(_measured, workspace, entries, runs, question, name)) for name in exported),
        ("imported", partial(_given, entries, runs, question)),
        ("labels", partial(_labelled, workspace, entries, question)),
    ]
    tables: list[Performance] = []
    faults: list[TspselError] = []
    for read in (read for name, read in readers if source in (None, name)):
        try:
            tables.append(read())
        except _NoResults as fault:
            faults += [fault.reason] if fault.reason else []
    if not tables:
        raise (
            faults[0]
            if faults
            else TspselError(
                "no solver results are stored yet. Run `tspsel label --solvers eax,lkh` first, "
                "or bring yours with `tspsel import --runs` or `--labels`."
            )
        )
    if question.task != "hardness":
        table = max(tables, key=lambda table: (len(table.solvers) > 1, len(table.entries)))
    elif question.solvers or question.effort:  # Labels say nothing of any solver, so these ask for runs.
        table = max(tables, key=lambda table: (table.unit != "error", len(table.entries)))
        if table.unit == "error" and faults:
            raise faults[0]
    else:
        table = max(tables, key=lambda table: (len(table.entries), table.unit == "error"))
    if len(tables) > 1:
        log.warning("there are results from several sources, which never mix; using --source %s.", table.source)
    return table


class _NoResults(Exception):
    """A source has nothing for the question."""

    def __init__(self, reason: TspselError | None = None) -> None:
        self.reason = reason


def _chosen(wanted: Sequence[str], present: set[str]) -> list[str]:
    if not present:
        raise _NoResults
    try:
        return sorted({Solver.spelling_among(name, present) for name in wanted} or present)
    except TspselError as error:
        raise _NoResults(error) from None


def no_effort(solver: str) -> TspselError:
    return TspselError(f"{solver} reports no search effort. Use --measure seconds, or other solvers.")


def penalised(run: StoredRun, solved: bool, limit: float, effort: bool) -> float:
    """The seconds or effort to the reference, or for a miss, ten times what the limit allows."""
    if not effort:
        return run.seconds if solved else PENALTY * limit
    if run.effort_used is None and run.seconds_used:  # Up to three cities, no solver is even asked.
        raise no_effort(run.solver)
    return run.effort or 0 if solved else PENALTY * (run.effort_used or 0) * limit / max(limit, run.seconds_used)


_Rows = dict[Entry, list[list[Score]] | None]


def _table(source: str, unit: str, solvers: list[str], rows: _Rows) -> Performance:
    complete = {entry: row for entry, row in rows.items() if row}
    return Performance(source, unit, solvers, list(complete), list(complete.values()), len(rows) - len(complete))


def _measured(
    workspace: Workspace,
    entries: list[Entry],
    runs: dict[int, list[StoredRun]],
    question: Question,
    imported_into: str | None,
) -> Performance:
    """Runs that tspsel made: here, or elsewhere and then imported into a set."""
    timed = {
        entry.id: [run for run in runs[entry.id] if run.origin is Origin.TIMED and run.set_name == imported_into]
        for entry in entries
    }
    in_order = sorted((run for own in timed.values() for run in own), key=lambda run: run.id or 0)
    versions = {run.solver: run.version for run in in_order} | question.versions
    solvers = _chosen(question.solvers, set(versions))
    anytime = {spec: solver.anytime if (solver := Solver.find(spec)) else True for spec in solvers}
    rows: _Rows = {}
    machines: Counter[frozenset[str]] = Counter()
    for entry in entries:
        reference = reference_of(entry, runs[entry.id], imported_into)
        wanted = [
            run
            for run in timed[entry.id]
            if run.solver in anytime
            and run.version == versions[run.solver]
            and (question.seeds is None or (run.seed or 0) < question.seeds)
        ]
        usable = [run for run in wanted if run.status.measured and not is_stale(run, reference)]
        limit = question.limit(entry) if question.limit else _common_limit(usable, reference, anytime)
        standing: dict[str, dict[int | None, StoredRun]] = defaultdict(dict)
        for run in usable:
            if stands_for(run, limit, reference, anytime=anytime[run.solver]):
                standing[run.solver][run.seed] = run
        score = _Scorer(workspace, entry, reference, limit, question).score
        # Scoring a solver without its stale runs would leave it only those that missed the old target.
        seeds = {(run.solver, run.seed) for run in wanted if run.status.measured}
        complete = len(standing) == len(solvers) and seeds == {(run.solver, run.seed) for run in usable}
        if complete and not question.effort:
            used = frozenset(run.machine for own in standing.values() for run in own.values())
            machines[used] += 1
            complete = len(used) == 1
        rows[entry] = [list(map(score, standing[solver].values())) for solver in solvers] if complete else None
    table = _table(
        "imported" if imported_into else "measured", "effort" if question.effort else "seconds", solvers, rows
    )
    return replace(table, versions={solver: versions[solver] for solver in solvers}, machines=_noted(machines))


def _noted(machines: Counter[frozenset[str]]) -> frozenset[str]:
    """From the machines of each instance's runs, those that remain once mixed instances are left out."""
    if mixed := sum(count for used, count in machines.items() if len(used) > 1):
        log.warning("%d instances have times from unlike machines, which are never compared.", mixed)
    kept = frozenset(name for used in machines if len(used) == 1 for name in used)
    if len(kept) > 1:
        log.warning("each instance was timed on one kind of machine, but means mix these: %s.", "; ".join(sorted(kept)))
    return kept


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
    question: Question

    def score(self, run: StoredRun) -> Score:
        reference, effort = self.reference, self.question.effort
        trace = Trace(self.workspace, run.id, reference.cost if reference else 0.0)
        solved = reached(run, reference) and run.seconds <= self.limit
        excess = 0.0 if solved else self._excess(run, trace)
        if self.entry.size > LARGE and not effort:
            if self.question.task != "hardness":  # Each percent of excess counts as one more limit.
                return Score(self.limit * min(1 + 100 * excess, PENALTY), solved, excess, self.limit, trace=trace)
            solved = solved and reference is not None and reference.proven
        cost = penalised(run, solved, self.limit, effort)
        return Score(cost, solved, excess, 0.0 if effort else self.limit, not solved, trace)

    def _excess(self, run: StoredRun, trace: Trace) -> float:
        if run.cost is None:
            return math.inf
        if run.seconds <= self.limit:
            return (run.cost - trace.reference) / (abs(trace.reference) or 1.0)
        seconds, excesses = trace.excesses()
        return float(excesses.min(where=seconds <= self.limit, initial=math.inf))


def _given(entries: list[Entry], runs: dict[int, list[StoredRun]], question: Question) -> Performance:
    present = {run.solver for entry in entries for run in runs[entry.id] if run.origin is Origin.GIVEN}
    solvers = _chosen(question.solvers, set() if question.effort else present)
    rows: _Rows = {}
    for entry in entries:
        by_set: dict[str | None, dict[str, list[Score]]] = defaultdict(lambda: defaultdict(list))
        for run in runs[entry.id]:
            if run.origin is Origin.GIVEN and run.status.measured and run.solver in solvers:
                solved, limit = run.status is not Status.TIMEOUT, run.time_limit or 0.0
                by_set[run.set_name][run.solver].append(
                    Score(run.seconds if solved else PENALTY * limit, solved, limit=limit, cut_off=not solved)
                )
        # Sets may have been timed on different machines, so one of them supplies the whole row.
        complete = next((scores for scores in by_set.values() if len(scores) == len(solvers)), None)
        rows[entry] = [complete[solver] for solver in solvers] if complete else None
    return _table("imported", "seconds", solvers, rows)


def _labelled(workspace: Workspace, entries: list[Entry], question: Question) -> Performance:
    labels = workspace.annotations(question.set_name, question.task)
    present = {label for given in labels.values() for label in given.values()}
    if question.task == "hardness":
        solvers = _chosen((), set(HARDNESS_LABELS if present else ()))
    else:
        solvers = _chosen(question.solvers, set() if question.effort else present)
    rows: _Rows = {}
    for entry in entries:
        given = labels.get(entry.id, {})
        if len(set(given.values())) > 1:
            raise _NoResults(
                TspselError(f"the sets {' and '.join(given)} label {entry.name} differently. Choose one with --set.")
            )
        label = next(iter(given.values()), None)
        rows[entry] = [[Score(solver != label)] for solver in solvers] if label in solvers else None
    return _table("labels", "error", solvers, rows)
