"""Prunes a workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tspsel.errors import unknown
from tspsel.solvers import Solver
from tspsel.workspace import Origin, Workspace
from tspsel.workspace.inputs import forget_inputs
from tspsel.workspace.shelf import Shelf


@dataclass(frozen=True)
class Removal:
    description: str
    instances: int = 0
    runs: int = 0
    models: int = 0


def remove(
    folder: Path, sets: tuple[str, ...], solver: str | None, model: str | None, confirm: Callable[[Removal], None]
) -> Removal:
    """`confirm` hears what would go, and raises to keep it."""
    if model:
        shelf = Shelf(folder)
        if model not in shelf.names():
            raise unknown("trained model", model, shelf.names())
        confirm(removal := Removal(f"the model {model}", models=1))
        shelf.path(model).unlink()
        return removal
    with Workspace.open(folder) as workspace, workspace.measuring():
        if solver:
            return _remove_runs(workspace, sets, solver, confirm)
        assert sets
        return _remove_sets(workspace, sets, confirm)


def _remove_runs(
    workspace: Workspace, sets: tuple[str, ...], solver: str, confirm: Callable[[Removal], None]
) -> Removal:
    stored = workspace.runs(*sets)
    runs = [run for entry in workspace.entries(*sets) for run in stored[entry.id] if run.origin is not Origin.REFERENCE]
    spelling = Solver.spelling_among(solver, {run.solver for run in runs})
    doomed = [run for run in runs if run.solver == spelling]
    where = f" on {_named(sets)}" if sets else ""
    confirm(removal := Removal(f"{len(doomed)} runs of {spelling}{where}", runs=len(doomed)))
    workspace.remove_runs(doomed)
    return removal


def _remove_sets(workspace: Workspace, sets: tuple[str, ...], confirm: Callable[[Removal], None]) -> Removal:
    entries, stored = workspace.entries(*sets), workspace.runs(*sets)
    shared = {
        instance for other in workspace.sets() if other not in sets for instance in workspace.names(other).values()
    }
    own = [entry for entry in entries if entry.id not in shared]
    runs = [run for entry in entries for run in stored[entry.id] if entry.id not in shared or run.set_name in sets]
    count = sum(run.origin is not Origin.REFERENCE for run in runs)
    kept = f" ({len(entries) - len(own)} instances stay in other sets)" if len(own) < len(entries) else ""
    confirm(removal := Removal(f"{_named(sets)}, with {len(own)} instances and {count} runs{kept}", len(own), count))
    with workspace.transaction():
        for name in sets:
            workspace.remove_set(name)
    forget_inputs(workspace.folder, [entry.digest for entry in own])
    return removal


def _named(sets: tuple[str, ...]) -> str:
    return f"the set {sets[0]}" if len(sets) == 1 else f"the sets {' and '.join(sets)}"
