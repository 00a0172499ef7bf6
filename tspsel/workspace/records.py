"""The rows that a workspace hands out."""

from enum import StrEnum
from typing import NamedTuple

from tspsel.running import Status


class Origin(StrEnum):
    TIMED = "timed"
    REFERENCE = "reference"
    """Run only to find a cost at which timed runs can stop."""
    GIVEN = "given"
    """From a user's own table, with its seconds taken as they are."""


class Entry(NamedTuple):
    """An instance, without its cities."""

    id: int
    digest: str
    kind: str
    size: int
    metric: str
    family: str | None
    optimum: float | None
    name: str

    @property
    def is_tsp(self) -> bool:
        return self.kind != "jssp"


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
    effort: int | None = None
    effort_used: int | None = None
    bound: float | None = None
    message: str = ""
    machine: str = ""
    id: int | None = None
