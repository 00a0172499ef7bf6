"""CPU seconds to the optimum: `eax` beside Nagata's GA-EAX in C++ and stock LKH, taking turns on one core.

    python benchmarks/time_to_optimum.py PATH/TO/ga_eax_normal_solver

Runs are appended to a CSV file as they end, and those already there are not repeated.
"""

import argparse
import csv
import re
import select
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import psutil
from timing import DATA, TSP_CNN, optima, print_header, print_row

from tspsel.formats import read_instance
from tspsel.formats.tsplib import format_tsplib
from tspsel.running import Job, Pool, Status
from tspsel.solvers import Solver

CUTOFF = 20.0
PEER = "GA-EAX"
SHUFFLES = {"eax": 5, PEER: 5, "lkh:stock=true": 2}
CLASSICS = ["pcb442", "rat783", "pr1002", "pcb1173", "pr2392"]
OTHERS = [
    "rd400",
    "fl417",
    "dsj1000",
    "rl1304",
    "fl1400",
    "u1432",
    "d1655",
    "u1817",
    "d2103",
    "u2319",
    "pcb3038",
    "fl3795",
]


def instances():
    """(group, name, path, optimum). Solvers were tuned on generated instances and on TSP-CNN from number 400."""
    known = optima("tsplib")
    for name in CLASSICS + OTHERS:
        yield (
            "five classics" if name in CLASSICS else "other TSPLIB",
            name,
            DATA / "tsplib" / f"{name}.tsp",
            known[name],
        )
    for folder in ("eax---lkh", "lkh---eax"):
        for number in (1, 2, 3):
            path = TSP_CNN / f"{folder}---sophisticated" / f"1000-{number}.tsp"
            yield "TSP-CNN", f"{folder} {number}", path, float(Path(f"{path}.opt").read_text())


def run_peer(program, problem, optimum, cutoff=CUTOFF):
    """Its own settings (100 tours, 30 children), restarted within one process. It prints its best each generation."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "instance.tsp").write_text(format_tsplib(problem))
        command = ["stdbuf", "-oL", program, "10000", "out", "100", "30", "instance.tsp", "1"]
        with psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, bufsize=0) as peer:
            try:
                while (seconds := sum(peer.cpu_times()[:2])) < cutoff:
                    if select.select([peer.stdout], [], [], 0.1)[0]:
                        if not (line := peer.stdout.readline()):
                            raise RuntimeError("GA-EAX stopped")
                        if (match := re.match(rb"\d+: (\d+) ", line)) and int(match[1]) <= optimum:
                            return seconds
            finally:
                peer.kill()
    return cutoff


def run_ours(pool, spec, problem, optimum, seed):
    run = pool.run(Job(problem, Solver.load(spec), seed, CUTOFF, optimum))
    if not run.status.measured:
        raise RuntimeError(f"{spec}: {run.message}")
    return run.trace[-1].seconds if run.status is Status.SOLVED else CUTOFF


def read_results(path):
    with path.open() as file:
        return {
            (name, solver, int(shuffle)): float(seconds)
            for name, solver, shuffle, seconds in list(csv.reader(file))[1:]
        }


def measure(program, results):
    done = read_results(results)
    with Pool(1) as pool, results.open("a", buffering=1) as file:
        for shuffle in range(max(SHUFFLES.values())):
            for _, name, path, optimum in instances():
                problem = read_instance(path).problem
                problem = problem.subset(np.random.default_rng(shuffle).permutation(problem.size))
                for solver, shuffles in SHUFFLES.items():
                    if shuffle < shuffles and (name, solver, shuffle) not in done:
                        seconds = (
                            run_peer(program, problem, optimum)
                            if solver == PEER
                            else run_ours(pool, solver, problem, optimum, shuffle)
                        )
                        print(f"{name},{solver},{shuffle},{seconds:.3f}", file=file)


def summarise(results):
    groups = {name: group for group, name, *_ in instances()}
    times = defaultdict(lambda: defaultdict(list))
    for (name, solver, _), seconds in read_results(results).items():
        for row in (name, f"**{groups[name]}**", "**all**"):
            times[row][solver].append(seconds)
    print_header("seconds (runs that reached the optimum)", *SHUFFLES, f"{PEER} / eax")
    for row in sorted(times, key=lambda row: (row == "**all**", row.startswith("*"))):
        own = times[row]
        cells = [
            f"{geometric_mean(own[solver]):.2f} ({sum(s < CUTOFF for s in own[solver])}/{len(own[solver])})"
            for solver in SHUFFLES
        ]
        print_row(row, *cells, f"{geometric_mean(own[PEER]) / geometric_mean(own['eax']):.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, nargs="?", help="without it, only the table is printed")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_suffix(".csv"))
    arguments = parser.parse_args()
    if not arguments.results.exists():
        arguments.results.write_text("instance,solver,shuffle,seconds\n")
    if arguments.program:
        measure(arguments.program.resolve(), arguments.results)
    summarise(arguments.results)
