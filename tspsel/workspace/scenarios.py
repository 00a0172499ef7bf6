"""Loads a scenario from one source of results. Sources never mix, because times from elsewhere do not compare."""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

from tspsel.errors import TspselError
from tspsel.scenario import Runs, Scenario
from tspsel.scenario.runs import Traces
from tspsel.wording import command, option
from tspsel.workspace.records import InstanceRecord
from tspsel.workspace.references import best_known
from tspsel.workspace.results import NoResults, Query, RunScorer, ScoredRuns, chosen_solvers
from tspsel.workspace.store import Workspace

log = logging.getLogger(__name__)


def load_scenario(workspace: Workspace, query: Query, *, traces: bool = True) -> Scenario:
    """Only plans and anytime curves need `traces`, which take a while to read from a large workspace."""
    loader, task = _Loader(workspace, query, traces and query.task.chooses_solvers), query.task
    found, faults = list[Scenario](), list[TspselError]()
    for load in (load for source in task.sources(query.source) for load in loader.loaders(source)):
        try:
            found.append(load())
        except NoResults as fault:
            faults += filter(None, [fault.reason])
    # Labels of hardness say nothing of any solver, so naming a solver or a measure asks for runs.
    if (query.solvers or not query.is_timed) and (faults or len(found) > 1):
        found = [scenario for scenario in found if scenario.labels is None or scenario.solvers]
    if not found:
        raise next(iter(faults), None) or TspselError(
            f"no solver results are stored yet. Run {command('label', solvers='eax,lkh')} first, "
            f"or bring yours with {command('import', runs=...)} or {command('import', labels=...)}."
        )
    scenario = max(found, key=task.preference)
    if len(found) > 1:
        log.warning(
            f"there are results from several sources, which never mix; using {option('source', scenario.source)}."
        )
    return scenario


class _Loader:
    def __init__(self, workspace: Workspace, query: Query, traces: bool) -> None:
        self.workspace, self.query, self.traces = workspace, query, traces
        self.records, self.runs = workspace.records(*query.sets), workspace.runs(*query.sets)
        self.folds, self.sets = workspace.annotations("fold", *query.sets), workspace.sets_of(*query.sets)
        self.features = workspace.features(*query.sets)

    def loaders(self, source: str) -> list[Callable[[], Scenario]]:
        scorer = RunScorer(self.workspace, self.query, self.records, self.runs)
        return {
            "measured": [lambda: self._of_runs(source, scorer.measured())],
            "imported": [
                lambda: self._of_runs(source, scorer.measured_elsewhere()),
                lambda: self._of_runs(source, scorer.given()),
            ],
            "labels": [self._of_labels],
            "optima": [self._of_optima],
        }[source]

    def _scenario(
        self, source: str, solvers: list[str], records: Collection[InstanceRecord], **results: Any
    ) -> Scenario:
        folds = (set(self.folds.get(record.id, {}).values()) for record in records)
        instances: dict[str, Any] = {
            "names": np.array([record.name for record in records], object),
            "digests": np.array([record.digest for record in records], object),
            "sets": np.fromiter((self.sets[record.id] for record in records), object),
            "has_content": np.array([record.has_content for record in records], bool),
            "kinds": np.array([record.kind for record in records], object),
            "sizes": np.array([record.size for record in records], np.int64),
            "groups": np.array([record.group or record.digest for record in records], object),
            "folds": np.array(["" if len(names) > 1 else next(iter(names), None) for names in folds], object),
            "features": np.fromiter((self.features.get(record.id) for record in records), object),
            "by_excess": np.zeros(len(records), bool),
            "runs": Runs.of("", [()] * len(records), 0),
        }
        return Scenario(source, solvers, **instances | results, left_out=len(self.records) - len(records))

    def _of_runs(self, source: str, scored: ScoredRuns) -> Scenario:
        rows = scored.instances.values()
        runs = Runs.of(self.query.measure, [row.scores for row in rows], len(scored.solvers))
        if self.traces and runs.are_timed and (ids := [run for row in rows for run in row.run_ids]):
            improvements, spans = self.workspace.traces(ids)
            references = np.repeat([row.reference for row in rows], runs.counts.sum(axis=1)).repeat(
                np.diff(spans)[:, 0]
            )
            excesses = (improvements[:, 1] - references) / np.where(references, np.abs(references), 1.0)
            runs = replace(runs, traces=Traces(improvements[:, 0].copy(), excesses, spans))
        details = {"by_excess": np.array([row.by_excess for row in rows], bool), "versions": scored.versions}
        return self._scenario(source, scored.solvers, scored.instances, runs=runs, machines=scored.machines, **details)

    def _of_labels(self) -> Scenario:
        query, labels = self.query, {}
        stored = self.workspace.annotations(query.task.name, *query.sets)
        present = {label for given in stored.values() for label in given.values()}
        if not present or (query.task.chooses_solvers and not query.is_timed):
            raise NoResults
        solvers = chosen_solvers(query.solvers, present) if query.task.chooses_solvers else []
        for record in self.records:
            given = stored.get(record.id, {})
            if len(set(given.values())) > 1:
                conflict = f"the sets {' and '.join(given)} label {record.name} differently."
                raise NoResults(TspselError(f"{conflict} Choose one with {option('set')}."))
            if (label := next(iter(given.values()), None)) in (solvers or present):
                labels[record] = label
        return self._scenario("labels", solvers, labels, labels=np.array(list(labels.values()), object))

    def _of_optima(self) -> Scenario:
        known = {}
        for record in self.records:
            reference = best_known(record, self.runs[record.id])
            if reference and reference.cost > 0:
                known[record] = reference
        if not known:
            advice = f"Run {command('label', solvers='cpsat')}, or {command('import', optima=...)}."
            raise TspselError(f"no optimum above 0 is known yet. {advice}")
        if unproven := sum(not reference.proven for reference in known.values()):
            log.warning("%d of the %d optima are only the best costs found.", unproven, len(known))
        return self._scenario(
            "optima", [], known, optima=np.array([reference.cost for reference in known.values()], float)
        )
