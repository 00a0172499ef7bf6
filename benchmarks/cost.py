"""The shipped cost model on the public data, and what predicting and guiding take beside plain CP-SAT."""

import sys
import time

import numpy as np
from timing import DATA, optima, print_header, print_row
from told import Told

import tspsel
from tspsel.generators import Generator, Order, Sizes
from tspsel.running import Job, Pool
from tspsel.solvers import Solver
from tspsel.solving.guiding import CostGuide

SEED = 7
"""Neither the paper's data sets nor the shipped model's use it."""
LIMIT = 120


def timed_prediction(problem):
    began = time.process_time()
    return tspsel.predict(problem, model="shipped-cost"), time.process_time() - began


def public_data():
    print_header("shipped model", "instances", "mean error", "worst", "in the 90% interval", "slowest")
    seconds = {}
    for folder, suffix in (("tsplib", ".tsp"), ("atsp", ".atsp"), ("jobshop", "")):
        errors, covered = {}, []
        for name, optimum in optima(folder).items():
            problem = tspsel.read(DATA / folder / f"{name}{suffix}").problem
            if not errors:
                timed_prediction(problem)
            prediction, seconds[name] = timed_prediction(problem)
            assert prediction.bounds[0] <= optimum <= prediction.bounds[1], name
            errors[name] = abs(prediction.cost / optimum - 1)
            covered.append(prediction.interval[0] <= optimum <= prediction.interval[1])
        worst, slowest = max(errors, key=errors.get), max(errors, key=seconds.get)
        mean = np.mean(list(errors.values()))
        cells = f"{errors[worst]:.1%} ({worst})", f"{np.mean(covered):.0%}", f"{seconds[slowest]:.2f} s ({slowest})"
        print_row(folder, len(errors), f"{mean:.2%}", *cells)
    print(f"\nrl11849 takes {seconds['rl11849']:.2f} s.")


def beside_cpsat():
    specs = ["cpsat", "cpsat:guided=true", "cpsat:hint=true", "cpsat:guided=true:hint=true"]
    print_header("ms to prove, and speed-up", "instances", "predicting", *(f"`{spec}`" for spec in specs), "told")
    sets = [("atsp", 30, 15), ("atsp", 40, 15), ("jssp", 9, 15), ("jssp", 10, 20), ("jssp", 12, 8)]
    with Pool(1) as pool:
        for kind, size, count in sets:
            made = Generator.load(kind).generate(Order(count, Sizes(size, size), SEED))
            problems = [each.instance.problem for each in made]
            timed_prediction(problems[0])
            predicting, times = np.mean([timed_prediction(problem)[1] for problem in problems]), []
            for problem in problems:
                solvers = map(Solver.load, specs)
                runs = [pool.run(Job(problem, each, 0, LIMIT, guide=CostGuide.wanted_by(each))) for each in solvers]
                runs.append(pool.run(Job(problem, Solver.load(specs[1]), 0, LIMIT, guide=Told(runs[0].cost))))
                assert len({number for run in runs for number in (run.cost, run.bound)}) == 1
                times.append([run.seconds for run in runs])
            plain, *others = np.mean(times, axis=0)
            cells = (f"{1000 * mean:.3g} ({plain / mean:.1f}x)" for mean in (predicting, *others))
            print_row(f"{kind} {size}", count, next(cells), f"{1000 * plain:.3g}", *cells)


def tabu():
    print_header("`tabu`, three seeds", "seconds to come within 1%")
    with Pool(1) as pool:
        for name in ("la16", "la21", "ft10"):
            problem, target = tspsel.read(DATA / "jobshop" / name).problem, 1.01 * optima("jobshop")[name]
            runs = [pool.run(Job(problem, Solver.load("tabu"), seed, 10, target)) for seed in range(3)]
            print_row(name, ", ".join(f"{run.seconds:.2f}" if run.cost <= target else "over 10" for run in runs))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["public_data", "beside_cpsat", "tabu"]:
        {"public_data": public_data, "beside_cpsat": beside_cpsat, "tabu": tabu}[part]()
