"""How the solvers of a labelling campaign compare."""

import logging
from typing import Any

import numpy as np

from tspsel.study.labelling import Campaign
from tspsel.study.performance import Question
from tspsel.study.references import LARGE
from tspsel.study.sources import performance
from tspsel.study.summary import noise_record
from tspsel.workspace import Workspace

log = logging.getLogger(__name__)


def standings(workspace: Workspace, sets: tuple[str, ...], campaign: Campaign) -> dict[str, Any]:
    """Under `solvers`, each one's wins, PAR10, share of runs solved and mean excess. Also the labels' noise."""
    kinds = {entry.kind for entry in workspace.entries(*sets)}
    if not campaign.runs or not all(any(map(solver.takes, kinds)) for solver in campaign.solvers):
        return {"solvers": []}
    versions = {solver.spec: solver.version for solver in campaign.solvers}
    question = Question(sets, list(versions), campaign.effort, campaign.limit, campaign.runs, versions)
    table = performance(workspace, question, "measured")
    if table.left_out:
        log.warning(
            "the comparison leaves out %d instances on which a solver failed or does not apply.",
            table.left_out,
        )
    if not table.entries:
        return {"solvers": []}
    timed = np.array([campaign.effort or entry.size <= LARGE for entry in table.entries])
    cost, solved, excess = table.scores.T[:3]
    rows = [
        {
            "solver": solver,
            "wins": round(float(table.winners[:, column].sum()), 2),
            "par10": _finite_mean(cost[column][timed]),
            "solved": float(solved[column].mean()),
            "excess": _finite_mean(excess[column]),
        }
        for column, solver in enumerate(table.solvers)
    ]
    return {"solvers": rows} | noise_record(table, "select")


def _finite_mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if values.size and np.isfinite(values).all() else None
