"""A workspace's instances, runs and features as data frames."""

from collections import defaultdict
from operator import attrgetter
from typing import cast

import numpy as np
import pandas as pd

from tspsel.models import Model
from tspsel.models.rf import RandomForest
from tspsel.running import Status
from tspsel.scenario.limits import has_target
from tspsel.workspace.encoding import build_inputs
from tspsel.workspace.records import InstanceRecord, Origin, StoredRun
from tspsel.workspace.references import Reference, best_known, horizon, is_stale, penalised_cost, reached, reference_of
from tspsel.workspace.results import latest_versions
from tspsel.workspace.store import Workspace

_INSTANCE_COLUMNS = ["instance", "set", "kind", "size", "metric", "best_cost", "proven", "group", "fold"]
_RUN_FIELDS = ["solver", "version", "seed", "status", "seconds", "time_limit", "cost", "effort", "machine"]


def instance_frame(workspace: Workspace, sets: tuple[str, ...]) -> pd.DataFrame:
    runs, folds, rows = workspace.runs(*sets), workspace.annotations("fold", *sets), []
    for record, set_name in _members(workspace, sets):
        cost, proven, _ = best_known(record, runs[record.id]) or (np.nan, False, False)
        fold = folds.get(record.id, {}).get(set_name)
        rows.append((record.name, set_name, record.kind, record.size, record.metric, cost, proven, record.group, fold))
    return pd.DataFrame(rows, columns=_INSTANCE_COLUMNS)


def run_frame(workspace: Workspace, sets: tuple[str, ...]) -> pd.DataFrame:
    """Each run appears once. A run that was made here is listed under the first set that holds its instance."""
    runs, places, rows = workspace.runs(*sets), defaultdict[str, dict[str, InstanceRecord]](dict), []
    for record, set_name in _members(workspace, sets):
        places[record.digest][set_name] = record
    owners = {run.set_name for own in runs.values() for run in own}
    versions = {owner: latest_versions(runs, owner) for owner in owners}
    for by_set in places.values():
        first_set, record = next(iter(by_set.items()))
        own = runs[record.id]
        references = {owner: reference_of(record, own, owner) for owner in {run.set_name for run in own}}
        labels = _labelling_runs(record, own, references, versions)
        for run in (run for run in own if run.origin is not Origin.REFERENCE):
            reference, set_name = references[run.set_name], run.set_name or first_set
            ended = run.status in (Status.SOLVED, Status.FINISHED)
            solved = ended if run.origin is Origin.GIVEN else reached(run, reference)
            par10 = penalised_cost(run, solved, run.time_limit or 0.0, "seconds") if run.id in labels else np.nan
            excess = run.cost / reference.cost - 1 if reference and reference.cost and run.cost is not None else np.nan
            place = by_set[set_name].name, set_name, record.size, "imported" if run.set_name else "measured"
            rows.append((*place, *attrgetter(*_RUN_FIELDS)(run), solved, excess, par10))
    frame = pd.DataFrame(rows, columns=["instance", "set", "size", "source", *_RUN_FIELDS, "solved", "excess", "par10"])
    return frame.astype({"status": str, "seed": "Int64", "effort": "Int64", "cost": float, "time_limit": float})


def _labelling_runs(
    record: InstanceRecord,
    runs: list[StoredRun],
    references: dict[str | None, Reference | None],
    versions: dict[str | None, dict[str, str]],
) -> set[int | None]:
    """The ids of the runs that have a PAR10. Of a seed's runs, only the one that covers the longest limit has."""
    measured, longest = [run for run in runs if run.status.measured], {}
    for run in sorted(measured, key=lambda run: horizon(run, references[run.set_name])):
        reference = references[run.set_name]
        is_current = run.origin is Origin.TIMED and run.version == versions[run.set_name][run.solver]
        if (
            is_current
            and not is_stale(run, reference)
            and (has_target(record.size) or (reference and reference.proven))
        ):
            longest[run.set_name, run.solver, run.seed] = run.id
    return {*longest.values(), *(run.id for run in measured if run.origin is Origin.GIVEN)}


def feature_frame(workspace: Workspace, sets: tuple[str, ...], jobs: int) -> pd.DataFrame:
    features, _ = timed_features(workspace, workspace.records(*sets), jobs)
    members = {(record.name, name): record.digest for record, name in _members(workspace, sets)}
    names = pd.DataFrame(list(members), list(members.values()), ["instance", "set"])
    return names.join(features, how="inner").reset_index(drop=True)


def timed_features(workspace: Workspace, records: list[InstanceRecord], jobs: int) -> tuple[pd.DataFrame, pd.Series]:
    """The features of the instances that have them, and the CPU seconds that they took. Both are indexed by digest."""
    model = cast(RandomForest, Model.load("rf"))
    _, examples = build_inputs(workspace, model, [record.digest for record in records], jobs)
    features = pd.DataFrame(list(map(model.by_name, examples)), index=list(examples.digests))
    return features, pd.Series(examples.seconds, features.index)


def _members(workspace: Workspace, sets: tuple[str, ...]) -> list[tuple[InstanceRecord, str]]:
    """Each instance with the name of a set, once for each set that holds it."""
    return [(record, name) for name in sets or workspace.sets() for record in workspace.records(name)]
