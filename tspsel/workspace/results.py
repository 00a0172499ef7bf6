"""Scores the runs that a workspace holds. Runs that tspsel timed are kept apart from those in a user's own table."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from tspsel.arguments import Measure, Names, Source, check_choice, comma_list, set_names
from tspsel.errors import TspselError
from tspsel.running import Status
from tspsel.scenario.limits import excess_as_cost, has_target
from tspsel.scenario.runs import RunScore
from tspsel.selection.tasks import SELECT, Task
from tspsel.solvers import Solver
from tspsel.workspace.records import InstanceRecord, Origin, StoredRun
from tspsel.workspace.references import (
    Reference,
    covers_limit,
    horizon,
    is_stale,
    penalised_cost,
    reached,
    reference_of,
)
from tspsel.workspace.store import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Query:
    """Which of a workspace's results to load."""

    sets: tuple[str, ...] = ()
    """If it is empty, all sets are used."""
    solvers: Sequence[str] = ()
    """If it is empty, all solvers that have results are used."""
    source: Source | None = None
    """By default, the source that covers most instances."""
    measure: Measure = "seconds"
    task: Task = SELECT
    limit: Callable[[InstanceRecord], float] | None = None
    """By default, each instance gets the longest limit that all of its runs cover."""
    seeds: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    """By default, each solver's most recently run version."""

    @classmethod
    def of(
        cls, sets: Names, solvers: Names, source: Source | None, measure: Measure = "seconds", task: Task = SELECT
    ) -> Self:
        """From the arguments as users give them."""
        return cls(set_names(sets), comma_list(solvers), source, measure, task)

    def __post_init__(self) -> None:
        if self.source is not None:
            check_choice("source", self.source, Source)
        check_choice("measure", self.measure, Measure)

    @property
    def is_timed(self) -> bool:
        return self.measure == "seconds"


class NoResults(Exception):
    """A source has nothing for the query."""

    def __init__(self, reason: TspselError | None = None) -> None:
        self.reason = reason


class InstanceRuns(NamedTuple):
    scores: list[list[RunScore]]
    """Each solver's runs."""
    run_ids: Sequence[int | None] = ()
    """The ids of the same runs in one list, if tspsel made them."""
    reference: float = 0.0
    by_excess: bool = False


@dataclass(frozen=True)
class ScoredRuns:
    """It holds only the instances that have runs of every solver."""

    solvers: list[str]
    instances: dict[InstanceRecord, InstanceRuns]
    versions: dict[str, str] = field(default_factory=dict)
    machines: frozenset[str] = frozenset()


def chosen_solvers(wanted: Sequence[str], present: set[str]) -> list[str]:
    if not present:
        raise NoResults
    try:
        specs = (spec for name in wanted for spec in ([name] if name in present else _expanded(name)))
        return sorted({Solver.spelling_among(spec, present) for spec in specs} or present)
    except TspselError as error:
        raise NoResults(error) from None


def _expanded(spec: str) -> list[str]:
    """The solvers that `label` makes of a spec with alternative values."""
    with suppress(TspselError):  # An imported solver need not be installed.
        if "/" in spec:
            return [solver.spec for solver in Solver.alternatives(spec)]
    return [spec]


def latest_versions(runs: dict[int, list[StoredRun]], imported_into: str | None) -> dict[str, str]:
    """The version of each solver's most recent timed run. Runs of other versions do not count."""
    timed = (run for own in runs.values() for run in own if run.origin is Origin.TIMED)
    own = sorted((run for run in timed if run.set_name == imported_into), key=lambda run: run.id or 0)
    return {run.solver: run.version for run in own}


@dataclass(frozen=True)
class RunScorer:
    workspace: Workspace
    query: Query
    records: list[InstanceRecord]
    runs: dict[int, list[StoredRun]]

    def measured(self, imported_into: str | None = None) -> ScoredRuns:
        """The runs that tspsel made here, or else those that it made elsewhere and that were imported into a set."""
        timed = {
            record.id: [
                run for run in self.runs[record.id] if run.origin is Origin.TIMED and run.set_name == imported_into
            ]
            for record in self.records
        }
        versions = latest_versions(self.runs, imported_into) | self.query.versions
        versions = {solver: versions[solver] for solver in chosen_solvers(self.query.solvers, set(versions))}
        anytime = {spec: solver.anytime if (solver := Solver.find(spec)) else True for spec in versions}
        instances, machines = {}, Counter[frozenset[str]]()
        for record in self.records:
            reference = reference_of(record, self.runs[record.id], imported_into)
            wanted = [run for run in timed[record.id] if self._is_wanted(run, versions)]
            usable = [run for run in wanted if not is_stale(run, reference)]
            limit = self.query.limit(record) if self.query.limit else _common_limit(usable, reference, anytime)
            by_solver = _covering_runs(usable, limit, reference, anytime)
            # Scoring a solver without its stale runs would leave it only the runs that missed the old target.
            if not all(by_solver) or _seeds(wanted) != _seeds(usable):
                continue
            if self.query.is_timed:  # Unlike effort, seconds depend on the machine.
                machines[used := frozenset(run.machine for own in by_solver for run in own)] += 1
                if len(used) > 1:
                    continue
            instances[record] = self._scored(record, by_solver, reference, limit)
        return ScoredRuns(list(versions), instances, versions, _unmixed(machines))

    def measured_elsewhere(self) -> ScoredRuns:
        """Joins the imported sets that have the same solvers and versions. An instance's first set counts."""
        timed = (run for own in self.runs.values() for run in own if run.origin is Origin.TIMED)
        alike: dict[tuple[tuple[str, str], ...], list[ScoredRuns]] = defaultdict(list)
        fault = NoResults()
        for name in sorted({run.set_name for run in timed if run.set_name}):
            try:
                scored = self.measured(name)
                alike[tuple(scored.versions.items())].append(scored)
            except NoResults as error:
                fault = error
        if not alike:
            raise fault
        return max(map(self._joined, alike.values()), key=lambda each: (len(each.solvers) > 1, len(each.instances)))

    def given(self) -> ScoredRuns:
        """The runs from a user's table, with their seconds taken as they are."""
        present = {run.solver for record in self.records for run in self.runs[record.id] if run.origin is Origin.GIVEN}
        solvers = chosen_solvers(self.query.solvers, present if self.query.is_timed else set())
        instances = {}
        for record in self.records:
            by_set: dict[str | None, dict[str, list[RunScore]]] = defaultdict(lambda: defaultdict(list))
            for run in self.runs[record.id]:
                if run.origin is Origin.GIVEN and run.status.measured and run.solver in solvers:
                    solved, limit = run.status is not Status.TIMEOUT, run.time_limit or 0.0
                    score = RunScore(
                        penalised_cost(run, solved, limit, "seconds"), solved, limit=limit, censored=not solved
                    )
                    by_set[run.set_name][run.solver].append(score)
            # Sets may have been timed on different machines, so one set supplies all of an instance's runs.
            if complete := next((scores for scores in by_set.values() if len(scores) == len(solvers)), None):
                instances[record] = InstanceRuns([complete[solver] for solver in solvers])
        return ScoredRuns(solvers, instances)

    def _is_wanted(self, run: StoredRun, versions: dict[str, str]) -> bool:
        has_seed = self.query.seeds is None or (run.seed or 0) < self.query.seeds
        return has_seed and run.status.measured and run.version == versions.get(run.solver)

    def _joined(self, sets: list[ScoredRuns]) -> ScoredRuns:
        found = {record: runs for scored in reversed(sets) for record, runs in scored.instances.items()}
        machines = Counter(frozenset([name]) for scored in sets for name in scored.machines)
        instances = {record: found[record] for record in self.records if record in found}
        return replace(sets[0], instances=instances, machines=_unmixed(machines))

    def _scored(
        self, record: InstanceRecord, by_solver: list[list[StoredRun]], reference: Reference | None, limit: float
    ) -> InstanceRuns:
        unit, target = self.query.measure, reference.cost if reference else 0.0
        lacks_target = self.query.is_timed and not has_target(record.size)
        by_excess = lacks_target and self.query.task.chooses_solvers

        def score(run: StoredRun) -> RunScore:
            solved = reached(run, reference) and run.seconds <= limit
            excess = 0.0 if solved else (self._cost_at(run, limit) - target) / (abs(target) or 1.0)
            if by_excess:
                return RunScore(excess_as_cost(excess, limit), solved, excess, limit)
            if lacks_target:  # The best tour found is hardly the optimum, so reaching it says nothing of hardness.
                solved = solved and reference is not None and reference.proven
            cost = penalised_cost(run, solved, limit, unit)
            return RunScore(cost, solved, excess, limit if self.query.is_timed else 0.0, not solved)

        ids = [run.id for own in by_solver for run in own]
        return InstanceRuns([list(map(score, own)) for own in by_solver], ids, target, by_excess)

    def _cost_at(self, run: StoredRun, limit: float) -> float:
        if run.cost is None or run.seconds <= limit:
            return math.inf if run.cost is None else run.cost
        seconds, costs, _ = self.workspace.traces([run.id])[0].T
        return float(np.min(costs, where=seconds <= limit, initial=math.inf))


def _seeds(runs: list[StoredRun]) -> set[tuple[str, int | None]]:
    return {(run.solver, run.seed) for run in runs}


def _covering_runs(
    runs: list[StoredRun], limit: float, reference: Reference | None, anytime: dict[str, bool]
) -> list[list[StoredRun]]:
    """For each solver, the latest run of each seed that covers the limit."""
    by_solver: dict[str, dict[int | None, StoredRun]] = {solver: {} for solver in anytime}
    for run in sorted(runs, key=lambda run: run.seed or 0):
        if covers_limit(run, limit, reference, anytime=anytime[run.solver]):
            by_solver[run.solver][run.seed] = run
    return [list(by_seed.values()) for by_seed in by_solver.values()]


def _common_limit(runs: list[StoredRun], reference: Reference | None, anytime: dict[str, bool]) -> float:
    longest: dict[tuple[str, int | None], float] = defaultdict(float)
    for run in runs:
        reach = horizon(run, reference) if anytime[run.solver] else run.time_limit or 0.0
        longest[run.solver, run.seed] = max(longest[run.solver, run.seed], reach)
    return min([*longest.values(), max((run.time_limit or 0.0 for run in runs), default=0.0)])


def _unmixed(machines: Counter[frozenset[str]]) -> frozenset[str]:
    """Takes the machines of each instance's runs. Returns those that remain once mixed instances are left out."""
    if mixed := sum(count for used, count in machines.items() if len(used) > 1):
        log.warning("%d instances have times from unlike machines, which are never compared.", mixed)
    kept = frozenset(name for used in machines if len(used) == 1 for name in used)
    if len(kept) > 1:
        log.warning("each instance was timed on one kind of machine, but means mix these: %s.", "; ".join(sorted(kept)))
    return kept
