"""Reads a table of performance from one source: measured runs, imported ones, or labels."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from tspsel.errors import TspselError
from tspsel.running import Status
from tspsel.solvers import Solver
from tspsel.study.performance import HARDNESS_LABELS, PENALTY, Performance, Question, Score, Trace, as_cost, penalised
from tspsel.study.references import LARGE, Reference, horizon, is_stale, reached, reference_of, stands_for
from tspsel.workspace import Entry, Origin, StoredRun, Workspace

log = logging.getLogger(__name__)


def performance(workspace: Workspace, question: Question, source: str | None = None) -> Performance:
    """From one source, since times from elsewhere do not compare with ours. By default, the one that covers most."""
    entries, runs = workspace.entries(*question.sets), workspace.runs(*question.sets)
    exported = sorted(
        {run.set_name for own in runs.values() for run in own if run.set_name and run.origin is Origin.TIMED}
    )
    readers = [
        ("measured", partial(_measured, workspace, entries, runs, question, None)),
        ("imported", partial(_measured_elsewhere, workspace, entries, runs, question, exported)),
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
        table = max(tables, key=_coverage)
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
        for run in sorted(usable, key=lambda run: run.seed or 0):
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


def _measured_elsewhere(
    workspace: Workspace, entries: list[Entry], runs: dict[int, list[StoredRun]], question: Question, sets: list[str]
) -> Performance:
    """Runs that were imported into these sets. Sets are joined where their solvers and versions are the same."""
    alike: dict[tuple[tuple[str, str], ...], list[Performance]] = defaultdict(list)
    fault = _NoResults()
    for name in sets:
        try:
            table = _measured(workspace, entries, runs, question, name)
            alike[tuple(table.versions.items())].append(table)
        except _NoResults as error:
            fault = error
    if not alike:
        raise fault
    return max((_joined(entries, tables) for tables in alike.values()), key=_coverage)


def _joined(entries: list[Entry], tables: list[Performance]) -> Performance:
    """An instance that is in several tables takes all of its runs from the first."""
    rows: _Rows = dict.fromkeys(entries)
    for table in reversed(tables):
        rows.update(zip(table.entries, table.runs, strict=True))
    first, machines = tables[0], Counter(frozenset([name]) for table in tables for name in table.machines)
    return replace(
        _table(first.source, first.unit, first.solvers, rows), versions=first.versions, machines=_noted(machines)
    )


def _coverage(table: Performance) -> tuple[bool, int]:
    return len(table.solvers) > 1, len(table.entries)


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
            if self.question.task != "hardness":
                return Score(as_cost(excess, self.limit), solved, excess, self.limit, trace=trace)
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
    labels = workspace.annotations(question.task, *question.sets)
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
