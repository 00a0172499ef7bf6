"""The rows that a workspace hands out."""

from enum import StrEnum
from typing import NamedTuple

from tspsel.problems import UNKNOWN_KIND
from tspsel.problems.metrics import Metric
from tspsel.running import Job, Run, Status


class Origin(StrEnum):
    TIMED = "timed"
    REFERENCE = "reference"
    """Made only to find a cost at which timed runs can stop."""
    GIVEN = "given"
    """From a user's own table, with its seconds taken as they are."""


class InstanceRecord(NamedTuple):
    """What is known of a stored instance without reading its cities."""

    id: int
    digest: str
    kind: str
    size: int
    metric: str
    optimum: float | None
    name: str
    group: str | None
    """Related instances have the same text here."""

    @property
    def has_content(self) -> bool:
        """False for an instance that was imported by its name alone, with results or features but no file."""
        return self.kind != UNKNOWN_KIND

    @property
    def known_size(self) -> int | None:
        return self.size if self.has_content else None

    @property
    def has_coordinates(self) -> bool:
        return self.metric in Metric.__members__ and self.metric != Metric.EXPLICIT.name


class StoredRun(NamedTuple):
    """A run, without its trace and solution. The fields are the columns of `runs` in schema.sql."""

    instance: int
    origin: Origin
    solver: str
    status: Status
    seconds: float
    seconds_used: float
    cost: float | None = None
    set_name: str | None = None
    """The set that it was imported into. None for a run made here."""
    version: str = ""
    seed: int | None = None
    time_limit: float | None = None
    target: float | None = None
    effort: int | None = None
    effort_used: int | None = None
    bound: float | None = None
    message: str = ""
    machine: str = ""
    id: int | None = None

    @classmethod
    def of(cls, job: Job, run: Run, instance: int = 0, origin: Origin = Origin.TIMED, version: str = "") -> "StoredRun":
        seconds, cost, effort = run.trace[-1] if run.trace else (run.seconds, None, None)
        return cls(
            instance, origin, job.solver.spec, run.status, seconds, run.seconds, cost,
            version=version, seed=job.seed, time_limit=job.time_limit, target=job.target, effort=effort,
            effort_used=run.effort, bound=run.bound, message=run.message, machine=run.machine,
        )  # fmt: skip
