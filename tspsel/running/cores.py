"""How many cores this process may use."""

import logging
import os

log = logging.getLogger(__name__)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cores_for(jobs: int | None) -> int:
    """The cores asked for, or all. Never more than there are, since runs would disturb each other's times."""
    if jobs and jobs > _usable_cores():
        log.warning("--jobs is lowered to the %d cores here.", _usable_cores())
    return min(jobs or _usable_cores(), _usable_cores())
