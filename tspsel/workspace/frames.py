"""A workspace's instances, runs and features as data frames."""

from typing import cast

import numpy as np
import pandas as pd

from tspsel.formats.feature_tables import COST_COLUMNS
from tspsel.models import Model
from tspsel.models.rf import RandomForest
from tspsel.workspace.encoding import build_inputs
from tspsel.workspace.records import InstanceRecord, Origin
from tspsel.workspace.references import best_known
from tspsel.workspace.run_rows import run_rows
from tspsel.workspace.store import Workspace

_INSTANCE_COLUMNS = ["instance", "set", "kind", "size", "metric", "best_cost", "proven", "group", "fold"]
_RUN_COLUMNS = [
    *("instance", "set", "size", "source", "solver", "version", "seed", "status", "seconds", "seconds_to_best"),
    *("time_limit", "cost", "effort", "machine", "solved", "excess", "par10"),
]


def instance_frame(workspace: Workspace, sets: tuple[str, ...]) -> pd.DataFrame:
    runs, folds, rows = workspace.runs(*sets), workspace.annotations("fold", *sets), []
    for record, set_name in workspace.members(*sets):
        cost, proven, _ = best_known(record, runs[record.id]) or (np.nan, False, False)
        facts = record.kind, record.known_size, record.metric or None, cost, proven, record.group
        rows.append((record.name, set_name, *facts, folds.get(record.id, {}).get(set_name)))
    return pd.DataFrame(rows, columns=_INSTANCE_COLUMNS)


def run_frame(workspace: Workspace, sets: tuple[str, ...]) -> pd.DataFrame:
    rows = (cells for _, run, cells in run_rows(workspace, sets) if run.origin is not Origin.REFERENCE)
    frame = pd.DataFrame([[cells[column] for column in _RUN_COLUMNS] for cells in rows], columns=_RUN_COLUMNS)
    numbers = dict.fromkeys(["cost", "time_limit", "seconds_to_best"], float)
    return frame.astype({"status": str, "seed": "Int64", "effort": "Int64", **numbers})


def feature_frame(workspace: Workspace, sets: tuple[str, ...], jobs: int) -> pd.DataFrame:
    """An imported feature takes the place of a computed one that has the same name."""
    records = workspace.records(*sets)
    computed, imported = timed_features(workspace, records, jobs)[0], imported_features(workspace, records, sets)
    imported = imported.drop(columns=list(COST_COLUMNS))
    features = imported.combine_first(computed)[list(dict.fromkeys([*computed.columns, *imported.columns]))]
    members = {(record.name, name): record.digest for record, name in workspace.members(*sets)}
    names = pd.DataFrame(list(members), list(members.values()), ["instance", "set"])
    return names.join(features, how="inner").reset_index(drop=True)


def timed_features(workspace: Workspace, records: list[InstanceRecord], jobs: int) -> tuple[pd.DataFrame, pd.Series]:
    """The features of the instances that have them, and the CPU seconds that they took. Both are indexed by digest."""
    model = cast(RandomForest, Model.load("rf"))
    _, examples = build_inputs(workspace, model, [record.digest for record in records if record.has_content], jobs)
    features = pd.DataFrame(list(map(model.by_name, examples)), index=list(examples.digests))
    return features, pd.Series(examples.seconds, features.index)


def imported_features(workspace: Workspace, records: list[InstanceRecord], sets: tuple[str, ...]) -> pd.DataFrame:
    """Indexed by digest. The last columns are `COST_COLUMNS`."""
    stored = workspace.features(*sets)
    given = {record.digest: stored[record.id] for record in records if record.id in stored}
    values = pd.DataFrame([features.values for features in given.values()], list(given), dtype=float)
    return values.join(pd.DataFrame([features[1:] for features in given.values()], list(given), list(COST_COLUMNS)))
