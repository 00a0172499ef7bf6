import gzip
import itertools
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, needs_lkh, random_problem

import tspsel
from tspsel import TspselError
from tspsel.formats.tsplib import format_tsplib
from tspsel.problems import Tsp
from tspsel.problems.paths import Route
from tspsel.running.plans import Phase

STOPS = ROOT / "examples" / "stops.csv"


def test_the_written_tour_costs_what_was_said(cli):
    instance = cli.write("x.tsp", format_tsplib(random_problem(60), ids=[f"{n:03}" for n in range(60)]))
    result = cli.json(
        "solve", instance, "--solver", "eax:agree=2", "--jobs", 2, "--start", 7, "--out", "x.tour", "--plot", "x.png"
    )
    assert (result["tour"][0], sorted(result["tour"])) == (7, list(range(60)))
    assert "TOUR_SECTION\n007\n" in (cli.folder / "x.tour").read_text()
    assert cli.json("inspect", instance, "--tour", "x.tour")["tour_cost"] == result["cost"]
    assert (cli.folder / "x.png").read_bytes().startswith(b"\x89PNG")


def test_the_users_table_comes_back_in_visiting_order(cli):
    header, *rows = STOPS.read_text().splitlines()
    result = cli.json(
        "solve", STOPS, "--solver", "cpsat", "--time-limit", 250, "--start", "lisbon", "--open", "--out", "route.csv"
    )
    assert (cli.folder / "route.csv").read_text().splitlines() == [header, *(rows[city] for city in result["tour"])]
    assert "Lisbon" in rows[result["tour"][0]]
    assert result["bound"] == pytest.approx(result["cost"])


def test_gzip_on_standard_input(cli):
    result = cli.json("solve", "-", stdin=gzip.compress(b"0 0\n0.3 0\n0 0.4\n"))
    assert (result["status"], result["cost"]) == ("solved", pytest.approx(1.2))


@pytest.mark.parametrize("start", [None, 3])
@pytest.mark.parametrize("kind", ["plane", "symmetric", "asymmetric"])
def test_open_paths_against_brute_force(kind, start):
    weights = np.random.default_rng(1).integers(100, size=(8, 8)) ** 3
    problem = {
        "plane": Tsp(weights[:, :2], "EXACT_2D"),
        "symmetric": Tsp(weights + weights.T, "EXPLICIT"),
        "asymmetric": Tsp(weights, "EXPLICIT"),
    }[kind]
    if kind != "plane":
        problem = Tsp(np.where(np.add.outer(range(8), range(8)) == 5, 1e15, problem.data), "EXPLICIT")  # Missing roads.
    paths = np.array([path for path in itertools.permutations(range(8)) if start in (None, path[0])])
    best = problem.matrix()[paths[:, :-1], paths[:, 1:]].sum(axis=1).min()
    solution = tspsel.solve(problem, "clk", start=start, open=True, target=best * (1 + 1e-12), time_limit=600)
    assert (solution.status, solution.cost) == ("solved", pytest.approx(best))
    assert start in (None, solution.tour[0])
    assert problem.matrix()[solution.tour[:-1], solution.tour[1:]].sum() == pytest.approx(best)


@pytest.mark.parametrize(("start", "cost"), [(None, 3999), (0, 3999), (3999, 3999)])
def test_a_long_path_drops_the_longest_edge_it_may(start, cost):
    route = Route(Tsp(np.arange(4000)[:, None] * [1, 0], "EUC_2D"), start, open=True)
    stops = route.answer(np.roll(np.arange(4000), 17))
    assert route.cost(stops) == cost
    assert start in (None, stops[0])


def test_a_large_instance_and_a_short_limit_still_give_a_tour():
    problem = random_problem(200_000)
    for solver in ("eax", "faulty:does=delegate"):
        solution = tspsel.solve(problem, solver, time_limit=0.2)
        assert solution.status == "timeout"
        assert solution.cost == problem.cost(solution.tour) < 1.5 * 0.7124 * 1e6 * 200_000**0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "x.tsp"], "would overwrite the instance"),
        (["--plot", "x.doc"], ".png"),
        (["--time-limit", "nan"], "--time-limit must be a positive"),
    ],
)
def test_mistakes_on_the_command_line(cli, arguments, message):
    assert message in cli.error("solve", cli.write("x.tsp", format_tsplib(random_problem(9))), *arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "99"}, "has no city '99'"),
        ({"solver": "faulty:does=say_nothing"}, "failed"),
        ({"solver": "faulty:does=refuse"}, "does not apply"),
    ],
)
def test_mistakes(write, options, message):
    with pytest.raises(tspsel.TspselError, match=message):
        tspsel.solve(write("x.tsp", format_tsplib(random_problem(9))), **options)


def test_a_broken_plugin_is_listed_and_harms_nothing(cli):
    listed = {row["name"]: row for row in cli("list", "--json").records}
    assert "no_such_module" in listed["broken"]["reason"]
    assert [listed[name]["available"] for name in ("broken", "eax", "mp-ge", "uniform")] == [False, True, True, True]


def test_tspsel_works_without_elkai():
    code = """
import sys, tspsel
sys.modules["elkai"] = None
print(tspsel.solve([[0, 0], [3, 4]]).cost, *tspsel.select("examples/instance.tsp").scores)
tspsel.solve([[0, 0]], "lkh")
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert result.stdout == "10.0 clk eax\n"
    assert "pip install elkai" in result.stderr


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("--help", "numpy numba torch ortools"),
        ("list", "numba torch ortools distributed"),
        (f"select {STOPS}", "numba scipy torch sklearn"),
    ],
)
def test_only_what_is_used_is_imported(command, unused):
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tspsel", *command.split(" ", 1)],
        capture_output=True,
        text=True,
        check=True,
    )
    assert {line.split()[-1] for line in imports.stderr.splitlines()}.isdisjoint(unused.split())


@needs_lkh
def test_solvers_narrow_a_plan_and_lkh_states_its_licence(cli):
    file = ROOT / "examples/instance.tsp"
    assert tspsel.select(file).notes == (
        "LKH is for non-commercial use only. To leave it out, give solvers='clk,eax'.",
    )
    narrowed = tspsel.select(file, solvers=["EAX", "clk"])
    assert (set(narrowed.scores), narrowed.notes) == ({"eax", "clk"}, ())
    assert cli.json("solve", file, "--solvers", "clk", "--target", 1e18)["plan"] == [
        {"shares": {"clk": 1}, "seconds": None}
    ]
    assert tspsel.select(ROOT / "examples/shop.txt", solvers="cpsat").plan == (Phase({"cpsat": 1.0}),)
    with pytest.raises(TspselError, match="shipped-select knows only clk, eax, lkh"):
        tspsel.select(file, solvers="ortools")
