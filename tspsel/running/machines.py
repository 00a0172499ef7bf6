"""The cores, the name and the speed of this machine. Times from different machines cannot be compared directly."""

import logging
import os
import platform
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from tspsel.arguments import check_whole
from tspsel.wording import option

log = logging.getLogger(__name__)


def cores_for(jobs: int | None) -> int:
    """Returns `jobs`, or all cores if it is None. More jobs than cores would disturb each other's timing."""
    check_whole("jobs", jobs, 1, optional=True)
    if jobs == 1:
        return 1
    from joblib import cpu_count  # It respects affinity and container quotas, but is too slow to import for `solve`.

    cores = cpu_count()
    if jobs and jobs > cores:
        log.warning("%s is lowered to the %d cores that are available.", option("jobs"), cores)
    return min(jobs or cores, cores)


@cache
def machine() -> str:
    """Names the system and the processor, but not the host or the user. `TSPSEL_MACHINE` overrides the name."""
    if named := os.environ.get("TSPSEL_MACHINE"):
        return named
    processor = ""
    with suppress(OSError):
        names = (line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name"))
        processor = next(names, "").rpartition(":")[2].strip()
    return " ".join(filter(None, [platform.system(), platform.machine(), processor or platform.processor()]))


@cache
def benchmark_seconds() -> float:
    """CPU seconds for a fixed merge sort, which like our solvers is compiled, branchy and not vectorised."""
    keys, times = np.sin(np.arange(10_000.0) ** 2), []
    for _ in range(5):
        began = time.thread_time()
        keys.argsort(kind="stable")
        times.append(time.thread_time() - began)
    return max(min(times), 1e-5)
