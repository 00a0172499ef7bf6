"""Each stored run as a row of a table, scored by itself at its own limit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from tspsel.running import Status
from tspsel.scenario.limits import has_target
from tspsel.workspace.records import InstanceRecord, Origin, StoredRun
from tspsel.workspace.references import Reference, horizon, is_stale, penalised_cost, reached, reference_of
from tspsel.workspace.results import latest_versions
from tspsel.workspace.store import Workspace


def run_rows(workspace: Workspace, sets: tuple[str, ...]) -> Iterator[tuple[InstanceRecord, StoredRun, dict[str, Any]]]:
    """Each run appears once. A run that was made here is listed under the first set that holds its instance."""
    runs, places = workspace.runs(*sets), defaultdict[int, dict[str, InstanceRecord]](dict)
    for record, set_name in workspace.members(*sets):
        places[record.id][set_name] = record
    owners = {run.set_name for own in runs.values() for run in own}
    versions = {owner: latest_versions(runs, owner) for owner in owners}
    for by_set in places.values():
        first_set, record = next(iter(by_set.items()))
        own = runs[record.id]
        references = {owner: reference_of(record, own, owner) for owner in {run.set_name for run in own}}
        labels = _labelling_runs(record, own, references, versions)
        for run in own:
            set_name = run.set_name or first_set
            place = {"instance": by_set[set_name].name, "set": set_name, "size": record.known_size}
            yield record, run, run._asdict() | place | _scores(run, references[run.set_name], run.id in labels)


def _scores(run: StoredRun, reference: Reference | None, is_label: bool) -> dict[str, Any]:
    is_given = run.origin is Origin.GIVEN
    solved = run.status in (Status.SOLVED, Status.FINISHED) if is_given else reached(run, reference)
    return {
        "source": "imported" if run.set_name else "measured",
        "solved": solved,
        "seconds": run.seconds if solved else run.seconds_used,
        "seconds_to_best": None if is_given else run.seconds,
        "excess": run.cost / reference.cost - 1 if reference and reference.cost and run.cost is not None else np.nan,
        "par10": penalised_cost(run, solved, run.time_limit or 0.0, "seconds") if is_label else np.nan,
    }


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
