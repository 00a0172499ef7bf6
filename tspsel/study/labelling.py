"""Runs what a workspace does not hold yet, storing each run as it ends."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tspsel.problems import Problem, reaches
from tspsel.running import Executor, Job, Run, Status, executor_for
from tspsel.solvers import Solver
from tspsel.study.guiding import CostGuide
from tspsel.study.performance import no_effort
from tspsel.study.progress import progress
from tspsel.study.references import (
    LARGE,
    REFERENCE_LIMITS,
    REFERENCE_SEED,
    REFERENCE_SOLVER,
    SHOP_REFERENCE_SOLVER,
    default_limit,
    outdated,
    reference_of,
    stands_for,
)
from tspsel.workspace import Entry, Origin, StoredRun, Workspace

log = logging.getLogger(__name__)
_KINDS = ("tsp", "atsp", "jssp")


@dataclass(frozen=True)
class Campaign:
    solvers: Sequence[Solver]
    runs: int = 3
    time_limit: float | None = None
    retry_failed: bool = False
    effort: bool = False
    """Whether the solvers are to be compared by effort, which they must then report."""

    def limit(self, entry: Entry) -> float:
        return self.time_limit or default_limit(entry.size)


@dataclass(frozen=True)
class Tally:
    """Counts of timed runs. `executed` includes those that failed, and repeats of stale ones."""

    executed: int
    reused: int
    failed: int
    interrupted: bool
    elsewhere: int = 0
    """Instances that lack runs, but were timed on a kind of machine that is not at hand."""


class _Need(NamedTuple):
    origin: Origin
    solver: str
    seed: int
    limit: float


class Labelling:
    def __init__(self, workspace: Workspace, entries: Sequence[Entry], campaign: Campaign) -> None:
        self.workspace, self.entries, self.campaign = workspace, entries, campaign
        stored = workspace.runs()
        self.runs = {entry.id: [run for run in stored[entry.id] if not run.set_name] for entry in entries}
        self.retried = {
            run for runs in self.runs.values() for run in runs if campaign.retry_failed and run.status.failed
        }
        self.timed = [solver.spec for solver in campaign.solvers]
        searchers = [Solver.load(REFERENCE_SOLVER), Solver.load(SHOP_REFERENCE_SOLVER)]
        self.solvers = {solver.spec: solver for solver in (*searchers, *campaign.solvers)}
        self.versions = {spec: solver.version for spec, solver in self.solvers.items()}
        self.takers = {kind: [spec for spec in self.timed if self.solvers[spec].takes(kind)] for kind in _KINDS}
        self.homes: dict[int, str | None] = {}
        """The kind of machine on which each instance's runs are made, so that their times compare."""
        self.waiting: dict[str | None, deque[Entry]] = defaultdict(deque)
        self.underway: dict[Job, tuple[Entry, _Need]] = {}
        self.executed: list[tuple[int, _Need]] = []
        self.failures: Counter[tuple[str, str]] = Counter()
        self.failed = 0
        self.loaded: tuple[int, Problem] | None = None

    def carry_out(self, executor: Executor) -> Tally:
        needs = {entry: missing for entry in self.entries if (missing := self._needs(entry))}
        if needs:
            self._make(executor, needs)
        self._warn()
        return self._tally(needs, executor.interrupted)

    def _make(self, executor: Executor, needs: dict[Entry, list[_Need]]) -> None:
        machines = executor.machines()
        for entry in needs:
            self.homes[entry.id] = self._home(entry, machines)
            self.waiting[self.homes[entry.id]].append(entry)
        left, places = {entry.id: len(missing) for entry, missing in needs.items()}, len(machines)
        worst = sum(need.limit for missing in needs.values() for need in missing) / min(places, sum(left.values()))
        log.info("%d runs to make, %d at a time: %s at worst.", sum(left.values()), places, _duration(worst))
        with progress("labelling", total=sum(left.values()), unit=" runs") as bar:
            for job, run in executor.results(self._next_job):
                entry, need = self.underway.pop(job)
                self.waiting[self.homes[entry.id]].appendleft(entry)
                if run.status is not Status.INTERRUPTED:
                    self._store(entry, need, job, run)
                    before, left[entry.id] = left[entry.id], len(self._needs(entry))
                    bar.total += left[entry.id] + 1 - before
                    bar.update()

    def _home(self, entry: Entry, at_hand: list[str]) -> str | None:
        """Where these solvers were timed on it, or else where others were, if that kind is at hand."""
        if self.campaign.effort or not self.campaign.runs:
            return None
        timed = [run for run in self.runs[entry.id] if run.origin is Origin.TIMED and run.status.measured]
        own = [run for run in timed if run.solver in self.timed and run.version == self.versions[run.solver]]
        return next((run.machine for run in own or timed if own or run.machine in at_hand), None)

    def _needs(self, entry: Entry) -> list[_Need]:
        """The runs that an instance still lacks, with any reference run first."""
        runs, limit = self.runs[entry.id], self.campaign.limit(entry)
        reference = reference_of(entry, runs)

        def lacking(needs: list[_Need]) -> list[_Need]:
            if not needs:
                return []
            held = {
                (run.origin, run.solver, run.seed)
                for run in runs
                if run.version == self.versions.get(run.solver)
                and run not in self.retried
                and stands_for(run, needs[0].limit, reference, anytime=self.solvers[run.solver].anytime)
            }
            return [need for need in needs if need[:3] not in held]

        if not (takers := self.takers[entry.kind]):
            return []
        timed = lacking(
            [_Need(Origin.TIMED, spec, seed, limit) for seed in range(self.campaign.runs) for spec in takers]
        )
        if (entry.size > LARGE and self.campaign.runs) or (reference and reference.proven):
            return timed
        provers = [spec for spec in takers if self.solvers[spec].exact]
        finders = [*provers[:1], REFERENCE_SOLVER if entry.is_tsp else SHOP_REFERENCE_SOLVER]
        finding = [_Need(Origin.REFERENCE, spec, REFERENCE_SEED, REFERENCE_LIMITS * limit) for spec in finders]
        return lacking(finding)[:1] + timed

    def _next_job(self, machine: str) -> Job | None:
        return self._job_from(self.waiting[machine], machine) or self._job_from(self.waiting[None], machine)

    def _job_from(self, waiting: deque[Entry], machine: str) -> Job | None:
        while waiting:
            entry = waiting[0]
            if waiting is self.waiting[None] and not self.campaign.effort:
                self.homes[entry.id] = machine
                self.waiting[machine].append(waiting.popleft())
                return self._next_job(machine)
            needs = self._needs(entry)
            if needs and needs[0].origin is Origin.REFERENCE:
                needs = needs[:1]  # The timed runs wait for their target.
            started = {need for other, need in self.underway.values() if other.id == entry.id}
            if need := next((need for need in needs if need not in started), None):
                solver, target = self.solvers[need.solver], self._target(entry, need)
                guide = CostGuide.wanted_by(solver)
                job = Job(self._problem(entry), solver, need.seed, need.limit, target, doubts_target=True, guide=guide)
                self.underway[job] = (entry, need)
                return job
            waiting.popleft()
        return None

    def _problem(self, entry: Entry) -> Problem:
        if self.loaded is None or self.loaded[0] != entry.id:
            self.loaded = entry.id, self.workspace.instance(entry).problem
        return self.loaded[1]

    def _target(self, entry: Entry, need: _Need) -> float | None:
        reference = reference_of(entry, self.runs[entry.id])
        if reference and (reference.proven or (need.origin is Origin.TIMED and reference.taken_as_optimum)):
            return reference.cost
        return None

    def _store(self, entry: Entry, need: _Need, job: Job, run: Run) -> None:
        run = _on_real_roads(run, job.problem)
        record = StoredRun.of(job, run, entry.id, need.origin, self.versions[need.solver])
        self.runs[entry.id].append(self.workspace.add_run(record, run.trace, run.solution))
        if need.origin is Origin.TIMED:
            self.executed.append((entry.id, need))
            self.failed += run.status.failed
            if self.campaign.effort and run.status.measured and run.seconds and run.effort is None:
                raise no_effort(need.solver)
        if run.status.failed:
            self.failures[need.solver, run.message] += 1

    def _warn(self) -> None:
        for (solver, message), count in self.failures.most_common(5):
            log.warning("%s failed in %d runs, which --retry-failed repeats: %s", solver, count, message)
        stale: set[str] = set()
        for entry in self.entries:
            reference = reference_of(entry, self.runs[entry.id])
            if reference and entry.optimum not in (None, reference.cost):
                log.warning(
                    "%s: runs contradict the given optimum %s; using %s.", entry.name, entry.optimum, reference.cost
                )
            if not reference and entry.metric == "EXPLICIT" and any(run.status.measured for run in self.runs[entry.id]):
                log.warning("%s: no run found a tour that avoids the missing roads, so none is solved.", entry.name)
            costs = sorted(run.cost for run in self.runs[entry.id] if run.cost is not None)
            if reference and len(costs) > 2 and costs[0] == costs[2] and not reaches(costs[0], reference.cost):
                log.warning(
                    "%s: runs agree on %s, so its given optimum %s may be too low.", entry.name, costs[0], entry.optimum
                )
            stale |= outdated(self.runs[entry.id], reference) - set(self.timed)
        if stale:
            log.warning("a reference was beaten, so run `tspsel label --solvers %s` again.", ",".join(sorted(stale)))

    def _tally(self, needs: dict[Entry, list[_Need]], interrupted: bool) -> Tally:
        missing = {(entry.id, need) for entry in needs for need in needs[entry] if need.origin is Origin.TIMED}
        wanted = sum(len(self.takers[entry.kind]) for entry in self.entries) * self.campaign.runs
        stranded = {
            entry for waiting in self.waiting.values() for entry in waiting if not interrupted and self._needs(entry)
        }
        for home, count in Counter(self.homes[entry.id] for entry in stranded).items():
            log.warning(
                "%d instances lack runs, but were timed on another kind of machine (%s). Label them there, set "
                "TSPSEL_MACHINE to that name if this one is as fast, or `tspsel remove --solver` their runs.",
                count,
                home,
            )
        reused = wanted - len(missing.union(self.executed))
        return Tally(len(self.executed), reused, self.failed, interrupted, len(stranded))


def label(
    workspace: Workspace, entries: Sequence[Entry], campaign: Campaign, jobs: int, scheduler: str | None = None
) -> Tally:
    for solver in campaign.solvers:
        if others := [entry for entry in entries if not solver.takes(entry.kind)]:
            kind = "tours" if others[0].is_tsp else "job shops"
            log.warning("%s does not solve %s, so it leaves out %d instances.", solver.spec, kind, len(others))
    with workspace.measuring():
        labelling = Labelling(workspace, entries, campaign)
        with executor_for(jobs, scheduler) as executor:
            return labelling.carry_out(executor)


def _on_real_roads(run: Run, problem: Problem) -> Run:
    """A tour over a missing road is no solution, so its cost must not become a reference or an excess."""
    if not problem.lacks_roads:
        return run
    ceiling = problem.greatest_feasible_cost()
    if trace := [improvement for improvement in run.trace if improvement.cost <= ceiling]:
        return replace(run, trace=trace)
    return replace(run, trace=[], solution=None, status=Status.FINISHED if run.status is Status.SOLVED else run.status)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
