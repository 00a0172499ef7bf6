"""Specs whose parameters list several values."""

import sys

import pytest
from conftest import needs_lkh

from tspsel import TspselError
from tspsel.solvers import Solver


def specs(spec):
    return [solver.spec for solver in Solver.alternatives(spec)]


def test_every_combination_comes_once_in_the_order_typed():
    assert specs("EAX:population=100 / 30/0100:growth=2/1.25/2.0") == [
        "eax:growth=2.0:population=100",
        "eax:population=100",
        "eax:growth=2.0",
        "eax",
    ]
    assert specs("cpsat:hint=yes/no/true") == ["cpsat:hint=true", "cpsat"]


@needs_lkh
def test_choices_are_split_too():
    assert specs("lkh:candidates=alpha/AUTO/Alpha") == ["lkh:candidates=alpha", "lkh"]


@pytest.mark.parametrize("spec", ["eax", "eax:population=300", "faulty:file=/some/folder"])
def test_a_spec_without_alternatives_is_what_load_gives(spec):
    assert specs(spec) == [Solver.load(spec).spec] == [spec]


def test_a_configured_command_is_known(write, monkeypatch):
    config = write("solvers.toml", f'[solvers.mine]\ncommand = ["{sys.executable}", "{{instance}}"]')
    monkeypatch.setenv("TSPSEL_CONFIG", str(config))
    assert Solver.alternatives("Mine") == [Solver.load("mine")]
    with pytest.raises(TspselError, match="takes no parameters"):
        Solver.alternatives("mine:depth=1/2")


def test_too_many_combinations_are_refused_before_any_is_made():
    eight, many = ("/".join(map(str, range(2, 2 + count))) for count in (8, 1000))
    assert len(specs(f"eax:population={eight}:children={eight}")) == 64
    with pytest.raises(TspselError, match="1,000,000,000 combinations, and at most 64"):
        Solver.alternatives(f"eax:population={many}:children={many}:agree={many}")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("eaxx:population=30/100", "Did you mean 'eax'"),
        ("eax:population=30/", "whole number, not ''"),
        ("eax:population=30/1", "from 2"),
        ("eax:population=30/40:population=50", "once"),
    ],
)
def test_bad_alternatives(spec, message):
    with pytest.raises(TspselError, match=message):
        Solver.alternatives(spec)


def test_load_says_where_alternatives_belong():
    with pytest.raises(TspselError, match=r"30/100 are for .*label.*train.*evaluate"):
        Solver.load("eax:population=30/100")
