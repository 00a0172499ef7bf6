"""What `solve` hands over when its time runs out, or it is stopped."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from conftest import ROOT, random_problem, wait_until

import tspsel
from tspsel.formats import Instance
from tspsel.formats.tsplib import format_tsplib
from tspsel.problems.tours import quick_tour
from tspsel.solving.solving import SolveConfig, solve

PROBLEM = random_problem(30)
IN_FILE_ORDER = PROBLEM.cost(range(30))


def test_a_limit_that_the_user_did_not_set_counts_only_work():
    """The wall clock is taken to have run out long ago, as on a very busy machine. The default limit is 1 s."""
    solver = "faulty:does=improve_late:after=0.7"
    assert solve(Instance(PROBLEM), SolveConfig(solver), time.time() - 1000).cost == PROBLEM.cost(quick_tour(PROBLEM))
    assert solve(Instance(PROBLEM), SolveConfig(solver, time_limit=1), time.time() - 1000).cost == IN_FILE_ORDER


def test_a_starting_tour_is_said_to_be_one():
    assert "only a starting solution" in tspsel.solve(PROBLEM, "faulty").notes[-1]
    assert not tspsel.solve(PROBLEM, "clk").notes


def test_a_person_reads_a_plain_cost_and_no_timeout(cli):
    assert "cost 11762.09 km, proven optimal" in cli("solve", ROOT / "examples/stops.csv").out
    assert "timeout" not in cli("solve", ROOT / "examples/instance.tsp", "--solver", "clk", "--time-limit", 0.1).out


def test_the_tour_is_written_though_nobody_reads_the_output(cli):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tspsel", "solve", ROOT / "examples/stops.csv", "--json", "--out", "route.csv"]
    subprocess.run(command, cwd=cli.folder, stdout=writer, check=False)
    os.close(writer)
    assert len((cli.folder / "route.csv").read_text().splitlines()) == 21


@pytest.mark.parametrize("to_the_worker_too", [False, True])
def test_sigterm_keeps_the_best_tour(cli, to_the_worker_too):
    pids, instance = cli.write("pids", ""), cli.write("x.tsp", format_tsplib(PROBLEM))
    solver = f"faulty:does=spin_with_child:file={pids}"
    process = cli.start("solve", instance, "--solver", solver, "--time-limit", 900, "--json", "--out", "x.tour")
    wait_until(pids.read_text)
    for worker in psutil.Process(process.pid).children() if to_the_worker_too else ():
        worker.terminate()
    process.terminate()
    assert json.loads(process.communicate(timeout=250)[0])["status"] == "interrupted"
    assert process.returncode == 128 + signal.SIGTERM
    assert cli.json("inspect", instance, "--tour", "x.tour")["tour_cost"] == IN_FILE_ORDER


def test_ctrl_c_ends_a_python_loop_and_brings_the_best_tour(cli):
    pids, instance = cli.write("pids", ""), cli.write("x.tsp", format_tsplib(PROBLEM))
    code = f"""
import tspsel
try:
    for _ in range(2):
        tspsel.solve({str(instance)!r}, "faulty:does=spin_with_child:file={pids}", time_limit=900)
except KeyboardInterrupt as error:
    print(type(error) is tspsel.Interrupted, error.solution.cost)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as process:
        wait_until(pids.read_text)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=250)[0] == f"True {IN_FILE_ORDER}\n"


def test_solve_never_gives_a_tour_over_a_missing_road(cli):
    reported = ROOT / "tests/reported"
    assert cli.json("solve", reported / "no-road-zero.csv", "--no-road", 0)["cost"] == 29
    star = cli.write("star.csv", "from,to,km\nhub,a,1\nhub,b,2\nhub,c,3\n")
    assert "it is proven that no tour" in cli.error("solve", star, "--out", "star.tour")
    assert not (cli.folder / "star.tour").exists()


@pytest.mark.parametrize("options", [{"seed": None}, {"seed": 1.5}, {"seed": -1}, {"jobs": None}])
def test_a_seed_or_a_number_of_jobs_must_be_whole(options):
    with pytest.raises(tspsel.TspselError, match="must be a whole number"):
        tspsel.solve(PROBLEM, "clk", **options)
