"""The one-instance commands as Python functions."""

import time
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from tspsel.arguments import Names, PathLike, comma_list, workspace_folder
from tspsel.errors import unknown
from tspsel.formats import Instance, ReadOptions
from tspsel.formats.instance import Columns
from tspsel.formats.reading import read_source
from tspsel.problems import Problem
from tspsel.selection import predicting, selecting
from tspsel.selection.resolver import ModelResolver
from tspsel.selection.subjects import FeatureTable, Subject
from tspsel.selection.tasks import SELECT, task_named
from tspsel.solving import solving
from tspsel.solving.solution import Solution

InstanceSource: TypeAlias = PathLike | Instance | Problem | ArrayLike


def read(
    source: InstanceSource,
    *,
    xy: Columns = None,
    latlon: Columns = None,
    id: str | None = None,
    key: str | None = None,
    index: int | None = None,
    no_road: float | None = None,
) -> Instance:
    """Reads an instance. The options are needed only where the source leaves a choice. Any notes are also logged.

    Args:
        source: A path, a pandas or Polars data frame, n x 2 or n x 3 coordinates, or a square matrix of distances.
        xy: A table's coordinate columns, by title or by number from 1.
        latlon: A table's columns of latitude and longitude.
        id: A table's column of ids.
        key: The array, sheet, matrix or cost column to take, if there are several.
        index: The instance to take, counted from 0, from a file that holds several.
        no_road: The value in a matrix that means that there is no road.
    """
    return read_source(source, ReadOptions.of(xy, latlon, id, key, index, no_road))


def select(
    source: InstanceSource | None = None,
    *,
    features: Any = None,
    model: PathLike | None = None,
    workspace: PathLike | None = None,
    time_limit: float | None = None,
    solvers: Names = None,
    explain: bool = False,
    **read_options: Any,
) -> selecting.Selection:
    """Says which solver, and which plan of several solvers, reaches the optimum soonest.

    Args:
        source: An instance, or anything that `read` takes. The model `tabular` needs none.
        features: For a model of imported features, a dictionary or Series of the instance's, or a table with its row.
        model: A trained model's name or path. By default, the workspace's latest, or else the shipped one.
        workspace: A study, or its folder.
        time_limit: Aim at the shortest tour after this many seconds instead.
        solvers: Pick and plan with only these of the model's solvers.
        explain: Whether to find the features, or the most similar training instances, behind the pick.
        read_options: The options of `read`.
    """
    resolver = ModelResolver(SELECT, workspace_folder(workspace), model)
    subject = _subject(source, features, read_options)
    return selecting.select(resolver, subject, time_limit, solvers=comma_list(solvers), explain=explain)


def predict(
    source: InstanceSource | None = None,
    task: str = "cost",
    *,
    features: Any = None,
    model: PathLike | None = None,
    workspace: PathLike | None = None,
    **read_options: Any,
) -> predicting.Prediction:
    """Says what the optimum costs, or how hard it is to reach.

    Args:
        source: An instance, or anything that `read` takes.
        task: `cost` or `hardness`.
        features: For a model of imported features, the instance's, as in `select`.
        model: A trained model's name or path. By default, the workspace's latest, or else the shipped one.
        workspace: A study, or its folder.
        read_options: The options of `read`.
    """
    if task not in (names := [each.name for each in predicting.PREDICTORS]):
        raise unknown("task", task, names)
    resolver = ModelResolver(task_named(task), workspace_folder(workspace), model)
    return predicting.predict(resolver, _subject(source, features, read_options))


def _subject(source: InstanceSource | None, features: Any, read_options: dict[str, Any]) -> Subject:
    table = FeatureTable(features)
    return table.only_row() if source is None else table.with_instance(read(source, **read_options))


def solve(
    source: InstanceSource,
    solver: str | None = None,
    *,
    solvers: Names = None,
    time_limit: float | None = None,
    target: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    start: int | str | None = None,
    open: bool = False,
    model: PathLike | None = None,
    workspace: PathLike | None = None,
    **read_options: Any,
) -> Solution:
    """Finds a tour or a schedule. With no limit and no target, it stops by itself and also gives a lower bound.

    Args:
        source: An instance, or anything that `read` takes.
        solver: A solver with its parameters. By default, it runs the plan of the shipped selector.
        solvers: Plan with only these of the selector's solvers.
        time_limit: Stop after this many seconds.
        target: Stop at this cost or below.
        seed: The seed of the search.
        jobs: The number of searches to run side by side, each on a core.
        start: The first stop. A number is its position from 0, and text is its id.
        open: Whether to find a path that does not return to its first stop.
        model: A trained selector whose plan to run. With a guided `solver`, it is the cost model that guides it.
        workspace: The study, or the folder, that holds that model.
        read_options: The options of `read`.

    Raises:
        Interrupted: After Ctrl-C. Its `solution` is the best one so far.
    """
    asked_at = time.time()
    config = solving.SolveConfig(
        solver, model, workspace_folder(workspace), time_limit, target, seed, jobs, start, open, comma_list(solvers)
    )
    return solving.solve(read(source, **read_options), config, asked_at)
