import time
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from conftest import DATA, ROOT, needs_data, needs_lkh, random_problem
from scenarios import run_of

import tspsel
from tspsel import Study, TspselError
from tspsel.formats import Instance
from tspsel.formats.tsplib import format_tsplib
from tspsel.generators import Generator, Order, Sizes
from tspsel.labelling.generating import DEFAULT_KINDS
from tspsel.portfolio.planner import PlanEstimates
from tspsel.portfolio.simulation import PlanTable, simulate
from tspsel.problems.tours import quick_tour
from tspsel.running import Job, Pool, Status
from tspsel.running.machines import benchmark_seconds
from tspsel.running.plans import Phase, alone, describe, next_turn, solvers_of, split_across_cores
from tspsel.scenario.runs import Runs, RunScore
from tspsel.selection.model_files import SHIPPED, save_model, shipped_models
from tspsel.solvers import Solver
from tspsel.solving.searching import job_of
from tspsel.testing import awkward_problems, awkward_shops, true_makespan, true_optimum
from tspsel.workspace import Origin, StoredRun, Workspace

PROBLEM = random_problem(30)
GOAL = PROBLEM.cost(quick_tour(PROBLEM))
QUICK, SLOW = "faulty:after=0.2:does=improve_by_child", "faulty:after=0.6:does=improve_late"
"""They reach the goal after so many seconds of their own."""
NEEDS = Runs.of("seconds", [[[RunScore(0.2)], [RunScore(0.6)]]], 2)


@pytest.fixture(scope="module")
def pool():
    with Pool(1) as pool:
        yield pool


def ticking(plan, needs, tick=0.01):
    """The moment at which the first solver has had what it needs."""
    clocks, now = dict.fromkeys(needs, 0.0), 0.0
    for phase in plan:
        for _ in range(round((phase.seconds or 11) / tick)):
            now += tick
            for solver, share in phase.shares.items():
                clocks[solver] += share * tick
                if clocks[solver] >= needs[solver] - 1e-9:
                    return now
    return np.inf


def test_a_simulation_is_the_mean_over_all_combinations_of_runs():
    rng = np.random.default_rng(0)
    plans = [
        alone("a"),
        (Phase({"a": 0.1, "b": 0.2, "c": 0.7}),),
        (Phase({"b": 1.0}, 1.0), Phase({"a": 0.5, "c": 0.5}, 2.0), Phase({"a": 0.8, "b": 0.2})),
    ]
    for plan, times in product(plans, rng.choice([0.5, 1, 1.9, 6.1, 9, 20], (6, 3, 2))):
        runs = Runs.of("seconds", [[list(map(run_of, row)) for row in times]], 3)
        ends = np.array([ticking(plan, dict(zip("abc", each, strict=True))) for each in product(*times)])
        expected = np.where(ends > 10.001, 100, ends).mean()
        assert simulate(runs, 0, PlanTable.of(plan, "abc")) == pytest.approx([expected], abs=0.02)


def in_turns(plan):
    """When the first solver is done if every turn is kept exactly, as real ones are only on an idle machine."""
    spent, needs = {QUICK: 0.0, SLOW: 0.0}, {QUICK: 0.2, SLOW: 0.6}
    while all(spent[solver] < needs[solver] for solver in spent):
        solver, end = next_turn(plan, spent)
        spent[solver] = min(end, needs[solver])
    return sum(spent.values())


@pytest.mark.parametrize(
    ("plan", "finder"),
    [
        ((Phase({QUICK: 0.5, SLOW: 0.5}),), QUICK),
        ((Phase({QUICK: 0.1, SLOW: 0.9}),), SLOW),
        ((Phase({QUICK: 1.0}, 0.1), Phase({SLOW: 1.0}, 0.3), Phase({QUICK: 0.8, SLOW: 0.2})), QUICK),
    ],
)
def test_real_processes_keep_to_a_plan_on_one_core(pool, plan, finder):
    pool.run(Job(PROBLEM, Solver.load("faulty:does=stop"), 0, 1))
    began = time.monotonic()
    run = pool.run(job_of(plan, Job(PROBLEM, Solver(), 0, 10, GOAL)))
    assert (run.status, run.found_by) == (Status.SOLVED, finder)
    assert run.trace[-1].seconds > {QUICK: 0.2, SLOW: 0.6}[finder] + 0.02  # The other's time counts too.
    assert in_turns(plan) == pytest.approx(simulate(NEEDS, 0, PlanTable.of(plan, [QUICK, SLOW]))[0], rel=0.15)
    assert time.monotonic() - began >= run.seconds  # They never ran at once.


@pytest.mark.parametrize("does", ["raise", "segfault", "hang", "repeat_city", "stop", "refuse"])
def test_the_others_take_over_from_a_solver_that_drops_out(pool, does):
    run = pool.run(job_of((Phase({f"faulty:does={does}": 0.99, QUICK: 0.01}),), Job(PROBLEM, Solver(), 0, 5, GOAL)))
    assert (run.status, run.found_by) == (Status.SOLVED, QUICK)
    assert (f"faulty:does={does}: " in run.message) == (does != "stop")


def test_cores_go_to_whole_solvers():
    plan = Phase({"c": 1.0}, 0.5), Phase({"a": 0.8, "b": 0.2})
    assert split_across_cores(plan, 1) == [plan]
    assert list(map(describe, split_across_cores(plan, 2))) == ["a", "c for 0.5 s, then b"]
    assert sorted(map(describe, split_across_cores(plan, 6))) == list("aaaabc")


def test_what_evaluate_simulates_is_what_solve_does(study, write, tmp_path):
    """Nothing shows which solver will be quick, so the plan must give time to both."""
    folder = tmp_path / "files"
    Study(tmp_path / "unused").generate("uniform", count=40, size=30, out=folder)
    names = sorted(file.name for file in folder.iterdir())
    rows = [f"{name},{'0.2,60' if number % 2 else '60,0.6'},{number // 2 % 2}" for number, name in enumerate(names)]
    table = write("runs.csv", "\n".join(["instance,q,s,fold", *rows]))
    study.import_(folder, runs=table, columns=[f"{QUICK}=q", f"{SLOW}=s"])
    (scores,) = study.evaluate("glance", jobs=1).to_dict("records")
    assert scores["par10"] < scores["split_par10"] < scores["pick_par10"] / 10
    simulated = pd.read_csv(scores["predictions"]).query("fold == 1 and truth == @QUICK").iloc[0]
    study.train("glance", jobs=1)  # It holds out that fold.
    file = folder / simulated["instance"]
    problem = tspsel.read(file).problem
    options = {"model": "glance", "workspace": study, "target": problem.cost(quick_tour(problem)), "time_limit": 250}
    solved = tspsel.solve(file, **options)
    assert describe(solved.plan) == simulated["plan"]
    assert in_turns(solved.plan) == pytest.approx(simulated["par10"] - simulated["prediction_seconds"], rel=0.2)
    assert solved.status == tspsel.solve(file, jobs=2, **options).status == Status.SOLVED
    with pytest.raises(TspselError, match="no traces"):
        tspsel.select(file, workspace=study, time_limit=1)
    with pytest.raises(TspselError, match="needs the traces"):
        study.evaluate("glance", time_limit=1, jobs=1)


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """`clk` is 5% off after 0.1 s and stays so. `eax` is 20% off at first, and optimal after 3 s."""
    study = Study(tmp_path_factory.mktemp("traced"))
    with Workspace.open(study.folder, create=True) as workspace:
        for seed in range(20):
            key, _ = workspace.add("one", Instance(random_problem(30, seed)))
            for solver, status, trace in [
                ("clk", Status.TIMEOUT, [(0.1, 105, None)]),
                ("eax", Status.SOLVED, [(0.01, 120, None), (3, 100, None)]),
            ]:
                seconds, cost, _ = trace[-1]
                run = StoredRun(key, Origin.TIMED, solver, status, seconds, seconds, cost, seed=0, time_limit=10)
                workspace.add_run(run._replace(version="0" if solver == "clk" else Solver.load(solver).version), trace)
    study.train("glance", jobs=1)
    return study


@pytest.mark.parametrize(("limit", "solver", "excess"), [(0.05, "eax", 0.2), (1, "clk", 0.05), (6, "eax", 0)])
def test_the_choice_follows_the_time_limit(traced, limit, solver, excess):
    selection = tspsel.select(PROBLEM, workspace=traced, time_limit=limit)
    assert (selection.solver, selection.unit, selection.time_limit) == (solver, "excess", limit)
    assert selection.scores[solver] == pytest.approx(excess)
    assert solver in selection.plan[-1].shares


def test_evaluate_scores_a_time_limit_by_excess(traced, cli):
    (scores,) = traced.evaluate("glance", time_limit=4, folds=2, jobs=1).to_dict("records")
    assert (scores["sbs"], scores["excess"], scores["vbs_excess"]) == ("eax", 0, 0)
    assert scores["split_excess"] == pytest.approx(0.05)
    assert "shorter than 11 s" in cli.error(
        "evaluate", "--model", "glance", "--time-limit", 11, "--workspace", traced.folder
    )


def test_a_model_warns_when_a_solver_has_changed(traced):
    assert "version 0 of clk" in " ".join(tspsel.select(PROBLEM, workspace=traced).notes)


@needs_lkh
@pytest.mark.parametrize("task", ["select", "hardness"])
def test_the_shipped_models_learned_from_the_solvers_as_they_are(task):
    (trained,) = shipped_models(task)
    assert trained.card.solver_versions == {spec: Solver.load(spec).version for spec in trained.card.solvers}
    assert trained.card.beats_baseline
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 5e6


def test_the_shipped_selector_has_a_plan_for_anything(tmp_path):
    for problem in [*awkward_problems().values(), *awkward_shops().values(), random_problem(300_000)]:
        for limit in (None, 1e-3, 1e6):
            selection = tspsel.select(problem, workspace=tmp_path, time_limit=limit)
            assert [sum(phase.shares.values()) for phase in selection.plan] == pytest.approx([1] * len(selection.plan))
            assert [phase.seconds is None for phase in selection.plan] == [False] * (len(selection.plan) - 1) + [True]
            assert not any(Solver.load(spec).refusal(problem) for phase in selection.plan for spec in phase.shares)
            assert pick_leads(selection)


def pick_leads(selection):
    """The pick has the lowest score, is in the plan, leads a phase of a plan for the optimum, and opens the reason."""
    pick = selection.solver
    leads = any(phase.shares.get(pick) == max(phase.shares.values()) for phase in selection.plan)
    return (
        (not selection.scores or selection.scores[pick] == min(selection.scores.values()))
        and pick in solvers_of(selection.plan)
        and (leads or selection.unit == "excess")
        and selection.why.startswith(pick)
    )


def test_the_pick_the_plan_and_the_reason_agree(tmp_path):
    for kind in (*DEFAULT_KINDS, "grid", "uniform", "atsp"):
        for generated in Generator.load(kind).generate(Order(6, Sizes(10, 300 if kind == "atsp" else 8000))):
            for limit in (None, 0.05, 5):
                assert pick_leads(tspsel.select(generated.instance, workspace=tmp_path, time_limit=limit))


def test_evaluate_gives_an_out_of_distribution_size_the_safe_plan_of_select(study, write, tmp_path):
    folder = tmp_path / "files"
    for seed, (count, size) in enumerate([(20, 20), (1, 200)]):
        study.generate("uniform", count=count, size=size, seed=seed, out=folder)
    names = sorted(file.name for file in folder.iterdir())
    rows = [f"{name},{'1,60' if number % 4 else '60,1'},{int('n20-' in name)}" for number, name in enumerate(names)]
    study.import_(folder, runs=write("r.csv", "\n".join(["instance,a,b,fold", *rows])), columns="a,b")
    (predictions,) = study.evaluate("glance", set="files", jobs=1)["predictions"]
    (simulated,) = pd.read_csv(predictions).query("fold == 1").to_dict("records")
    study.train("glance", set="files", jobs=1)
    selection = tspsel.select(folder / names[-1], workspace=study)
    assert "safe" in selection.notes[-1]
    assert (selection.solver, describe(selection.plan)) == (simulated["pick"], simulated["plan"])


def test_it_says_when_it_falls_back_to_a_safe_plan(tmp_path):
    points = random_problem(300).data
    assert not tspsel.select(points, workspace=tmp_path, solvers="eax,clk").notes
    for problem in (tspsel.Tsp(points, "MAN_2D"), random_problem(300_000), awkward_shops()["three jobs"]):
        assert "safe" in tspsel.select(problem, workspace=tmp_path).notes[-1]


def test_times_are_scaled_to_this_machine(tmp_path):
    (trained,) = shipped_models("select")
    selections = []
    for slowness in (1, 3):
        card = replace(trained.card, machine="another", pace=benchmark_seconds() / slowness)
        save_model(replace(trained, path=tmp_path / "copy.npz", card=card))
        selections.append(tspsel.select(random_problem(800), model=tmp_path / "copy.npz"))
    same, slower = selections
    assert slower.scores == pytest.approx({solver: 3 * seconds for solver, seconds in same.scores.items()})
    assert [phase.seconds or 0 for phase in slower.plan] == pytest.approx([3 * (p.seconds or 0) for p in same.plan])


def test_a_folder_is_answered_file_by_file(cli):
    for name in ("b.tsp", "deep/a.tsp"):
        cli.write(f"files/{name}", format_tsplib(PROBLEM))
    cli.write("files/README", "Two instances, and a broken one.")
    cli.write("files/c.tsp", "DIMENSION: 5\nNODE_COORD_SECTION\n1 0 0\n")
    outcome = cli("select", "files", "--json")
    assert [record["instance"] for record in outcome.records] == ["files/b.tsp", "files/deep/a.tsp"]
    assert (outcome.code, outcome.err.count("error:")) == (1, 1)
    assert not cli.workspace.exists()


def test_lower_bounds_are_true():
    for problem in awkward_problems().values():
        assert problem.lower_bound(quick_tour(problem)) <= true_optimum(problem) + 1e-9
    for shop in awkward_shops().values():
        assert shop.lower_bound(shop.first_solution()) <= true_makespan(shop)


@needs_data
def test_solve_stops_by_itself_and_says_how_far_off_it_can_be(cli):
    solved = cli.json("solve", DATA / "tsplib/kroA100.tsp")
    assert 0.97 * 21282 < solved["bound"] < 21282 <= solved["cost"]
    assert solved["gap"] == pytest.approx(solved["cost"] / solved["bound"] - 1)
    assert "proven optimal" in cli("solve", ROOT / "examples/shop.txt").out


def test_a_late_starter_is_not_left_alone_with_a_limit():
    excesses = np.array([[9.0, 0.02], [9.0, 0.02], [0.0, 0.02]])
    limits, none = np.array([0.01, 0.5, 1]), np.zeros(2)
    estimates = PlanEstimates(
        ["late", "early"], PlanTable.static(np.eye(2)), None, None, 1.0, limits, excesses, 1.0, none, {"early"}, none
    )
    assert describe(estimates.within(1, np.array([True, True]), 0)) == "early for 0.05 s, then late"
    assert describe(estimates.within(1, np.array([True, False]), 0)) == "late"
