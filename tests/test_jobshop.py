import csv
import subprocess
import sys

import numpy as np
import pytest
from conftest import DATA, needs_data, random_problem

import tspsel
from tspsel import JobShop, TspselError
from tspsel.features.probing import probing_features
from tspsel.running import Job, Pool, Status
from tspsel.solvers import Solver
from tspsel.solvers.in_process import run_in_process
from tspsel.testing import true_makespan

SHOP = JobShop([[0, 1], [1, 0]], [[3, 2], [4, 1]])


def test_a_schedule_is_checked():
    assert SHOP.cost([[0, 4], [0, 4]]) == SHOP.cost([0, 4, 0, 4]) == 6
    faults = {
        "before the last has ended": [[0, 2], [4, 8]],
        "machine 1 has two operations at time 3": [[0, 3], [0, 4]],
        "3 starts": [0, 4, 0],
        "whole numbers from 0": [[-1, 4], [0, 4]],
    }
    for message, starts in faults.items():
        with pytest.raises(TspselError, match=message):
            SHOP.cost(starts)


def test_bounds_and_searches_enclose_the_optimum():
    """The shops include durations of 0, gaps between machine numbers, and jobs that come back to a machine."""
    rng, tabu = np.random.default_rng(0), Solver.load("tabu:moves=300")
    optimal = 0
    for _ in range(60):
        shape = rng.integers(1, 4, 2)
        shop = JobShop(7 * rng.integers(3, size=shape), rng.integers(6, size=shape))
        optimum, found = true_makespan(shop), shop.cost(run_in_process(tabu, shop))
        assert shop.machine_bounds().max() <= optimum <= min(found, shop.cost(shop.first_solution()))
        optimal += found == optimum
    assert optimal >= 57


@needs_data
@pytest.mark.parametrize(
    ("spec", "name", "target"),
    [
        ("cpsat", "ft06", None),
        ("cpsat", "ft10", None),
        ("tabu", "la16", 954),
        ("tabu", "la21", 1056),
        ("tabu", "ft10", 939),
    ],
)
def test_the_classics(spec, name, target):
    with Pool(1) as pool:
        run = pool.run(Job(tspsel.read(DATA / "jobshop" / name).problem, Solver.load(spec), 0, 200, target))
    assert run.status is Status.SOLVED
    assert target or run.cost == run.bound == {"ft06": 55, "ft10": 930}[name]


def test_warming_up_reaches_every_kernel():
    """A kernel that is missed would be compiled during a timed run, which is killed before it can cache the code."""
    code = "Solver.load('tabu').warm_up(); assert search._make_moves.signatures and len(search._copy.signatures) == 1"
    imports = "from tspsel.solvers import Solver; from tspsel.solvers.tabu import search"
    assert subprocess.run([sys.executable, "-c", f"{imports}; {code}"]).returncode == 0


def test_probing_features_set_a_job_shop_apart_from_a_tour():
    shop, tour = (list(probing_features(problem).items())[1:3] for problem in (SHOP, random_problem(5)))
    assert shop == [("distinct_share", -1), ("has_coordinates", -1)]
    assert tour == [("distinct_share", 1), ("has_coordinates", 1)]


def test_more_jobs_than_are_dispatched_at_once():
    rng = np.random.default_rng(0)
    shop = JobShop(np.tile(np.arange(3), (700, 1)), rng.integers(1, 99, (700, 3)))
    assert shop.cost(run_in_process(Solver.load("tabu:moves=200"), shop)) <= 1.1 * shop.machine_bounds().max()


def test_solve_writes_a_schedule_and_draws_it(cli):
    file = cli.write("shop.txt", "2 2\n0 3 1 2\n1 4 0 1\n")
    record = cli.json("solve", file, "--out", "plan.csv", "--plot", "plan.svg")
    assert (record["solver"], record["cost"], record["bound"], "tour" in record) == ("tabu", 6, 6, False)
    assert SHOP.cost(record["starts"]) == 6
    rows = list(csv.DictReader((cli.folder / "plan.csv").read_text().splitlines()))
    assert [int(row["start"]) for row in rows] == np.ravel(record["starts"]).tolist()
    assert "makespan 6" in (cli.folder / "plan.svg").read_text()
    with pytest.raises(TspselError, match="does not take job shops"):
        tspsel.solve(file, "eax")
    with pytest.raises(TspselError, match="is a job shop"):
        tspsel.solve(file, open=True)


def test_selection_between_its_solvers_works_as_for_tours(study, tmp_path, caplog):
    study.generate("jssp", count=8, size="4-6", out=tmp_path / "files")
    result = study.label("cpsat,tabu", runs=1, jobs=1)
    assert (result.executed, result.failed) == (16, 0)
    assert study.status().references == {"proven": 8, "unproven": 0}
    study.label("eax", jobs=1)
    assert "eax does not solve job shops" in caplog.text
    with pytest.raises(TspselError, match="that mp-ge can take"):
        study.train("mp-ge", jobs=1)
    assert "does not take job shops" in caplog.text
    study.train("hybrid", jobs=1)
    assert set(tspsel.select(next((tmp_path / "files").iterdir()), workspace=study).scores) == {"cpsat", "tabu"}
