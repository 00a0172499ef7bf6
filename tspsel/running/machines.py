"""What decides whether times compare."""

import os
import platform
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np


@cache
def machine() -> str:
    """The processor and the system, with no host or user name. `TSPSEL_MACHINE` overrides it."""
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
