import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from tspsel_concorde import Concorde, integer_form_for_concorde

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
    ours, other = (tspsel.solve(problem, solver, time_limit=600) for solver in ("concorde", "cpsat"))
    assert ours.proven and other.proven
    assert ours.cost == other.cost


@needs_concorde
def test_the_unit_square_is_not_rounded_away():
    points = np.random.default_rng(0).random((60, 2))
    solution = tspsel.solve(points, "concorde", time_limit=600)
    assert solution.cost == pytest.approx(tspsel.solve(points, "eax:agree=3", time_limit=600).cost, rel=1e-6)
    assert not solution.proven


def far_apart(size):
    """Every edge is at least 9e6, and only those of the tour in file order are no more."""
    weights = np.triu(np.random.default_rng(0).integers(9_100_000, 10**7, (size, size)), 1)
    weights[np.arange(size - 1), np.arange(1, size)] = weights[0, -1] = 9_000_000
    return weights + weights.T


@pytest.mark.parametrize(("size", "scale", "exact"), [(200, 1, True), (250, 1, False), (250, 1e-7, False)])
def test_no_tour_that_matters_reaches_2_to_the_31(size, scale, exact):
    form = integer_form_for_concorde(tspsel.Tsp(far_apart(size) * scale, "EXPLICIT"))
    assert 2**29 < form.problem.cost(range(size)) < 2**31
    assert form.exact == exact


@needs_concorde
def test_a_tour_beyond_2_to_the_31_is_found_without_a_proof():
    solution = tspsel.solve(tspsel.Tsp(far_apart(250), "EXPLICIT"), "concorde", time_limit=600)
    assert (solution.cost, solution.proven) == (250 * 9_000_000, False)


def test_labelling_may_ask_it_for_a_reference():
    assert Concorde.exact
