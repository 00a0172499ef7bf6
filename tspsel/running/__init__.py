"""Runs solvers in processes that can be killed, and judges what they propose."""

from tspsel.running.cores import cores_for
from tspsel.running.crew import Crew
from tspsel.running.jobs import Job, Run, Status
from tspsel.running.pool import Pool

__all__ = ["Crew", "Job", "Pool", "Run", "Status", "cores_for", "crew_of"]


def crew_of(jobs: int, scheduler: str | None) -> Crew:
    """The workers of the Dask scheduler at this address, or else so many local ones."""
    if not scheduler:
        return Pool(jobs)
    from tspsel.running.cluster import Cluster

    return Cluster(scheduler)
