"""Side-by-side timing for the benchmark scripts."""

import os
import statistics
import time
from pathlib import Path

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
