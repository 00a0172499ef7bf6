import signal

import pytest
from conftest import random_problem, stored_runs, stored_scenario, wait_until
from faulty import give_tickets

from tspsel import TspselError, solve
from tspsel.formats import Instance
from tspsel.labelling.config import REFERENCE_SEED, REFERENCE_SOLVERS
from tspsel.running import Status
from tspsel.running.machines import machine
from tspsel.solvers import Solver
from tspsel.solvers.in_process import run_in_process
from tspsel.workspace import Origin, StoredRun, Workspace
from tspsel.workspace.references import reference_of


@pytest.fixture
def workspace(study):
    """The study's workspace, with one instance."""
    with Workspace.open(study.folder, create=True) as workspace:
        workspace.add("one", Instance(random_problem(30)))
        yield workspace


def counts(study, *specs, limit=1.0, runs=1, jobs=1, **options):
    result = study.label(specs, time_limit=limit, runs=runs, jobs=jobs, **options)
    return result.executed, result.reused, result.failed


def reference(workspace):
    return reference_of(workspace.records()[0], workspace.runs()[1])


def store(workspace, solver, status, trace, limit, origin=Origin.TIMED, seed=0, version="1", on=None):
    seconds, cost = trace[-1]
    run = StoredRun(
        1, origin, solver, status, seconds, seconds, cost, version=version, seed=seed, time_limit=limit, target=cost
    )
    workspace.add_run(run._replace(machine=on or machine()), [(*point, None) for point in trace])


def test_runs_are_stored_whole_and_only_missing_ones_are_made(study, workspace):
    assert counts(study, "eax", "clk", runs=2, jobs=2) == (4, 0, 0)
    assert counts(study, "eax", "clk", runs=3) == (2, 4, 0)
    assert counts(study, "eax", "clk", runs=3, limit=50) == (0, 6, 0)
    for run in workspace.runs()[1]:
        trace = workspace.trace(run)
        assert random_problem(30).cost(workspace.solution(run)) == trace[-1].cost == run.cost
        assert sorted(trace, key=lambda point: -point.cost) == trace
        assert run.machine
        assert run.effort == trace[-1].effort is not None


def test_a_long_run_stands_for_shorter_ones_unless_the_solver_plans_by_its_limit(study, workspace):
    assert counts(study, "faulty", "planner", limit=0.1) == (2, 0, 0)
    assert counts(study, "faulty", limit=0.05) == (0, 1, 0)
    assert counts(study, "faulty", limit=0.15) == (1, 0, 0)
    assert counts(study, "planner", limit=0.1) == (0, 1, 0)
    assert counts(study, "planner", limit=0.05) == (1, 0, 0)


def test_a_proof_becomes_the_reference(study, workspace):
    counts(study, "eax")
    assert not reference(workspace).proven
    workspace.set_optimum(1, 1e9)  # Wrong, and so ignored.
    assert not reference(workspace).proven
    workspace.add("two", Instance(random_problem(12)))
    workspace.remove_set("one")
    counts(study, "cpsat", limit=30)
    (record,) = workspace.records()
    assert reference_of(record, workspace.runs()[record.id]).proven


def test_runs_that_stopped_at_a_beaten_reference_are_made_again(study, workspace):
    poor = random_problem(30).cost(range(30))
    finder = Solver.load(REFERENCE_SOLVERS["tsp"])
    store(workspace, finder.spec, Status.FINISHED, [(0.1, poor)], 3, Origin.REFERENCE, REFERENCE_SEED, finder.version)
    assert counts(study, "faulty", limit=0.1) == (1, 0, 0)
    assert workspace.runs()[1][-1].status is Status.SOLVED
    counts(study, "eax", limit=0.3)
    assert reference(workspace).cost == solve(random_problem(30), "cpsat", time_limit=600).cost  # No early stop.
    assert stored_scenario(study).left_out == 1
    assert counts(study, "faulty", limit=0.1) == (1, 0, 0)
    assert [run.status for run in workspace.runs()[1] if run.solver == "faulty"] == [Status.TIMEOUT]


def test_a_stale_seed_is_not_passed_over(study, workspace):
    store(workspace, "a", Status.SOLVED, [(0.1, 100)], limit=1)
    store(workspace, "a", Status.TIMEOUT, [(0.1, 101)], limit=1, seed=1)
    store(workspace, "b", Status.TIMEOUT, [(0.1, 99)], limit=1)
    assert stored_scenario(study).left_out == 1


@pytest.mark.parametrize(
    ("given", "found", "expected"), [(7.7544, 7.75443, 7.75443), (7.7544, 7.755, 7.7544), (100, 101, 100)]
)
def test_a_rounded_optimum_gives_way_to_the_tour_that_it_stands_for(workspace, given, found, expected):
    workspace.set_optimum(1, given)
    store(workspace, "a", Status.TIMEOUT, [(0.1, found)], limit=1)
    assert reference(workspace).cost == expected


def test_groups_that_overlap_are_merged(workspace):
    for seed, group in [(1, "g1"), (2, "g1"), (2, "g2"), (3, "g1"), (4, "g3"), (5, random_problem(30).digest)]:
        workspace.add("one", Instance(random_problem(9, seed)), group)
    parent, a, b, c, other, cut = (record.group for record in workspace.records())
    assert a == b == c
    assert parent == cut
    assert len({parent, a, other, None}) == 4


def test_another_version_is_measured_again(study, workspace):
    store(workspace, "eax", Status.TIMEOUT, [(0.1, 1e9)], limit=9, version="0")
    assert counts(study, "eax") == (1, 0, 0)


def test_a_crash_is_stored_and_never_learned_as_slowness(study, workspace):
    assert counts(study, "eax", "faulty:does=raise") == (2, 0, 1)
    assert counts(study, "eax", "faulty:does=raise") == (0, 2, 0)
    assert counts(study, "eax", "faulty:does=raise", retry_failed=True) == (1, 1, 1)
    scenario = stored_scenario(study)
    assert (len(scenario), scenario.left_out) == (0, 1)


def test_scores_at_any_shorter_limit_come_from_the_trace(study, workspace):
    store(workspace, "a", Status.SOLVED, [(0.5, 150), (4, 100)], limit=10)
    store(workspace, "b", Status.TIMEOUT, [(0.1, 110), (6, 101)], limit=10)
    assert stored_scenario(study).costs.tolist() == [[4, 100]]
    short = stored_scenario(study, limit=lambda _: 2)
    assert (short.costs.tolist(), short.solved.tolist()) == ([[20, 20]], [[0, 0]])
    assert short.excesses.tolist() == [[0.5, 0.1]]
    assert short.winners.tolist() == [[0, 1]]
    assert stored_scenario(study, limit=lambda _: 11).left_out == 1


def test_large_instances_compare_by_excess(study):
    study.generate("uniform", count=1, size=6000)
    result = study.label("clk,faulty", runs=1, time_limit=0.4, jobs=1)
    clk, faulty = result.solvers
    assert (result.executed, clk["wins"], clk["par10"], clk["excess"]) == (2, 1, None, 0)
    assert faulty["excess"] > 10
    assert study.label("clk", runs=1, time_limit=0.5, jobs=1).executed == 1


def test_the_closing_table_by_seconds_and_by_effort(cli, study):
    study.generate(count=3, size=40)
    outcome = cli("label", "--solvers", "clk,lkcc", "--jobs", 1)
    assert "at worst" in outcome.err
    assert outcome.out.splitlines()[2].split()[:3] == ["solver", "wins", "PAR10"]
    by_effort = cli.json("label", "--solvers", "clk,lkcc", "--measure", "effort")
    assert (by_effort["reused"], sum(row["wins"] for row in by_effort["solvers"])) == (18, 3)
    assert all(row["par10"] > 10 for row in by_effort["solvers"])


def test_runs_without_effort_are_made_again_only_when_it_is_needed(study, workspace):
    best = random_problem(30).cost(run_in_process(Solver.load("eax:agree=3"), random_problem(30)))
    finder = Solver.load(REFERENCE_SOLVERS["tsp"]).spec
    store(workspace, finder, Status.FINISHED, [(0.1, best)], 3, Origin.REFERENCE, REFERENCE_SEED)
    store(workspace, "eax", Status.SOLVED, [(0.1, best)], limit=1)
    store(workspace, "eax", Status.SOLVED, [(0.1, best)], limit=9, seed=1)
    assert counts(study, "eax", runs=2) == (0, 2, 0)
    with pytest.raises(TspselError, match=r"no search effort\. Label again"):
        stored_scenario(study, measure="effort")
    assert counts(study, "eax", runs=2, measure="effort") == (2, 0, 0)
    assert counts(study, "eax", runs=2, measure="effort") == (0, 2, 0)
    assert stored_scenario(study, measure="effort").costs.min() > 1
    assert workspace.runs()[1][0].effort is None  # The reference run is not scored, so it stays.


def test_a_solver_that_reports_no_effort_keeps_its_runs(study, workspace):
    workspace.set_optimum(1, 1)
    store(workspace, "faulty", Status.TIMEOUT, [(0.1, 1e9)], limit=0.1)
    before = workspace.runs()
    with pytest.raises(TspselError, match="faulty reports no search effort"):
        counts(study, "faulty", limit=0.1, measure="effort")
    assert workspace.runs() == before
    with pytest.raises(TspselError, match="faulty reports no search effort"):
        counts(study, "faulty", limit=0.1, runs=2, measure="effort")


def test_times_from_unlike_machines_are_not_compared(study, workspace, caplog):
    store(workspace, "faulty", Status.TIMEOUT, [(0.1, 1e9)], limit=1, on="an abacus")
    assert counts(study, "faulty", "eax") == (0, 1, 0)
    assert "another kind of machine (an abacus)" in caplog.text
    assert counts(study, "eax") == (1, 0, 0)
    assert stored_scenario(study).left_out == 1
    assert "unlike machines" in caplog.text
    assert stored_scenario(study, solvers=["eax"]).left_out == 0


def test_ctrl_c_loses_nothing_that_had_finished(cli, study):
    study.generate(count=8, size=20)
    solver = give_tickets(cli.folder / "tickets", 5)
    command = ("label", "--solvers", solver, "--time-limit", 600, "--runs", 2, "--jobs", 1)
    process = cli.start(*command)
    wait_until(lambda: len(stored_runs(cli)) == 5)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=280)
    assert (process.returncode, study.status().runs) == (130, 5)
    (cli.folder / "tickets").rmdir()
    rest = cli.json(*command)
    assert (rest["executed"], rest["reused"], study.status().runs) == (11, 5, 16)
