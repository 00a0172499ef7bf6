"""What a workspace holds."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tspsel.running import Status
from tspsel.study.references import reference_from
from tspsel.workspace import Workspace
from tspsel.workspace.shelf import Shelf


@dataclass
class Inventory:
    instances: int = 0
    runs: int = 0
    """Timed and imported runs, not those made to find a reference."""
    sets: dict[str, int] = field(default_factory=dict)
    outcomes: list[dict[str, Any]] = field(default_factory=list)
    failures: list[dict[str, Any]] = field(default_factory=list)
    """The commonest few."""
    references: dict[str, int] = field(default_factory=lambda: {"proven": 0, "unproven": 0})
    models: list[dict[str, Any]] = field(default_factory=list)


def take_inventory(folder: Path, *sets: str) -> Inventory:
    inventory = Inventory()
    for trained in Shelf(folder).newest_first():
        card = trained.card
        inventory.models.append(
            {
                "name": trained.name,
                "model": card.model,
                "solvers": card.solvers,
                "beats_baseline": card.beats_baseline,
            }
        )
    if not Workspace.exists(folder):
        return inventory
    with Workspace.open(folder) as workspace:
        if not (sizes := workspace.sets()):
            return inventory
        entries, outcomes, costs = workspace.entries(*sets), workspace.outcomes(*sets), workspace.best_costs()
    inventory.instances = len(entries)
    inventory.sets = {name: sizes[name] for name in sets or sizes}
    counts: Counter[tuple[str, str, str]] = Counter()
    failures: Counter[tuple[str, str]] = Counter()
    for solver, imported, status, message, count in outcomes:
        counts[solver, "imported" if imported else "measured", status] += count
        if Status(status).failed:
            failures[solver, message] += count
    inventory.runs = counts.total()
    for (solver, origin, status), count in sorted(counts.items()):
        inventory.outcomes.append({"solver": solver, "origin": origin, "status": status, "runs": count})
    for (solver, message), count in failures.most_common(5):
        inventory.failures.append({"solver": solver, "message": message, "runs": count})
    for entry in entries:
        best = min((cost for cost in costs[entry.id].values() if cost is not None), default=None)
        if reference := reference_from(entry, best, costs[entry.id]):
            inventory.references["proven" if reference.proven else "unproven"] += 1
    return inventory
