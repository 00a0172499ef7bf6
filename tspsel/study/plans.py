"""Ways to share one core among solvers, and what they would have cost on stored runs."""

from collections.abc import Sequence

import numpy as np

from tspsel.study.performance import PENALTY, Score


def replay(runs: Sequence[Sequence[Score]], shares: np.ndarray) -> np.ndarray:
    """The mean cost on one instance of each row of (plans, solvers) shares, over all combinations of its runs.

    The first solver to finish ends a plan, and a plan that passes the limit is penalised as a run is.
    """
    limit = max(run.limit for own in runs for run in own) or np.inf
    if any(run.cost > limit and not run.cut_off for own in runs for run in own):  # These costs are not plain times.
        limit = np.inf
    worst = max(run.cost for own in runs for run in own)
    if not any(run.cut_off for own in runs for run in own):
        worst = PENALTY * limit
    ends = []
    for own, share in zip(runs, shares.T, strict=True):
        with np.errstate(divide="ignore"):
            times = np.array([np.inf if run.cut_off else max(run.cost, 1e-300) for run in own]) / share[:, None]
        ends.append(np.where(times > limit, np.inf, times))
    # The plan is still going at a moment if every solver is.
    moments = np.sort(np.hstack(ends), axis=1)
    going = np.prod([(own[:, None] > moments[:, :, None]).mean(axis=2) for own in ends], axis=0)
    ending = -np.diff(going, axis=1, prepend=1.0)
    return (ending * np.where(ending > 0, np.where(np.isinf(moments), worst, moments), 0)).sum(axis=1)
