"""What a workspace holds."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tspsel.study.references import reference_of
from tspsel.workspace import Origin, Workspace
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


def take_inventory(folder: Path, set_name: str | None = None) -> Inventory:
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
        if not (sets := workspace.sets()):
            return inventory
        entries, runs = workspace.entries(set_name), workspace.runs(set_name)
    inventory.instances = len(entries)
    inventory.sets = {set_name: sets[set_name]} if set_name else sets
    counted = [run for entry in entries for run in runs[entry.id] if run.origin is not Origin.REFERENCE]
    inventory.runs = len(counted)
    for (solver, origin, status), count in sorted(
        Counter((run.solver, "imported" if run.set_name else "measured", run.status) for run in counted).items()
    ):
        inventory.outcomes.append({"solver": solver, "origin": origin, "status": status, "runs": count})
    for (solver, message), count in Counter(
        (run.solver, run.message) for run in counted if run.status.failed
    ).most_common(5):
        inventory.failures.append({"solver": solver, "message": message, "runs": count})
    for entry in entries:
        if reference := reference_of(entry, runs[entry.id]):
            inventory.references["proven" if reference.proven else "unproven"] += 1
    return inventory
