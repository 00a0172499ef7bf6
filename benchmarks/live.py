"""The shipped selector's plans beside single solvers and peers, on real instances and one core.

    python benchmarks/live.py PATH/TO/ga_eax_normal_solver

Runs are appended to a CSV file as they end, and those already there are not repeated. Delete the rows of
the plan after training the selector again.
"""

import argparse
import csv
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from time_to_optimum import PEER, run_peer
from timing import DATA, TSP_CNN, optima, print_header, print_row

import tspsel
from tspsel.running import Job, Pool, Status
from tspsel.solvers import Solver
from tspsel.solving.searching import job_of

CUTOFF, LIMITS = 30, (1, 10)
PLAN, ROUGH = "plan", "nearest neighbour"
CONTENDERS = {PLAN: 1, "eax": 1, "lkh": 1, "lkh:stock=true": 1, PEER: 1, "clk": 1, "lkcc": 4, "ortools": 4}
"""Each runs on one instance in so many."""
HOPELESS = 5
"""After this many timeouts, a contender gets only the longer limit. Its PAR10 is then a lower bound."""


class Case(NamedTuple):
    name: str
    problem: tspsel.Tsp
    optimum: float

    @property
    def in_race(self):
        return 200 <= self.problem.size <= 2500


class Result(NamedTuple):
    seconds: float
    """To the optimum, or all that it was given."""
    solved: float
    first_excess: float
    second_excess: float


def cases():
    """Shuffled, since some files list their cities in an optimal order."""
    files = [
        (name, DATA / folder / f"{name}.{suffix}", optimum)
        for folder, suffix in (("tsplib", "tsp"), ("atsp", "atsp"))
        for name, optimum in optima(folder).items()
    ]
    for number, folder in ((number, folder) for folder in ("eax---lkh", "lkh---eax") for number in range(1, 21)):
        path = TSP_CNN / f"{folder}---sophisticated" / f"1000-{number}.tsp"
        files.append((f"{folder} {number}", path, float(Path(f"{path}.opt").read_text())))
    for name, path, optimum in files:
        problem = tspsel.read(path).problem
        yield Case(name, problem.subset(np.random.default_rng(0).permutation(problem.size)), optimum)


def run_plan(pool, case, limit):
    """Returns the run, and the seconds that selecting took out of its limit."""
    began = time.process_time()
    plan = tspsel.select(case.problem, model="shipped-select", time_limit=limit).plan
    charge = time.process_time() - began
    return pool.run(job_of(plan, Job(case.problem, Solver(), 0, limit - charge, case.optimum))), charge


def excess(run, limit, case):
    return min((point.cost / case.optimum - 1 for point in run.trace if point.seconds <= limit), default=np.nan)


def measure(pool, program, contender, case, cutoff):
    """None if the contender cannot read the instance."""
    if contender == ROUGH:
        return Result(0, 0, *[nearest_neighbour_cost(case.problem) / case.optimum - 1] * 2)
    if contender == PEER:
        if not case.in_race or case.problem.metric.name not in ("EUC_2D", "CEIL_2D", "ATT"):
            return None
        seconds = run_peer(program, case.problem, case.optimum, cutoff)
        return Result(seconds, seconds < cutoff, np.nan, np.nan)
    if contender == PLAN:
        run, charge = run_plan(pool, case, CUTOFF) if case.in_race else (None, 0)
        excesses = [excess(run_plan(pool, case, limit)[0], limit, case) for limit in LIMITS]
    else:
        run, charge = pool.run(Job(case.problem, Solver.load(contender), 0, cutoff, case.optimum)), 0
        if run.status is Status.NOT_APPLICABLE:
            return None
        if run.status.failed:
            raise RuntimeError(f"{contender} on {case.name}: {run.message}")
        excesses = [excess(run, limit, case) for limit in LIMITS]
    solved = run is not None and run.status is Status.SOLVED
    return Result(run.trace[-1].seconds + charge if solved else cutoff, solved, *excesses)


def nearest_neighbour_cost(problem):
    """Large instances are all planar, and there a tree finds the nearest city that is left."""
    tree, tour, left = KDTree(problem.points) if problem.size > 5000 else None, [0], np.arange(problem.size) > 0
    for _ in range(problem.size - 1):
        near = tree.query(problem.points[tour[-1]], 30)[1] if tree else np.empty(0, int)
        choices = near[left[near]] if left[near].any() else np.flatnonzero(left)
        tour.append(choices[problem.distances(np.full(1, tour[-1]), choices).argmin()])
        left[tour[-1]] = False
    return problem.cost(np.array(tour))


def read_results(path):
    results = defaultdict(dict)
    with path.open() as file:
        for name, contender, *figures in list(csv.reader(file))[1:]:
            results[contender][name] = Result(*map(float, figures))
    return results


def run_missing(options):
    results = read_results(options.results)
    tspsel.select(np.random.default_rng(0).random((50, 2)))  # Start-up is off the clock, as it is for the others.
    with Pool(1) as pool, options.results.open("a", buffering=1) as file:
        for number, case in enumerate(cases()):
            for contender in options.only:
                own = results[contender]
                if case.name in own or number % CONTENDERS.get(contender, 1):
                    continue
                timeouts = sum(result.seconds == CUTOFF for result in own.values())
                cutoff = CUTOFF if case.in_race and (timeouts < HOPELESS or contender in (PLAN, "eax")) else LIMITS[-1]
                if result := measure(pool, options.program.resolve(), contender, case, cutoff):
                    own[case.name] = result
                    print(case.name, contender, *(f"{figure:.6g}" for figure in result), sep=",", file=file)


def summarise(path):
    results, racing = read_results(path), {case.name for case in cases() if case.in_race}

    def par10(contender, names):
        own = [results[contender][name] for name in names]
        return np.mean([10 * CUTOFF if each.seconds == CUTOFF else each.seconds for each in own])

    def mean_excess(contender, names, column):
        pairs = np.array([(results[contender][name][column], results[ROUGH][name][column]) for name in names])
        return np.where(np.isnan(pairs[:, 0]), pairs[:, 1], pairs[:, 0]).mean()

    print_header("to the optimum", "instances", "solved", "PAR10, s", "the plan on the same", "ratio")
    for contender in (contender for contender in CONTENDERS if results[contender]):
        own, names = results[contender], racing & results[contender].keys() & results[PLAN].keys()
        cut = "over " * any(not own[name].solved and own[name].seconds < CUTOFF for name in names)
        theirs, ours, solved = par10(contender, names), par10(PLAN, names), sum(own[name].solved for name in names)
        print_row(
            contender, len(names), f"{solved:.0f}", f"{cut}{theirs:.3g}", f"{ours:.3g}", f"{cut}{theirs / ours:.1f}x"
        )
    print_header("mean excess", "instances", *(cell for limit in LIMITS for cell in (f"at {limit} s", "the plan")))
    for contender in (contender for contender in CONTENDERS if contender != PEER and results[contender]):
        names = results[contender].keys() & results[PLAN].keys()
        means = (mean_excess(who, names, column) for column in (2, 3) for who in (contender, PLAN))
        print_row(contender, len(names), *(f"{100 * mean:.3g}%" for mean in means))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, nargs="?", help="without it, only the tables are printed")
    parser.add_argument("--only", nargs="+", choices=[ROUGH, *CONTENDERS], default=[ROUGH, *CONTENDERS])
    parser.add_argument("--results", type=Path, default=Path(__file__).with_suffix(".csv"))
    options = parser.parse_args()
    if not options.results.exists():
        options.results.write_text(f"instance,contender,{','.join(Result._fields)}\n")
    if options.program:
        run_missing(options)
    if read_results(options.results)[PLAN]:
        summarise(options.results)
