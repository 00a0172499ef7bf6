"""What a workspace holds."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tspsel.running import Status
from tspsel.selection.model_files import ModelStore
from tspsel.workspace.references import reference_from
from tspsel.workspace.store import Workspace


@dataclass
class WorkspaceStatus:
    """What `status` answers."""

    instances: int = 0
    runs: int = 0
    """Timed and imported runs, not those made to find a reference."""
    sets: dict[str, int] = field(default_factory=dict)
    """The number of instances in each set."""
    outcomes: list[dict[str, Any]] = field(default_factory=list)
    """The number of `runs` for each `solver`, `origin` and `status`."""
    failures: list[dict[str, Any]] = field(default_factory=list)
    """The commonest few messages of failed runs."""
    references: dict[str, int] = field(default_factory=lambda: {"proven": 0, "unproven": 0})
    """How many instances have a proven optimum, and how many only a best cost found."""
    models: list[dict[str, Any]] = field(default_factory=list)


def workspace_status(folder: Path, *sets: str) -> WorkspaceStatus:
    found = WorkspaceStatus()
    for trained in ModelStore(folder).newest_first():
        card = trained.card
        found.models.append(
            {
                "name": trained.name,
                "model": card.model,
                "task": card.task,
                "solvers": card.solvers,
                "beats_baseline": card.beats_baseline,
                "provenance": card.provenance,
            }
        )
    if not Workspace.exists(folder):
        return found
    with Workspace.open(folder) as workspace:
        if not (sizes := workspace.sets()):
            return found
        records, outcomes, costs = workspace.records(*sets), workspace.outcomes(*sets), workspace.best_costs()
    found.instances = len(records)
    found.sets = {name: sizes[name] for name in sets or sizes}
    counts: Counter[tuple[str, str, str]] = Counter()
    failures: Counter[tuple[str, str]] = Counter()
    for solver, imported, status, message, count in outcomes:
        counts[solver, "imported" if imported else "measured", status] += count
        if Status(status).failed:
            failures[solver, message] += count
    found.runs = counts.total()
    for (solver, origin, status), count in sorted(counts.items()):
        found.outcomes.append({"solver": solver, "origin": origin, "status": status, "runs": count})
    for (solver, message), count in failures.most_common(5):
        found.failures.append({"solver": solver, "message": message, "runs": count})
    for record in records:
        best = min((cost for cost in costs[record.id].values() if cost is not None), default=None)
        if reference := reference_from(record, best, costs[record.id]):
            found.references["proven" if reference.proven else "unproven"] += 1
    return found
