import sys

import pytest
from conftest import random_problem

from tspsel import TspselError, solve
from tspsel.formats.tsplib import format_tsplib
from tspsel.running import Job, Pool, Status
from tspsel.solvers import Solver
from tspsel.testing import check_solver

PROGRAM = """
import re, sys, time
mode, instance, tour, *rest = sys.argv[1:]
size = int(re.search(r"DIMENSION : (\\d+)", open(instance).read())[1])
if mode == "write":
    print("TOUR_SECTION", *range(size, 0, -1), -1, sep="\\n", file=open(tour, "w"))
if mode == "stream":
    while time.process_time() < 0.2:
        pass
    print("hello\\nEFFORT 7\\nTOUR", *range(1, size + 1), flush=True)
    while True:
        pass
if mode == "wrong":
    print(*[1] * size, file=open(tour, "w"))
if mode == "leave_empty":
    open(tour, "w").close()
if mode in ("decline", "leave_empty"):
    print("no licence was found", file=sys.stderr, flush=True)
    print("a long banner " * 100, "giving up")
if mode == "echo":
    sys.exit(" | ".join(rest))
"""
PROBLEM = random_problem(20)


@pytest.fixture
def configure(write, monkeypatch):
    def configure(*arguments, extra=""):
        write("settings/program.py", PROGRAM)
        command = [sys.executable, "-S", "{here}/program.py", arguments[0], "{instance}", "{tour}", *arguments[1:]]
        monkeypatch.setenv(
            "TSPSEL_CONFIG", str(write("settings/s.toml", f"[solvers.mine]\ncommand = {command}\n{extra}"))
        )

    return configure


def run(limit=5, target=None):
    with Pool(1) as pool:
        return pool.run(Job(PROBLEM, Solver.load("mine"), 5, limit, target))


def test_it_keeps_the_contract(configure):
    configure("write", extra='kinds = ["tsp", "atsp"]')
    check_solver("mine", optimal=False)


def test_it_is_listed_and_labelled(configure, cli, study):
    configure("write")
    assert {"name": "mine", "available": True}.items() <= next(
        r for r in cli("list", "solvers", "--json").records if r["name"] == "mine"
    ).items()
    study.generate(count=2, size=20)
    assert study.label("mine", runs=1, jobs=1).executed == 2
    assert study.label("mine", runs=1, jobs=1).executed == 0
    configure("write", "--new-option")
    assert study.label("mine", runs=1, jobs=1).executed == 2


def test_printed_tours_are_timed_as_they_come(configure):
    configure("stream")
    result = run(limit=1)
    assert (result.status, result.cost, result.effort) == (Status.TIMEOUT, PROBLEM.cost(range(20)), 7)
    assert result.trace[0].seconds >= 0.2


def test_arguments_are_filled_in_and_meet_no_shell(configure):
    configure("echo", "--seed={seed}", "{time_limit}", "{target}", "$(echo hi); *")
    result = run(limit=10, target=1234)
    assert result.status is Status.CRASHED
    assert "--seed=5 | 9 | 1234 | $(echo hi); *" in result.message
    assert not Solver.load("mine").anytime


def test_a_bad_tour_is_invalid(configure):
    configure("wrong")
    assert run().status is Status.INVALID
    with pytest.raises(TspselError, match="more than once"):
        solve(PROBLEM, "mine", time_limit=600)


@pytest.mark.parametrize(
    ("arguments", "extra", "message"),
    [
        (["{sed}"], "", "Did you mean 'seed'"),
        (["x"], "kind = 1", "Did you mean 'kinds'"),
        (["x"], "[", "not valid TOML"),
    ],
)
def test_mistakes_in_the_configuration(configure, arguments, extra, message):
    configure(*arguments, extra=extra)
    with pytest.raises(TspselError, match=message):
        Solver.load("mine")


def test_a_folder_from_someone_else_cannot_name_a_program(cli):
    table = f"[solvers.mine]\ncommand = ['touch', '{cli.folder / 'ran'}', '{{instance}}']"
    for name in ("solvers.toml", "tspsel.toml", "tspsel-workspace/solvers.toml"):
        cli.write(name, table)
    instance = cli.write("x.tsp", format_tsplib(PROBLEM))
    assert "unknown solver 'mine'" in cli.error("solve", instance, "--solver", "mine")
    assert "solvers.NAME" in cli.error("solve", instance, "--solver", "command:command=touch")
    assert not (cli.folder / "ran").exists()


@pytest.mark.parametrize(("mode", "status"), [("decline", Status.CRASHED), ("leave_empty", Status.INVALID)])
def test_a_program_that_exits_quietly_without_a_tour_keeps_its_message(configure, mode, status):
    configure(mode)
    result = run()
    assert result.status is status
    assert "giving up no licence was found" in result.message
    with pytest.raises(TspselError, match="no licence was found"):
        solve(PROBLEM, "mine", time_limit=600)
