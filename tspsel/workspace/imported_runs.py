"""Stores the rows of a user's table of runs."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from tspsel.formats.files import FormatError
from tspsel.formats.results import RunRow
from tspsel.running import Status
from tspsel.wording import option
from tspsel.workspace.import_spec import ImportSpec
from tspsel.workspace.records import Origin, StoredRun
from tspsel.workspace.store import Workspace

log = logging.getLogger(__name__)


def with_timeouts(rows: list[RunRow], cutoff: float | None) -> list[RunRow]:
    """A run that gave up early must not score as a quick one, so its own seconds cannot be its limit."""
    longest = max((row.seconds for row in rows), default=0.0)
    if not cutoff and any(row.status == "unsolved" and not row.limit for row in rows):
        log.warning(
            f"unsolved runs count as timeouts at the table's longest time, {longest:g} s. {option('cutoff')} sets it."
        )
    return [
        row._replace(status="timeout", limit=row.limit or longest) if row.status == "unsolved" else row for row in rows
    ]


def add_runs(workspace: Workspace, spec: ImportSpec, rows: Iterable[tuple[int, RunRow]]) -> int:
    """Takes each row with its instance, and returns how many are new. So a table may be imported again as it grows."""
    stored, offered, added = defaultdict(list), defaultdict(list), 0
    for runs in workspace.runs(spec.set_name).values():
        for run in (run for run in runs if run.set_name):
            stored[run.instance, run.solver, run.origin is Origin.REFERENCE].append(run)
    for instance, row in rows:
        offered[instance, row.solver, row.origin == "reference"].append((_as_run(spec, instance, row), row))
    for key, offers in offered.items():
        old, new = Counter(map(_identity, stored[key])), Counter(_identity(run) for run, _ in offers)
        # Without seeds all timeouts look alike, so only the runs as a whole show whether they are new repeats.
        are_other_repeats = not (old <= new or new <= old)
        if are_other_repeats:
            log.warning(
                "the set already has other runs of %s; both count. To replace them, `remove` them first.", key[1]
            )
        unmatched = defaultdict(list)
        for run in stored[key]:
            if run.seed is not None or not are_other_repeats:
                unmatched[_identity(run)].append(run.id)
        for run, row in offers:
            same = unmatched[_identity(run)]
            added += not same
            workspace.add_run(run._replace(id=same.pop() if same else None), row.trace, row.solution)
    return added


def _as_run(spec: ImportSpec, instance: int, row: RunRow) -> StoredRun:
    status, limit, cutoff = Status(row.status), row.limit, spec.cutoff
    if cutoff and (status is Status.TIMEOUT or (status.measured and row.seconds >= cutoff)):
        status, limit = Status.TIMEOUT, cutoff
    limit = limit or cutoff
    if status is Status.TIMEOUT and not (limit := limit or row.seconds):
        raise FormatError(f"a timeout needs its seconds, a limit, or {option('cutoff')}.", row.line)
    given = {name: value for name, value in row._asdict().items() if name in StoredRun._fields and value is not None}
    own = {"instance": instance, "origin": Origin(row.origin), "status": status, "time_limit": limit}
    fields: dict[str, Any] = {"seconds_used": row.seconds, "set_name": spec.set_name} | given | own
    return StoredRun(**fields)


def _identity(run: StoredRun) -> tuple:
    return run.instance, run.origin, run.solver, run.version, run.seed, run.seconds, run.cost
