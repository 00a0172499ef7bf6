"""How many cores this process may use."""

import logging

log = logging.getLogger(__name__)


def cores_for(jobs: int | None) -> int:
    """The cores asked for, or all. Never more than there are, since runs would disturb each other's times."""
    if jobs == 1:
        return 1
    from joblib import cpu_count  # It heeds affinity and a container's quota, but is too slow to import for `solve`.

    cores = cpu_count()
    if jobs and jobs > cores:
        log.warning("--jobs is lowered to the %d cores here.", cores)
    return min(jobs or cores, cores)
