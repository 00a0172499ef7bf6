"""A workspace of 100,000 instances and 1,000,000 runs, and what the runner adds to a run."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import print_header, print_row, tspsel

from tspsel import Study
from tspsel.generators import Generator, Order, Sizes
from tspsel.running import Job, Pool, Status
from tspsel.running.machines import machine
from tspsel.solvers import Solver
from tspsel.workspace import Origin, StoredRun, Workspace

SOLVERS, SEEDS, CITIES = ("clk", "eax"), 5, 50


def make_up_runs(workspace):
    """With random times, since only their number matters here."""
    rng, versions = np.random.default_rng(0), {spec: Solver.load(spec).version for spec in SOLVERS}
    with workspace.transaction():
        for record in workspace.records():
            workspace.set_optimum(record.id, 1000)
            for (spec, seed), seconds in zip(np.ndindex(len(SOLVERS), SEEDS), rng.random(10).tolist(), strict=True):
                terms = {"version": versions[SOLVERS[spec]], "seed": seed, "time_limit": 1, "target": 1000}
                run = StoredRun(record.id, Origin.TIMED, SOLVERS[spec], Status.SOLVED, seconds, seconds, 1000, **terms)
                workspace.add_run(run._replace(machine=machine()), [(seconds, 1000, None)])


def large(count=100_000):
    print_header(
        f"{count:,} instances of {CITIES} cities, {count * len(SOLVERS) * SEEDS:,} runs", "seconds", "memory, MB"
    )
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"generate uniform --size {CITIES} --count {count}", "status"]
        lines += [f"label --solvers {','.join(SOLVERS)} --runs {SEEDS}", "dataset", "train --epochs 1"]
        for line in lines:
            if line == "status":
                with Workspace.open(Path(folder, "tspsel-workspace")) as workspace:
                    make_up_runs(workspace)
            record, seconds, memory = tspsel(*line.split(), folder=folder)
            title = {"label": ", with nothing left to do", "train": ", one epoch"}.get(name := line.split()[0], "")
            title += f", which writes {Path(record['path']).stat().st_size / 1e6:,.0f} MB" if name == "dataset" else ""
            print_row(f"`{name}`{title}", f"{seconds:.1f}", f"{memory:,.0f}")


def overhead():
    """Wall time less the time on the solver's clock, for runs that stop at their first tour."""
    (made,) = Generator.load("uniform").generate(Order(1, Sizes(100, 100)))
    print_header("runner", "overhead, ms a run")
    with Pool(1) as pool:
        for spec in ("eax", "clk", "lkh", "ortools"):
            job = Job(made.instance.problem, Solver.load(spec), 0, 1.0, target=np.inf)
            pool.run(job)
            began = time.perf_counter()
            spent = sum(pool.run(job).seconds for _ in range(100))
            print_row(f"`{spec}`", f"{10 * (time.perf_counter() - began - spent):.1f}")


def cores():
    """The same runs, start-up and storing included."""
    print_header("labelling 40 instances of 200 to 400 cities", "seconds")
    times = []
    for jobs in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            Study(folder).generate("uniform", count=40, size=(200, 400))
            began = time.perf_counter()
            Study(folder).label("eax", jobs=jobs)
            times.append(time.perf_counter() - began)
        print_row(f"--jobs {jobs}", f"{times[-1]:.1f} ({times[0] / times[-1]:.2f}x)")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["overhead", "cores", "large"]:
        {"overhead": overhead, "cores": cores, "large": large}[part]()
