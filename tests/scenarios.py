"""Scenarios of made-up runs."""

import numpy as np

from tspsel.scenario import Runs, Scenario
from tspsel.scenario.runs import RunScore

LIMIT = 10


def scenario_of(scores, solvers=("a", "b"), names=None, size=20):
    """From a list of runs for each solver on each instance. An instance's name is also its digest and its group."""
    count = len(scores)
    names = np.array(names or list(map(str, range(count))), object)
    return Scenario(
        "imported",
        list(solvers),
        names=names,
        digests=names,
        groups=names,
        sets=np.fromiter([("made up",)] * count, object),
        has_content=np.ones(count, bool),
        kinds=np.full(count, "tsp", object),
        sizes=np.full(count, size),
        folds=np.full(count, None),
        features=np.full(count, None),
        by_excess=np.zeros(count, bool),
        runs=Runs.of("seconds", scores, len(solvers)),
    )


def run_of(seconds):
    if seconds <= LIMIT:
        return RunScore(seconds, limit=LIMIT)
    return RunScore(10 * LIMIT, solved=False, limit=LIMIT, censored=True)
