"""Side-by-side timing for the benchmark scripts."""

import json
import os
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tspsel.formats.results import parse_optima

DATA = Path(os.environ.get("TSPSEL_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")


def race(*contenders, rounds):
    """The median seconds of each function. They take turns, after one round that does not count."""
    times = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for contender, own in zip(contenders, times, strict=True):
            start = time.perf_counter()
            contender()
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def optima(folder):
    return {fact.instance: float(fact.value) for fact in parse_optima((DATA / folder / "optima.csv").read_text())}


def tspsel(*arguments, folder):
    """Runs the command with --json. Returns its last record, its wall seconds, and its peak memory in MB."""
    command = [sys.executable, "-m", "tspsel", *map(str, arguments), "--json"]
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output, psutil.Popen(command, cwd=folder, stdout=output) as process:
        while True:
            with suppress(psutil.Error):
                # Forked processes share pages, which the proportional size counts once.
                sizes = (each.memory_full_info() for each in [process, *process.children(recursive=True)])
                peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.25):
                    raise RuntimeError(f"{command} failed")
                break
        seconds = time.perf_counter() - began
        output.seek(0)
        return json.loads(output.readlines()[-1]), seconds, peak / 1e6
