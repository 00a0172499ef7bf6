"""Runs solvers in processes that can be killed, and checks the solutions that they propose.

An `Executor` (a local `Pool` or a Dask `Cluster`) sends each `Job` to a worker process. There, the supervisor forks a
`SolverProcess` for each solver, and the `Judge` turns their messages into a `Run`.
"""

from tspsel.running.executor import Executor
from tspsel.running.jobs import Job, Run, Status
from tspsel.running.machines import cores_for
from tspsel.running.pool import Pool

__all__ = ["Executor", "Job", "Pool", "Run", "Status", "cores_for", "executor_for"]


def executor_for(jobs: int, scheduler: str | None) -> Executor:
    """Uses the Dask scheduler at this address if one is given, and otherwise a pool of `jobs` local workers."""
    if not scheduler:
        return Pool(jobs)
    from tspsel.running.cluster import Cluster

    return Cluster(scheduler)
