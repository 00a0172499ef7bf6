import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

import tspsel
from tspsel.testing import check_solver

installed = find_spec("concorde") is not None
needs_concorde = pytest.mark.skipif(not installed, reason="pyconcorde is not installed")


def test_list_says_whether_it_can_run():
    output = subprocess.check_output([sys.executable, "-m", "tspsel", "list", "solvers", "--json"], text=True)
    (listing,) = (row for row in map(json.loads, output.splitlines()) if row["name"] == "concorde")
    assert listing["available"] == installed
    assert installed or "pip install" in listing["reason"]


@needs_concorde
def test_it_keeps_the_contract():
    check_solver("concorde")


@needs_concorde
def test_it_proves_what_cpsat_proves():
    problem = tspsel.Tsp(np.random.default_rng(0).integers(1000, size=(50, 2)), "EUC_2D")
    ours, other = (tspsel.solve(problem, solver, time_limit=60) for solver in ("concorde", "cpsat"))
    assert ours.proven and other.proven
    assert ours.cost == other.cost


@needs_concorde
def test_the_unit_square_is_not_rounded_away():
    points = np.random.default_rng(0).random((60, 2))
    solution = tspsel.solve(points, "concorde", time_limit=60)
    assert solution.cost == pytest.approx(tspsel.solve(points, "eax:agree=3", time_limit=60).cost, rel=1e-6)
    assert not solution.proven
