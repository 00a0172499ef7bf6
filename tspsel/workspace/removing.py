"""Removes sets, runs or models from a workspace."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tspsel.errors import TspselError, unknown
from tspsel.selection.model_files import ModelStore
from tspsel.solvers import Solver
from tspsel.wording import option, printable
from tspsel.workspace.inputs import forget_inputs
from tspsel.workspace.records import Origin
from tspsel.workspace.store import Workspace


@dataclass(frozen=True)
class RemoveResult:
    """What `remove` answers: the numbers of things that were removed."""

    description: str
    instances: int = 0
    runs: int = 0
    models: int = 0


def remove(
    folder: Path, sets: tuple[str, ...], solver: str | None, model: str | None, confirm: Callable[[RemoveResult], None]
) -> RemoveResult:
    """`confirm` is told what would be removed, and raises an error to keep it."""
    if bool(model) == bool(sets or solver):
        choices = f"{option('set')}, {option('solver')} (perhaps with {option('set')}), or {option('model')}"
        raise TspselError(f"say what to remove: {choices}.")
    if model:
        store = ModelStore(folder)
        if model not in store.names():
            raise unknown("trained model", model, store.names())
        confirm(removal := RemoveResult(f"the model {model}", models=1))
        store.path(model).unlink()
        return removal
    with Workspace.open(folder) as workspace, workspace.measuring():
        if solver:
            return _remove_runs(workspace, sets, solver, confirm)
        return _remove_sets(workspace, sets, confirm)


def _remove_runs(
    workspace: Workspace, sets: tuple[str, ...], solver: str, confirm: Callable[[RemoveResult], None]
) -> RemoveResult:
    stored = workspace.runs(*sets)
    runs = [
        run for record in workspace.records(*sets) for run in stored[record.id] if run.origin is not Origin.REFERENCE
    ]
    spelling = Solver.spelling_among(solver, {run.solver for run in runs})
    chosen = [run for run in runs if run.solver == spelling]
    where = f" on {_named(sets)}" if sets else ""
    confirm(removal := RemoveResult(f"{len(chosen)} runs of {spelling}{where}", runs=len(chosen)))
    workspace.remove_runs(chosen)
    return removal


def _remove_sets(workspace: Workspace, sets: tuple[str, ...], confirm: Callable[[RemoveResult], None]) -> RemoveResult:
    records, stored = workspace.records(*sets), workspace.runs(*sets)
    shared = {
        instance for other in workspace.sets() if other not in sets for instance in workspace.names(other).values()
    }
    own = [record for record in records if record.id not in shared]
    runs = [run for record in records for run in stored[record.id] if record.id not in shared or run.set_name in sets]
    count = sum(run.origin is not Origin.REFERENCE for run in runs)
    kept = f" ({len(records) - len(own)} instances stay in other sets)" if len(own) < len(records) else ""
    confirm(
        removal := RemoveResult(f"{_named(sets)}, with {len(own)} instances and {count} runs{kept}", len(own), count)
    )
    with workspace.transaction():
        for name in sets:
            workspace.remove_set(name)
    forget_inputs(workspace.folder, [record.digest for record in own])
    return removal


def _named(sets: tuple[str, ...]) -> str:
    return f"the set {sets[0]}" if len(sets) == 1 else f"the sets {' and '.join(sets)}"


def ask_user(result: RemoveResult) -> None:
    print(f"Remove {printable(result.description)}? [y/N] ", end="", file=sys.stderr, flush=True)
    with suppress(EOFError):
        if input().strip().lower() in ("y", "yes"):
            return
    raise TspselError(f"nothing was removed. Answer y, or give {option('yes', True)}.")
