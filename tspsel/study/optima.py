"""The optimal costs that a workspace knows, as a table to learn from."""

import logging

from tspsel.errors import TspselError
from tspsel.study.performance import Performance, Score
from tspsel.study.references import reference_of
from tspsel.workspace import Workspace

log = logging.getLogger(__name__)


def optima(workspace: Workspace, *sets: str) -> Performance:
    """Given, proven, or else the best found, wherever it was found. Costs do not depend on the machine."""
    entries, runs = workspace.entries(*sets), workspace.runs(*sets)
    known = {}
    for entry in entries:
        own = [run._replace(set_name=None) for run in runs[entry.id]]
        if (reference := reference_of(entry, own)) and reference.cost > 0:
            known[entry] = reference
    if not known:
        raise TspselError(
            "no optimum above 0 is known yet. Run `tspsel label --solvers cpsat`, or `tspsel import --optima`."
        )
    if unproven := sum(not reference.proven for reference in known.values()):
        log.warning("%d of the %d optima are only the best costs found.", unproven, len(known))
    costs = [[[Score(reference.cost)]] for reference in known.values()]
    return Performance("optima", "cost", ["optimum"], list(known), costs, len(entries) - len(known))
