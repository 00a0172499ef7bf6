"""Schedules for many solvers, against a search over all plans on a grid."""

from itertools import product

import numpy as np
import pytest
from scenarios import LIMIT, run_of, scenario_of

from tspsel.portfolio.learning import learn_planner
from tspsel.portfolio.objectives import TimeToTarget
from tspsel.portfolio.scheduling import best_schedule
from tspsel.running.plans import Phase, alone, solvers_of
from tspsel.selection.deciding import Evidence, decide

SOLVERS = list("abcdef")


def made_up(count, seed):
    """Each of five solvers is quick on one kind of instance, and the last is never of use."""
    rng = np.random.default_rng(seed)
    times = rng.lognormal(4, 0.5, (count, 6, 2))
    times[np.arange(count), np.arange(count) % 5] = rng.lognormal(-1.5, 0.7, (count, 2))
    return scenario_of([[list(map(run_of, own)) for own in row] for row in times], SOLVERS)


def par10(scenario, plan):
    return np.mean([TimeToTarget().plan_cost(scenario, row, plan, 0.0) for row in range(len(scenario))])


def test_a_plan_uses_as_many_solvers_as_help_and_is_about_the_best_one():
    training, test = made_up(200, 0), made_up(40, 1)
    plan = decide(learn_planner(training), Evidence("tsp", 20, training.costs.mean(axis=0), None)).plan
    assert sorted(solvers_of(plan)) == SOLVERS[:5]
    assert all(sum(phase.shares.values()) == pytest.approx(1) for phase in plan)
    grid = (np.array(shares) / sum(shares) for shares in product((1, 3), repeat=5))
    assert par10(test, plan) < 1.1 * min(par10(test, (Phase(dict(zip(SOLVERS, each, strict=False))),)) for each in grid)


def test_a_plan_follows_the_model_and_keeps_to_usable_solvers():
    planner, costs = learn_planner(made_up(200, 0)), np.array([5, 5, 1, 5, 5, 5.0])
    evidence = Evidence("tsp", 20, costs, np.eye(6)[2])
    assert decide(planner, evidence).plan[0].shares["c"] > 0.6
    assert set(solvers_of(decide(planner, evidence, usable=np.arange(6) != 2).plan)) <= set("abdef")


@pytest.mark.parametrize("cutoff", [0, LIMIT])
def test_times_that_leave_no_choice(cutoff):
    allowed, weights = np.ones(3, bool), np.ones(4)
    assert best_schedule(np.full((4, 3, 1), np.inf), weights, cutoff, allowed, 1).plan(0, "abc") == alone("b")
    times = np.tile([[1e-4], [np.inf], [1e9]], (4, 1, 1))
    assert best_schedule(times, weights, cutoff, allowed, 0).plan(0, "abc") == alone("a")


def test_the_time_for_features_counts_towards_the_limit():
    scenario = scenario_of([[[run_of(9)], [run_of(99)]]])
    costs = [TimeToTarget().plan_cost(scenario, 0, alone("a"), 0.25, seconds) for seconds in (0, 0.5, 2)]
    assert costs == [9.25, 9.75, 10 * LIMIT + 0.25]
