"""Runs the real `lkh` package against LKH on the PATH, or else against elkai's LKH behind the same command line."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

STAND_IN = f"""#!{sys.executable} -S
import importlib.util, sys
spec = importlib.util.spec_from_file_location("_elkai", sys.argv[0] + ".so")
lkh = importlib.util.module_from_spec(spec)
lines = open(sys.argv[1]).read().splitlines()
files = dict(line.split(" = ") for line in lines if line.startswith(("PROBLEM_FILE", "TOUR_FILE")))
rest = [line for line in lines if line.split(" = ")[0] not in files]
tour = lkh.solve_problem("\\n".join(["PROBLEM_FILE = :stdin:", *rest, ""]), open(files["PROBLEM_FILE"]).read())
with open(files["TOUR_FILE"], "w") as file:
    print("TYPE : TOUR", "TOUR_SECTION", *tour, -1, "EOF", sep="\\n", file=file)
"""


@pytest.fixture
def environment(tmp_path):
    if os.environ.get("TSPSEL_LKH3") or shutil.which("LKH"):
        return os.environ
    pytest.importorskip("elkai")
    program = tmp_path / "LKH"
    program.write_text(STAND_IN)
    program.chmod(0o755)
    program.with_suffix(".so").symlink_to(find_spec("elkai._elkai").origin)
    return os.environ | {"TSPSEL_LKH3": str(program)}


def python(code, environment):
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)


def test_it_keeps_the_contract(environment):
    assert python("from tspsel.testing import check_solver; print(check_solver('lkh3'))", environment) == "None\n"


def test_it_finds_the_tour_that_eax_finds(environment):
    code = """
import numpy, tspsel
problem = tspsel.Tsp(numpy.random.default_rng(0).integers(10**6, size=(150, 2)), "EUC_2D")
best = tspsel.solve(problem, "eax:agree=3", time_limit=600).cost
print(tspsel.solve(problem, "lkh3", target=best, time_limit=600).status)
"""
    assert python(code, environment) == "solved\n"


def test_a_missing_binary_is_explained(tmp_path):
    command = [sys.executable, "-m", "tspsel", "list", "solvers", "--json"]
    output = subprocess.check_output(command, env=os.environ | {"TSPSEL_LKH3": str(tmp_path / "none")}, text=True)
    (listing,) = (row for row in map(json.loads, output.splitlines()) if row["name"] == "lkh3")
    assert not listing["available"]
    assert "TSPSEL_LKH3" in listing["reason"]
