import csv
import shutil

import pytest
import torch
from conftest import DATA, REPORTED, needs_data, random_problem
from openpyxl import Workbook
from torch_geometric.data import InMemoryDataset

from tspsel.formats.tsplib import format_tsplib
from tspsel.study.performance import Question
from tspsel.study.sources import performance
from tspsel.workspace import Workspace

RUNS = """instance,solver,seconds,status,limit
a/1.tsp,eax,1.5,,
a/1,lkh,9,timeout,10
b/1.tsp,eax,300,ok,10
b/1,lkh,2,,
"""


@pytest.fixture
def data(cli):
    for seed, name in enumerate(["a/1.tsp", "b/1.tsp", "b/2.tsp"]):
        cli.write(f"data/{name}", format_tsplib(random_problem(15, seed)))
    cli.write("data/README.txt", "Three instances.")
    return cli.folder / "data"


def table(folder, source=None, **question):
    with Workspace.open(folder) as workspace:
        return performance(workspace, Question(**question), source)


def test_copies_are_stored_once_and_equal_names_stay_apart(cli, data):
    shutil.copy(data / "b/2.tsp", data / "a/copy.tsp")
    labels = cli.write("labels.csv", "instance,label\ncopy,EAX\nb/1.tsp,lkh\n")
    assert cli.json("import", data, "--labels", labels).items() >= {"set": "data", "added": 3, "duplicates": 1}.items()
    assert cli.json("import", data, "--labels", labels)["added"] == 0
    assert cli.json("import", shutil.make_archive(cli.folder / "all", "gztar", data), "--set", "again")["added"] == 3
    assert cli.json("status")["instances"] == 3
    assert table(cli.workspace).solvers == ["eax", "lkh"]
    assert "conflicts with 'eax'" in cli.error(
        "import", "--set", "data", "--labels", cli.write("l.csv", "instance,label\n2,lkh")
    )
    assert "could be a/1.tsp or b/1.tsp" in cli.error(
        "import", data, "--labels", cli.write("l.csv", "instance,label\n1,lkh")
    )


@pytest.mark.parametrize(
    ("text", "options", "costs"),
    [
        (RUNS, [], [[1.5, 100], [300, 2]]),
        (RUNS, ["--cutoff", 60], [[1.5, 600], [600, 2]]),
        ("Results\n\n" + RUNS.upper().replace(",", ";").replace("1.5", "1,5"), [], [[1.5, 100], [300, 2]]),
        ("instance,eax,lkh\na/1,1,2\nb/1,3,4\n2,5,NA\n", [], [[1, 2], [3, 4]]),
        ("Path,E.PAR10,L.PAR10,other\na/1,1,36000,7\n", ["--columns", "eax=E.PAR10,lkh=L.PAR10"], [[1, 36000]]),
    ],
)
def test_seconds_are_taken_as_given(cli, data, text, options, costs):
    for _ in range(2):
        cli.json("import", data, "--runs", cli.write("runs.csv", text), *options)
    result = table(cli.workspace)
    assert (result.costs.tolist(), result.left_out) == (costs, 3 - len(costs))
    assert [len(own) for own in result.runs[0]] == [1, 1]


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("--runs", RUNS + "b/3.tsp,eax,1,,\n", "line 6: 'b/3.tsp' is not an instance"),
        ("--runs", RUNS + "2,eax,-1,,\n", "line 6: a number is negative"),
        ("--runs", RUNS + "2,eax,1,slow,\n", "line 6: unknown status"),
        ("--runs", "instance,first,second\n2,1,1\n", "--columns"),
        ("--labels", "instance,label\n2,easy\nb/2.tsp,hard\n", "line 3: b/2.tsp is given 'hard', which conflicts"),
        ("--optima", "instance,optimum\n2,short\n", "line 2: 'short' is not a number"),
    ],
)
def test_a_failed_import_changes_nothing(cli, data, option, text, message):
    assert message in cli.error("import", data, option, cli.write("table.csv", text))
    assert cli.json("status")["instances"] == 0


def test_a_table_may_grow_and_a_second_one_keeps_its_timeouts(cli, data):
    added = []
    for seconds in ([1, 60], [1, 60, 2], [3, 60]):
        text = "instance,solver,seconds\n" + "".join(f"2,eax,{value}\n" for value in seconds)
        added.append(cli.json("import", data, "--runs", cli.write("runs.csv", text), "--cutoff", 60)["runs"])
    assert added == [2, 1, 2]


@pytest.mark.parametrize(
    ("name", "options", "costs"),
    [
        ("runs-solved-column.csv", [], [[1.5, 30], [2, 3]]),
        ("runs-solved-column.csv", ["--cutoff", 60], [[1.5, 600], [2, 3]]),
        ("runs-empty-corner.csv", ["--columns", "eax,lkh"], [[1, 2], [9, 1]]),
    ],
)
def test_the_reported_tables_of_runs(cli, name, options, costs):
    for seed, instance in enumerate(["alpha", "bravo"]):
        cli.write(f"two/{instance}.tsp", format_tsplib(random_problem(9, seed)))
    assert cli.json("import", "two", "--runs", REPORTED / name, *options)["runs"] == 4
    assert table(cli.workspace).costs.tolist() == costs


def test_runs_in_a_workbook_with_units_totals_and_other_columns(cli, data):
    book = Workbook()
    book.active.append(["Measured in spring"])
    sheet = book.create_sheet("runs")
    for row in (["instance", "eax", "lkh", "lkh_ok"], [None, "s", "s"], ["a/1", 1, 2], ["2", 3, 4], ["Total", 4, 6]):
        sheet.append(row)
    book.save(cli.folder / "runs.xlsx")
    assert "not used: lkh_ok" in cli("import", data, "--runs", "runs.xlsx", "--columns", "eax,lkh").err
    assert table(cli.workspace).costs.tolist() == [[1, 2], [3, 4]]


def test_odd_names_survive_an_export(cli):
    names = [" a.tsp", "a.tsp", "#1.tsp", "# 2.tsp", "-3.tsp", " b.tsp"]
    for seed, name in enumerate(names):
        cli.write(f"odd/{name}", format_tsplib(random_problem(9, seed)))
    labels = cli.write("labels.csv", "instance,label\n#1,eax\n b,lkh\n' a,lkh\n'# 2,eax\n")
    assert cli.json("import", "odd", "--labels", labels)["labels"] == 4
    cli.json("export", "instances", "--out", "out")
    assert cli.json("import", "out", "--workspace", "copy").items() >= {"added": 6, "labels": 4}.items()
    with Workspace.open(cli.folder / "copy") as workspace:
        assert sorted(workspace.names("out")) == sorted(names)


def test_a_failed_export_does_not_block_its_retry(cli, data):
    cli.json("import", data)
    assert "no runs yet" in cli.error("export", "instances", "runs", "--out", "out")
    assert list((cli.folder / "out").iterdir()) == []
    cli.json("export", "instances", "--out", "out")
    assert {path.name for path in (cli.folder / "out").iterdir()} == {"instances", "optima.csv", "tspsel-export.json"}


def test_bad_files_are_all_named(cli, data):
    cli.write("data/cut.tsp", format_tsplib(random_problem(15))[:-60])
    message = cli.error("import", data, "missing.tsp")
    assert "cut.tsp, line" in message and "missing.tsp: no such file" in message
    assert cli.json("import", data, "--skip-bad")["added"] == 3


def test_labels_belong_to_a_set(cli, data):
    for name, labels in (("one", "eax\na/1,lkh"), ("two", "lkh\na/1,eax")):
        cli.json("import", data, "--set", name, "--labels", cli.write("l.csv", f"instance,label\n2,{labels}"))
    assert (
        table(cli.workspace, sets=("one",)).winners.tolist()
        == (1 - table(cli.workspace, sets=("two",)).winners).tolist()
    )
    assert "Choose one with --set" in cli.error("train")


def test_imported_runs_never_mix_with_measured_ones(cli, data):
    cli.json("import", data, "--runs", cli.write("runs.csv", RUNS))
    assert cli.json("label", "--solvers", "eax", "--runs", 1)["executed"] == 3
    assert table(cli.workspace, "measured").solvers == ["eax"]
    assert table(cli.workspace).costs.tolist() == [[1.5, 100], [300, 2]]


def test_a_repeated_option_adds_to_a_list_or_is_refused(cli):
    for seed, name in enumerate("abc"):
        cli.json("generate", "uniform", "--count", 2, "--size", 12, "--seed", seed, "--set", name)
    both = "--set", "a", "--set", "b"
    assert cli.json("label", *both, "--solvers", "eax", "--solvers", "clk", "--runs", 1)["executed"] == 8
    assert cli.json("status", *both).items() >= {"instances": 4, "runs": 8, "sets": {"a": 2, "b": 2}}.items()
    assert cli.json("train", *both, "--model", "glance")["instances"] == 4
    assert "unknown set 'd'" in cli.error("status", "--set", "d", "--set", "a")
    assert "--seed takes one value" in cli.error("generate", "--seed", 1, "--seed=2")
    assert "--set takes one value" in cli.error("generate", *both)
    for name in "ab":
        cli.json("export", "instances", "runs", "--set", name, "--out", name)
        cli.json("import", name, "--workspace", "copy")
    assert len(table(cli.folder / "copy", sets=("a", "b")).entries) == 4
    assert cli.json("remove", *both, "--yes")["instances"] == 4
    assert cli.json("status")["sets"] == {"c": 2}


def test_a_round_trip_loses_nothing(cli, data):
    cli.write("data/=1+1.tsp", format_tsplib(random_problem(15, 9)))
    labels = cli.write("l.csv", "instance,label,fold,group\n2,easy,1,g\n2,eax,1,g\na/1,lkh,2,g\n")
    cli.json("import", data, "--runs", cli.write("r.csv", RUNS), "--labels", labels)
    cli.json("generate", "atsp", "--count", 1, "--size", 12)
    cli.json("generate", "jssp", "--count", 1, "--size", 3)
    cli.json("label", "--solvers", "clk,faulty,faulty:does=raise", "--runs", 1, "--time-limit", 0.05)
    assert set(cli.json("export", "--out", "first", "--solutions", "--solvers", "clk,faulty")) > {
        "aslib",
        "graphs",
        "features",
    }
    assert "already exists" in cli.error("export", "--out", "first")
    assert cli.json("import", "first", "--workspace", "copy")["added"] == 6
    cli.json("export", "instances", "runs", "--out", "second", "--solutions", "--workspace", "copy")
    for name in ("runs.csv", "labels.csv", "optima.csv"):
        first, second = (
            sorted(csv.reader((cli.folder / out / name).read_text().splitlines())) for out in ("first", "second")
        )
        assert first == second
        assert not any(cell.startswith("=") for row in first for cell in row)
    here, there = (table(folder, solvers=["clk", "faulty"]) for folder in (cli.workspace, cli.folder / "copy"))
    assert (here.source, there.source) == ("measured", "imported")
    assert sorted(here.costs.tolist()) == sorted(there.costs.tolist())

    scenario = (cli.folder / "first/aslib/algorithm_runs.arff").read_text().partition("@DATA\n")[2].splitlines()
    assert len(scenario) == 10
    assert sum(row.endswith(",faulty,1,timeout") for row in scenario) == 5
    assert len(torch.load(cli.folder / "first/graphs.pt", weights_only=True)) == 2
    graphs = InMemoryDataset()
    graphs.load(str(cli.folder / "first/graphs.pt"))
    assert [(graph.num_nodes, graph.y.item(), graph.validate()) for graph in graphs] == [(15, 0, True)] * 4


def test_remove_asks_first_and_spares_what_other_sets_hold(cli, data):
    cli.json("import", data, "--runs", cli.write("r.csv", RUNS))
    cli.json("import", data / "a", "--set", "kept")
    cli.json("label", "--solvers", "clk", "--runs", 1)
    assert "nothing was removed" in cli.error("remove", "--set", "data", stdin=b"n\n")
    assert "nothing was removed" in cli.error("remove", "--solver", "clk")
    assert cli.json("remove", "--solver", "lkh", stdin=b"y\n")["runs"] == 2
    assert cli.json("remove", "--set", "data", "--yes").items() >= {"instances": 2, "runs": 4}.items()
    assert cli.json("status").items() >= {"instances": 1, "runs": 1, "sets": {"kept": 1}}.items()
    assert "unknown set 'data'" in cli.error("remove", "--set", "data", "--yes")


@needs_data
def test_the_papers_data_gives_its_published_baselines(cli):
    folder = DATA / "paper" / "tsp-instances from CNN"
    cli.json(
        "import", folder, "--runs", folder / "sophisticated_1000_folds.csv", "--columns", "eax=EAX.PAR10,lkh=LKH.PAR10"
    )
    costs = table(cli.workspace).costs
    assert costs.shape == (1000, 2)
    assert [*costs.mean(axis=0), costs.min(axis=1).mean()] == pytest.approx([67.47, 3601, 4.92], rel=1e-3)
