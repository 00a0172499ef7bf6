"""Side-by-side timing for the benchmark scripts."""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tspsel import Study
from tspsel.formats.results import parse_optima

DATA = Path(os.environ.get("TSPSEL_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
TSP_CNN = DATA / "paper" / "tsp-instances from CNN" / "TSP"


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


def tsp_cnn_study(folder):
    """TSP-CNN with its published runtimes and folds."""
    study, runs = Study(folder), TSP_CNN.with_name("sophisticated_1000_folds.csv")
    study.import_(TSP_CNN, set="cnn", runs=runs, columns=["eax=EAX.PAR10", "lkh=LKH.PAR10"])
    return study


def tspsel(*arguments, folder):
    """Runs the command with --json. Returns its last record, its wall seconds, and its peak memory in MB."""
    command, peaks, ended = [sys.executable, "-m", "tspsel", *map(str, arguments), "--json"], [0], threading.Event()

    def watch(process):
        while not ended.wait(0.02 if len(peaks) < 50 else 0.25):
            with suppress(psutil.Error):
                # Forked processes share pages, which the proportional size counts once.
                sizes = (each.memory_full_info() for each in [process, *process.children(recursive=True)])
                peaks.append(sum(getattr(size, "pss", size.rss) for size in sizes))

    began = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        threading.Thread(target=watch, args=[psutil.Process(process.pid)]).start()
        output = process.communicate()[0]
    seconds = time.perf_counter() - began
    ended.set()
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return json.loads(output.splitlines()[-1]), seconds, max(peaks) / 1e6
