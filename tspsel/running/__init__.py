"""Runs solvers in processes that can be killed, and judges what they propose."""

from tspsel.running.jobs import Job, Run, Status
from tspsel.running.pool import Pool, cores_for

__all__ = ["Job", "Pool", "Run", "Status", "cores_for"]
