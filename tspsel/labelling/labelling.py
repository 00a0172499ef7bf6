"""Makes the runs that a workspace does not hold yet, and stores each one as it ends."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tspsel.errors import TspselError
from tspsel.labelling.config import REFERENCE_LIMITS, REFERENCE_SEED, REFERENCE_SOLVERS, LabelConfig
from tspsel.problems import KINDS, Problem, reaches
from tspsel.progress import progress
from tspsel.running import Executor, Job, Run, Status, executor_for
from tspsel.scenario.limits import has_target
from tspsel.solvers import Solver
from tspsel.solving.guiding import CostGuide
from tspsel.wording import command, option
from tspsel.workspace import InstanceRecord, Origin, StoredRun, Workspace
from tspsel.workspace.references import check_effort, covers_limit, lacks_effort, reference_of, solvers_with_stale_runs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelResult:
    """What `label` answers. The counts are of timed runs."""

    executed: int
    """The runs that were made, including those that failed and the repeats of stale runs."""
    reused: int
    """The runs that were already stored."""
    failed: int
    interrupted: bool
    elsewhere: int = 0
    """The number of instances that lack runs, but were timed on a kind of machine that is not at hand."""
    solvers: list[dict[str, Any]] = field(default_factory=list)
    """Each solver's wins, PAR10, share of runs solved, and mean excess."""
    label_noise: dict[str, Any] | None = None
    """How much the winners depend on the seeds. None without two solvers and two runs of each."""


class LabellingInterrupted(KeyboardInterrupt):
    """Raised by Ctrl-C while labelling. `result` counts the runs that were stored until then."""

    def __init__(self, result: LabelResult) -> None:
        super().__init__()
        self.result = result


class _MissingRun(NamedTuple):
    origin: Origin
    solver: str
    seed: int
    limit: float


def label(
    workspace: Workspace,
    records: Sequence[InstanceRecord],
    config: LabelConfig,
    jobs: int,
    scheduler: str | None = None,
) -> LabelResult:
    if name_only := sum(not record.has_content for record in records):
        if not (records := [record for record in records if record.has_content]):
            raise TspselError(f"solvers need the instances' files. {command('import')} adds them to the same set.")
        log.warning("%d instances have no file, and are left out.", name_only)
    for solver in config.solvers:
        if others := [record for record in records if not solver.takes(record.kind)]:
            plural = KINDS[others[0].kind].plural
            log.warning("%s does not solve %s, so it leaves out %d instances.", solver.spec, plural, len(others))
    with workspace.measuring():
        labeller = _Labeller(workspace, records, config)
        with executor_for(jobs, scheduler) as executor:
            result = labeller.run(executor)
    if result.interrupted:
        raise LabellingInterrupted(result)
    return result


class _Labeller:
    def __init__(self, workspace: Workspace, records: Sequence[InstanceRecord], config: LabelConfig) -> None:
        self.workspace, self.records, self.config = workspace, records, config
        stored = workspace.runs()
        self.runs = {record.id: [run for run in stored[record.id] if not run.set_name] for record in records}
        self.timed = [solver.spec for solver in config.solvers]
        self.solvers = {
            solver.spec: solver for solver in (*map(Solver.load, REFERENCE_SOLVERS.values()), *config.solvers)
        }
        self.versions = {spec: solver.version for spec, solver in self.solvers.items()}
        self.repeated = {run for runs in self.runs.values() for run in runs if self._is_repeated(run)}
        self.applicable = {kind: [spec for spec in self.timed if self.solvers[spec].takes(kind)] for kind in KINDS}
        self.machines: dict[int, str | None] = {}
        """The kind of machine on which each instance's runs are made, so that their times compare. None means any."""
        self.waiting: dict[str | None, deque[InstanceRecord]] = defaultdict(deque)
        self.underway: dict[Job, tuple[InstanceRecord, _MissingRun]] = {}
        self.executed: list[tuple[int, _MissingRun]] = []
        self.failures: Counter[tuple[str, str]] = Counter()
        self.failed = 0
        self.loaded: tuple[int, Problem] | None = None

    def run(self, executor: Executor) -> LabelResult:
        missing = {record: runs for record in self.records if (runs := self._missing(record))}
        if missing:
            self._make(executor, missing)
        self._warn()
        return self._result(missing, executor.interrupted)

    def _is_repeated(self, run: StoredRun) -> bool:
        """Whether a stored run is of no use to this command, whatever its limit."""
        if run.status.failed:
            return self.config.retry_failed
        if self.config.measure != "effort" or run.origin is not Origin.TIMED or run.solver not in self.timed:
            return False
        # Repeating a solver that never reports its effort would replace its times for nothing.
        return run.status.measured and lacks_effort(run) and self.solvers[run.solver].reports_effort

    def _make(self, executor: Executor, missing: dict[InstanceRecord, list[_MissingRun]]) -> None:
        machines = executor.machines()
        for record in missing:
            self.machines[record.id] = self._machine_for(record, machines)
            self.waiting[self.machines[record.id]].append(record)
        left, places = {record.id: len(runs) for record, runs in missing.items()}, len(machines)
        worst = sum(run.limit for runs in missing.values() for run in runs) / min(places, sum(left.values()))
        log.info("%d runs to make, %d at a time: %s at worst.", sum(left.values()), places, _duration(worst))
        with progress("labelling", total=sum(left.values()), unit=" runs") as bar:
            for job, run in executor.results(self._next_job):
                record, wanted = self.underway.pop(job)
                self.waiting[self.machines[record.id]].appendleft(record)
                if run.status is not Status.INTERRUPTED:
                    self._store(record, wanted, job, _without_missing_roads(run, job.problem))
                    before, left[record.id] = left[record.id], len(self._missing(record))
                    bar.total += left[record.id] + 1 - before
                    bar.update()

    def _machine_for(self, record: InstanceRecord, at_hand: list[str]) -> str | None:
        """The machine that timed these solvers on the instance before, or else one at hand that timed other solvers."""
        if not (self.config.depends_on_machine and self.config.runs):
            return None
        timed = [run for run in self.runs[record.id] if run.origin is Origin.TIMED and run.status.measured]
        own = [run for run in timed if run.solver in self.timed and run.version == self.versions[run.solver]]
        return next((run.machine for run in own or timed if own or run.machine in at_hand), None)

    def _missing(self, record: InstanceRecord) -> list[_MissingRun]:
        """The runs that an instance still lacks. If it needs a reference run, that comes first."""
        runs, limit = self.runs[record.id], self.config.limit(record)
        reference = reference_of(record, runs)

        def lacking(wanted: list[_MissingRun]) -> list[_MissingRun]:
            if not wanted:
                return []
            held = {
                (run.origin, run.solver, run.seed)
                for run in runs
                if run.version == self.versions.get(run.solver)
                and run not in self.repeated
                and covers_limit(run, wanted[0].limit, reference, anytime=self.solvers[run.solver].anytime)
            }
            return [run for run in wanted if (run.origin, run.solver, run.seed) not in held]

        if not (solvers := self.applicable[record.kind]):
            return []
        seeds = range(self.config.runs)
        timed = lacking([_MissingRun(Origin.TIMED, spec, seed, limit) for seed in seeds for spec in solvers])
        if (seeds and not has_target(record.size)) or (reference and reference.proven):
            return timed
        exact = [spec for spec in solvers if self.solvers[spec].exact]
        searchers = [*exact[:1], REFERENCE_SOLVERS[record.kind]]
        searches = [_MissingRun(Origin.REFERENCE, spec, REFERENCE_SEED, REFERENCE_LIMITS * limit) for spec in searchers]
        return lacking(searches)[:1] + timed

    def _next_job(self, machine: str) -> Job | None:
        return self._job_from(self.waiting[machine], machine) or self._job_from(self.waiting[None], machine)

    def _job_from(self, waiting: deque[InstanceRecord], machine: str) -> Job | None:
        while waiting:
            record = waiting[0]
            if waiting is self.waiting[None] and self.config.depends_on_machine:
                self.machines[record.id] = machine
                self.waiting[machine].append(waiting.popleft())
                return self._next_job(machine)
            missing = self._missing(record)
            if missing and missing[0].origin is Origin.REFERENCE:
                missing = missing[:1]  # The timed runs wait for their target.
            started = {run for other, run in self.underway.values() if other.id == record.id}
            if wanted := next((run for run in missing if run not in started), None):
                solver, target = self.solvers[wanted.solver], self._target(record, wanted)
                guide, problem = CostGuide.wanted_by(solver), self._problem(record)
                job = Job(problem, solver, wanted.seed, wanted.limit, target, target_is_estimate=True, guide=guide)
                self.underway[job] = (record, wanted)
                return job
            waiting.popleft()
        return None

    def _problem(self, record: InstanceRecord) -> Problem:
        if self.loaded is None or self.loaded[0] != record.id:
            self.loaded = record.id, self.workspace.instance(record.digest).problem
        return self.loaded[1]

    def _target(self, record: InstanceRecord, wanted: _MissingRun) -> float | None:
        reference = reference_of(record, self.runs[record.id])
        if reference and (reference.proven or (wanted.origin is Origin.TIMED and reference.taken_as_optimum)):
            return reference.cost
        return None

    def _store(self, record: InstanceRecord, wanted: _MissingRun, job: Job, run: Run) -> None:
        stored = StoredRun.of(job, run, record.id, wanted.origin, self.versions[wanted.solver])
        self.runs[record.id].append(self.workspace.add_run(stored, run.trace, run.solution))
        if wanted.origin is Origin.TIMED:
            self.executed.append((record.id, wanted))
            self.failed += run.status.failed
            if not self.config.depends_on_machine and run.status.measured:
                check_effort(stored)
        if run.status.failed:
            self.failures[wanted.solver, run.message] += 1

    def _warn(self) -> None:
        for (solver, message), count in self.failures.most_common(5):
            log.warning(f"{solver} failed in {count} runs, which {option('retry_failed', True)} repeats: {message}")
        stale: set[str] = set()
        for record in self.records:
            runs, name = self.runs[record.id], record.name
            reference, costs = reference_of(record, runs), sorted(run.cost for run in runs if run.cost is not None)
            if reference and record.optimum not in (None, reference.cost):
                log.warning(f"{name}: runs contradict the given optimum {record.optimum}; using {reference.cost}.")
            if not reference and record.metric == "EXPLICIT" and any(run.status.measured for run in runs):
                log.warning(f"{name}: no run found a tour that avoids the missing roads, so none is solved.")
            if reference and len(costs) > 2 and costs[0] == costs[2] and not reaches(costs[0], reference.cost):
                log.warning(f"{name}: runs agree on {costs[0]}, so its given optimum {record.optimum} may be too low.")
            stale |= solvers_with_stale_runs(runs, reference) - set(self.timed)
        if stale:
            log.warning(f"a reference was beaten, so run {command('label', solvers=','.join(sorted(stale)))} again.")

    def _result(self, missing: dict[InstanceRecord, list[_MissingRun]], interrupted: bool) -> LabelResult:
        lacked = {(record.id, run) for record, runs in missing.items() for run in runs if run.origin is Origin.TIMED}
        wanted = sum(len(self.applicable[record.kind]) for record in self.records) * self.config.runs
        waiting = set() if interrupted else {record for queue in self.waiting.values() for record in queue}
        elsewhere = Counter(self.machines[record.id] for record in waiting if self._missing(record))
        for machine, count in elsewhere.items():
            log.warning(
                f"{count} instances lack runs, but were timed on another kind of machine ({machine}). "
                "Label them there, set TSPSEL_MACHINE to that name if this one is as fast, or drop their runs with "
                f"{command('remove', solver=...)}."
            )
        reused = wanted - len(lacked.union(self.executed))
        return LabelResult(len(self.executed), reused, self.failed, interrupted, elsewhere.total())


def _without_missing_roads(run: Run, problem: Problem) -> Run:
    """A tour over a missing road is not a solution, so its cost must not become a reference or an excess."""
    ceiling = problem.greatest_feasible_cost()
    if (trace := [improvement for improvement in run.trace if improvement.cost <= ceiling]) or not run.trace:
        return replace(run, trace=trace)
    return replace(run, trace=[], solution=None, status=Status.FINISHED if run.status is Status.SOLVED else run.status)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
