"""Compares the solvers that have just been labelled."""

import logging
from dataclasses import replace

import numpy as np

from tspsel.evaluation.noise import label_noise
from tspsel.labelling.config import LabelConfig
from tspsel.labelling.labelling import LabelResult
from tspsel.workspace import Workspace
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario

log = logging.getLogger(__name__)


def with_ranking(result: LabelResult, workspace: Workspace, sets: tuple[str, ...], config: LabelConfig) -> LabelResult:
    kinds = {record.kind for record in workspace.records(*sets) if record.has_content}
    if not config.runs or not all(any(map(solver.takes, kinds)) for solver in config.solvers):
        return result
    versions = {solver.spec: solver.version for solver in config.solvers}
    query = Query(
        sets, list(versions), "measured", config.measure, limit=config.limit, seeds=config.runs, versions=versions
    )
    scenario = load_scenario(workspace, query, traces=False)
    if scenario.left_out:
        log.warning(
            "the comparison leaves out %d instances on which a solver failed or does not apply.", scenario.left_out
        )
    if not scenario:
        return result
    rows = [
        {
            "solver": solver,
            "wins": round(float(scenario.winners[:, column].sum()), 2),
            "par10": _finite_mean(scenario.costs[~scenario.by_excess, column]),
            "solved": float(scenario.solved[:, column].mean()),
            "excess": _finite_mean(scenario.excesses[:, column]),
        }
        for column, solver in enumerate(scenario.solvers)
    ]
    return replace(result, solvers=rows, label_noise=label_noise(scenario) if len(rows) > 1 else None)


def _finite_mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if values.size and np.isfinite(values).all() else None
