"""The Python API: the one-instance commands as functions."""

import logging
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from numpy.typing import ArrayLike

from tspsel.errors import TspselError, unknown
from tspsel.formats import Instance, ReadOptions, read_instance
from tspsel.formats.reading import read_object
from tspsel.formats.roads import settle_roads
from tspsel.problems import JobShop, Tsp
from tspsel.solvers import Solver
from tspsel.study import predicting, selecting, solving
from tspsel.study.advisers import Advisers
from tspsel.study.predicting import Prediction
from tspsel.study.selecting import Selection
from tspsel.study.solving import Interrupted, Solution, Terms

__all__ = [
    "Instance",
    "Interrupted",
    "JobShop",
    "Prediction",
    "Selection",
    "Solution",
    "Tsp",
    "predict",
    "read",
    "select",
    "solve",
]

log = logging.getLogger(__name__)

Source: TypeAlias = str | os.PathLike[str] | Instance | Tsp | JobShop | ArrayLike


def read(
    source: Source,
    *,
    xy: Sequence[str | int] = (),
    latlon: Sequence[str | int] = (),
    id: str | None = None,
    key: str | None = None,
    index: int | None = None,
    no_road: float | None = None,
) -> Instance:
    """An instance from a file, a data frame, n x 2 or n x 3 coordinates with real distances, or a square matrix.

    The options are those of the commands, for sources that leave a choice. The instance's notes are also logged.
    """
    reading = ReadOptions(_columns(xy), _columns(latlon), id, key, index, no_road)
    if isinstance(source, Instance | Tsp | JobShop):
        if reading != ReadOptions(no_road=no_road):
            raise TspselError("these options are for files, data frames and arrays, and this is already an instance.")
        instance = source if isinstance(source, Instance) else Instance(source)
        return instance if no_road is None else settle_roads(instance, no_road)
    if isinstance(source, str | os.PathLike):
        instance = read_instance(Path(source), reading)
    elif index is None:
        instance = read_object(source, reading)
    else:
        raise TspselError("index is for files with several instances. Index the array itself.")
    for note in instance.notes:
        log.warning("%s: %s", instance.name, note)
    return instance


def _columns(names: Sequence[str | int]) -> tuple[str, ...]:
    return tuple(names.split(",") if isinstance(names, str) else map(str, names))


def select(
    source: Source,
    *,
    model: str | Path | None = None,
    workspace: str | Path | None = None,
    time_limit: float | None = None,
) -> Selection:
    """The solver and the plan that are quickest to the optimum, or that have the shortest tour at a time limit.

    It asks a named model, the workspace's latest, or else the shipped one.
    """
    return selecting.select(_advisers("select", workspace, model), read(source), time_limit)


def predict(
    source: Source, task: str = "cost", *, model: str | Path | None = None, workspace: str | Path | None = None
) -> Prediction:
    """The optimal `cost`, or the `hardness`, by a named model, the workspace's latest, or else the shipped one."""
    if task not in ("cost", "hardness"):
        raise unknown("task", task, ["cost", "hardness"])
    return predicting.predict(_advisers(task, workspace, model), read(source))


def _advisers(task: str, workspace: str | Path | None, model: str | Path | None) -> Advisers:
    return Advisers(task, Path(workspace or os.environ.get("TSPSEL_WORKSPACE") or "tspsel-workspace"), model)


def solve(
    source: Source,
    solver: str | None = None,
    *,
    time_limit: float | None = None,
    target: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    start: int | str | None = None,
    open: bool = False,
    model: str | Path | None = None,
    workspace: str | Path | None = None,
) -> Solution:
    """The best tour or schedule that a solver, or else the plan of the shipped or a named selector, finds.

    It stops at the limit, the target or Ctrl-C. With none of them it stops by itself, and gives a lower bound.
    `start` is the first stop: a position from 0, or as text, a city's id. With `open` the route does not return.
    """
    asked_at = time.time()
    instance = read(source)
    first = None if start is None else instance.position(start)
    if solver and model:
        raise TspselError("give a solver or a model, not both.")
    how = (
        Solver.load(solver) if solver else _advisers("select", workspace, model) if model else Advisers("select", None)
    )
    return solving.solve(instance, how, Terms(time_limit, target, seed, jobs, first, open), asked_at)
