"""Runs solvers in processes that can be killed, and judges what they propose."""

from tspsel.running.cores import cores_for
from tspsel.running.executor import Executor
from tspsel.running.jobs import Job, Run, Status
from tspsel.running.pool import Pool

__all__ = ["Executor", "Job", "Pool", "Run", "Status", "cores_for", "executor_for"]


def executor_for(jobs: int, scheduler: str | None) -> Executor:
    """The workers of the Dask scheduler at this address, or else so many local ones."""
    if not scheduler:
        return Pool(jobs)
    from tspsel.running.cluster import Cluster

    return Cluster(scheduler)
