"""Checks every solver against the contract, and against published optima."""

import numpy as np
import pytest
from conftest import DATA, needs_data, needs_lkh, random_problem

from tspsel import TspselError, read
from tspsel.problems import Tsp
from tspsel.running import Job, Pool, Status
from tspsel.solvers import Solver
from tspsel.solvers.in_process import record_progress
from tspsel.solvers.short_search import short_search
from tspsel.testing import check_solver

LKH_VARIANTS = ["lkh", "lkh:stock=true", *(f"lkh:candidates={kind}" for kind in ("popmusic", "delaunay", "quadrant"))]


def with_lkh(*specs):
    return [pytest.param(spec, marks=needs_lkh) if spec.startswith("lkh") else spec for spec in specs]


@pytest.fixture(scope="module")
def run():
    with Pool(1) as pool:
        yield lambda spec, problem, target=None, limit=60, seed=0: pool.run(
            Job(problem, Solver.load(spec), seed, limit, target)
        )


@pytest.mark.parametrize(
    "spec", with_lkh("eax", "clk", "lkcc", "cpsat", "cpsat:hint=true", "ortools", "tabu", *LKH_VARIANTS)
)
def test_the_contract(spec):
    check_solver(spec)


def test_the_contract_catches_a_poor_solver():
    with pytest.raises(AssertionError, match="finished"):
        check_solver("faulty:does=stop")


PUBLISHED_OPTIMA = [
    ("eax lkh clk lkcc", "tsplib/kroA200.tsp", 29368),
    ("eax lkh clk", "tsplib/gr202.tsp", 40160),
    ("eax lkh clk", "tsplib/tsp225.tsp", 3916),
    ("eax lkh clk lkcc cpsat", "tsplib/gr48.tsp", 5046),
    ("eax lkh", "tsplib/brg180.tsp", 1950),
    ("eax", "tsplib/pcb442.tsp", 50778),
    ("eax", "tsplib/pr1002.tsp", 259045),
    ("eax lkh", "awkward/lu980.tsp", 11340),
    ("eax", "awkward/xql662.tsp", 2513),
    ("eax", "awkward/Tnm52.tsp", 551609),
    ("eax lkh clk cpsat", "atsp/ftv47.atsp", 1776),
    ("eax lkh", "atsp/ftv170.atsp", 2755),
    ("eax", "atsp/rbg358.atsp", 1163),
]


@needs_data
@pytest.mark.parametrize(
    ("spec", "file", "optimum"),
    [
        pytest.param(spec, file, optimum, marks=needs_lkh if spec == "lkh" else ())
        for specs, file, optimum in PUBLISHED_OPTIMA
        for spec in specs.split()
    ],
)
def test_published_optima(run, spec, file, optimum):
    result = run(spec, read(DATA / file).problem, optimum)
    assert (result.status, result.cost) == (Status.SOLVED, optimum), result.message


@pytest.mark.parametrize("spec", with_lkh("eax", "clk", "lkh"))
@pytest.mark.parametrize(
    ("metric", "scale", "shift"), [("EXACT_2D", 1e-6, 0), ("EUC_2D", 1000, 0), ("EUC_2D", 1, 1e13)]
)
def test_scale_and_offset_do_not_lower_quality(run, spec, metric, scale, shift):
    ordinary = random_problem(60)
    proof = run("cpsat", ordinary)
    assert proof.bound == proof.cost
    problem = Tsp(ordinary.data * scale + shift, metric)
    assert run(spec, problem, problem.cost(proof.solution)).status is Status.SOLVED


@pytest.mark.parametrize("spec", with_lkh("eax", "clk", "lkcc", "lkh"))
def test_lines_and_duplicate_cities(run, spec):
    rng = np.random.default_rng(0)
    along = rng.integers(10**6, size=600)
    line = Tsp(np.column_stack([along, np.full(600, 5)]), "EUC_2D")
    assert run(spec, line, 2 * np.ptp(along)).status is Status.SOLVED
    places = random_problem(12)
    duplicates = places.subset(rng.integers(12, size=3000))
    assert run(spec, duplicates, run("cpsat", places).cost).status is Status.SOLVED


@pytest.mark.parametrize("spec", ["eax", "clk"])
def test_the_search_depends_on_the_seed_and_not_on_the_limit(run, spec):
    problem = random_problem(1500)
    short, long, other = (
        [point.cost for point in run(spec, problem, None, *limit_and_seed).trace]
        for limit_and_seed in ((0.1, 1), (0.4, 1), (0.1, 2))
    )
    assert 2 < len(short) <= len(long)
    assert short == long[: len(short)]
    assert short[:3] != other[:3]


@pytest.mark.parametrize("spec", with_lkh("eax", "clk", "lkh"))
def test_a_missing_road_does_not_erase_the_others(run, spec):
    matrix = np.random.default_rng(0).integers(1, 100, size=(30, 30))
    optima = [run("cpsat", Tsp(np.where(matrix > 95, no_road, matrix), "EXPLICIT")).cost for no_road in (9999, 1e15)]
    assert optima[0] == optima[1]
    assert run(spec, Tsp(np.where(matrix > 95, 1e15, matrix), "EXPLICIT"), optima[0], limit=10).status is Status.SOLVED


def test_effort_is_exact_and_compensation_saves_it_between_clusters(run):
    rng = np.random.default_rng(0)
    problem = Tsp(rng.integers(10**6, size=(20, 2)).repeat(15, axis=0) + rng.integers(3000, size=(300, 2)), "EUC_2D")
    plain, again, compensated = (run(f"{spec}:kicks=50", problem) for spec in ("clk", "clk", "lkcc"))
    assert plain.effort == again.effort > 2 * compensated.effort > 0
    assert [point.effort for point in plain.trace] == sorted(point.effort for point in again.trace)


def test_the_effort_of_eax_depends_on_the_seed_alone(run):
    problem = random_problem(150)
    whole = run("eax:agree=2", problem)
    solved = [run("eax", problem, whole.cost, limit) for limit in (60, 60, 20)]
    efforts = [point.effort for point in whole.trace]
    assert [[point.effort for point in each.trace] for each in solved] == [efforts] * 3
    assert efforts[0] == 0
    assert efforts == sorted(efforts)
    assert efforts[2] < efforts[-2] < efforts[-1] == solved[0].effort < whole.effort
    assert run("eax:agree=2", problem, seed=1).effort != whole.effort


def test_eax_reports_its_effort_while_it_finds_nothing(run):
    trace = run("eax:agree=1", random_problem(20)).trace
    assert run("eax", random_problem(20), limit=0.2).effort > trace[-1].effort + 25_000


def test_the_short_search_of_stored_models_has_no_effort_on_asymmetric_problems():
    problem = Tsp(np.random.default_rng(0).integers(1, 100, size=(20, 20)), "EXPLICIT")
    assert {step.effort for step in record_progress(short_search(problem), problem)} == {0}


def test_solvers_say_where_they_do_not_apply(run):
    asymmetric = Tsp(np.random.default_rng(0).random((12, 12)), "EXPLICIT")
    for spec, problem in (("lkcc", asymmetric), ("cpsat", random_problem(501)), ("ortools", random_problem(5001))):
        assert run(spec, problem).status is Status.NOT_APPLICABLE


def test_one_spelling_for_each_configuration():
    assert Solver.load("EAX:population=300 : growth=2:children=30").spec == "eax:growth=2.0:population=300"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("eaxx", "Did you mean 'eax'"),
        ("eax:populaton=3", "Did you mean 'population'"),
        ("eax:population=many", "whole number"),
        ("eax:population=1", "from 2"),
        ("eax:growth=nan", "a number"),
        ("eax:population", "population=VALUE"),
        ("broken", "No module named 'no_such_module'"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(TspselError, match=message):
        Solver.load(spec)
