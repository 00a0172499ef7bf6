import csv
import shutil

import pandas as pd
import pytest
import torch
from conftest import DATA, REPORTED, needs_data, random_problem, stored_scenario
from openpyxl import Workbook
from torch_geometric.data import InMemoryDataset

from tspsel import Study, TspselError
from tspsel.formats.tsplib import format_tsplib
from tspsel.workspace import Workspace

RUNS = """instance,solver,seconds,status,limit
a/1.tsp,eax,1.5,,
a/1,lkh,9,timeout,10
b/1.tsp,eax,300,ok,10
b/1,lkh,2,,
"""


@pytest.fixture
def data(write, tmp_path):
    for seed, name in enumerate(["a/1.tsp", "b/1.tsp", "b/2.tsp"]):
        write(f"data/{name}", format_tsplib(random_problem(15, seed)))
    write("data/README.txt", "Three instances.")
    return tmp_path / "data"


@pytest.fixture
def other_study(tmp_path):
    return Study(tmp_path / "other")


def test_copies_are_stored_once_and_equal_names_stay_apart(study, write, tmp_path, data):
    shutil.copy(data / "b/2.tsp", data / "a/copy.tsp")
    labels = write("labels.csv", "instance,label\ncopy,EAX\nb/1.tsp,lkh\n")
    result = study.import_(data, labels=labels)
    assert (result.set, result.added, result.duplicates) == ("data", 3, 1)
    assert study.import_(data, labels=labels).added == 0
    assert study.import_(shutil.make_archive(tmp_path / "all", "gztar", data), set="again").added == 3
    assert study.status().instances == 3
    assert stored_scenario(study).solvers == ["eax", "lkh"]
    with pytest.raises(TspselError, match="conflicts with 'eax'"):
        study.import_(set="data", labels=write("l.csv", "instance,label\n2,lkh"))
    with pytest.raises(TspselError, match=r"could be a/1\.tsp or b/1\.tsp"):
        study.import_(data, labels=write("l.csv", "instance,label\n1,lkh"))


@pytest.mark.parametrize(
    ("text", "options", "costs"),
    [
        (RUNS, {}, [[1.5, 100], [300, 2]]),
        (RUNS, {"cutoff": 60}, [[1.5, 600], [600, 2]]),
        ("Results\n\n" + RUNS.upper().replace(",", ";").replace("1.5", "1,5"), {}, [[1.5, 100], [300, 2]]),
        ("instance,eax,lkh\na/1,1,2\nb/1,3,4\n2,5,NA\n", {}, [[1, 2], [3, 4]]),
        ("Path,E.PAR10,L.PAR10,other\na/1,1,36000,7\n", {"columns": "eax=E.PAR10,lkh=L.PAR10"}, [[1, 36000]]),
    ],
)
def test_seconds_are_taken_as_given(study, write, data, text, options, costs):
    for _ in range(2):
        study.import_(data, runs=write("runs.csv", text), **options)
    scenario = stored_scenario(study)
    assert (scenario.costs.tolist(), scenario.left_out) == (costs, 3 - len(costs))
    assert scenario.runs.counts[0].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("runs", RUNS + "b/3.tsp,eax,1,,\n", "line 6: 'b/3.tsp' is not an instance"),
        ("runs", RUNS + "2,eax,-1,,\n", "line 6: a number is negative"),
        ("runs", RUNS + "2,eax,1,slow,\n", "line 6: unknown status"),
        ("runs", "instance,first,second\n2,1,1\n", "columns='A,B'"),
        ("labels", "instance,label\n2,easy\nb/2.tsp,hard\n", "line 3: b/2.tsp is given 'hard', which conflicts"),
        ("optima", "instance,optimum\n2,short\n", "line 2: 'short' is not a number"),
    ],
)
def test_a_failed_import_changes_nothing(study, write, data, option, text, message):
    with pytest.raises(TspselError, match=message):
        study.import_(data, **{option: write("table.csv", text)})
    assert study.status().instances == 0


def test_a_table_may_grow_and_a_second_one_keeps_its_timeouts(study, write, data):
    added = []
    for seconds in ([1, 60], [1, 60, 2], [3, 60]):
        text = "instance,solver,seconds\n" + "".join(f"2,eax,{value}\n" for value in seconds)
        added.append(study.import_(data, runs=write("runs.csv", text), cutoff=60).runs)
    assert added == [2, 1, 2]


@pytest.mark.parametrize(
    ("name", "options", "costs"),
    [
        ("runs-solved-column.csv", {}, [[1.5, 30], [2, 3]]),
        ("runs-solved-column.csv", {"cutoff": 60}, [[1.5, 600], [2, 3]]),
        ("runs-empty-corner.csv", {"columns": "eax,lkh"}, [[1, 2], [9, 1]]),
    ],
)
def test_the_reported_tables_of_runs(study, write, tmp_path, name, options, costs):
    for seed, instance in enumerate(["alpha", "bravo"]):
        write(f"two/{instance}.tsp", format_tsplib(random_problem(9, seed)))
    assert study.import_(tmp_path / "two", runs=REPORTED / name, **options).runs == 4
    assert stored_scenario(study).costs.tolist() == costs


def test_runs_in_a_workbook_with_units_totals_and_other_columns(study, tmp_path, data, caplog):
    book = Workbook()
    book.active.append(["Measured in spring"])
    sheet = book.create_sheet("runs")
    for row in (["instance", "eax", "lkh", "lkh_ok"], [None, "s", "s"], ["a/1", 1, 2], ["2", 3, 4], ["Total", 4, 6]):
        sheet.append(row)
    book.save(tmp_path / "runs.xlsx")
    study.import_(data, runs=tmp_path / "runs.xlsx", columns="eax,lkh")
    assert "not used: lkh_ok" in caplog.text
    assert stored_scenario(study).costs.tolist() == [[1, 2], [3, 4]]


def test_odd_names_survive_an_export(study, other_study, write, tmp_path):
    names = [" a.tsp", "a.tsp", "#1.tsp", "# 2.tsp", "-3.tsp", " b.tsp"]
    for seed, name in enumerate(names):
        write(f"odd/{name}", format_tsplib(random_problem(9, seed)))
    labels = write("labels.csv", "instance,label\n#1,eax\n b,lkh\n' a,lkh\n'# 2,eax\n")
    assert study.import_(tmp_path / "odd", labels=labels).labels == 4
    study.export("instances", out=tmp_path / "out", jobs=1)
    result = other_study.import_(tmp_path / "out")
    assert (result.added, result.labels) == (6, 4)
    with Workspace.open(other_study.folder) as workspace:
        assert sorted(workspace.names("out")) == sorted(names)


def test_a_failed_export_does_not_block_its_retry(study, tmp_path, data):
    study.import_(data)
    out = tmp_path / "out"
    with pytest.raises(TspselError, match="no runs yet"):
        study.export(["instances", "runs"], out=out, jobs=1)
    assert list(out.iterdir()) == []
    study.export("instances", out=out, jobs=1)
    assert {path.name for path in out.iterdir()} == {"instances", "optima.csv", "tspsel-export.json"}


def test_bad_files_are_all_named(cli, data):
    cli.write("data/cut.tsp", format_tsplib(random_problem(15))[:-60])
    message = cli.error("import", data, "missing.tsp")
    assert "cut.tsp, line" in message and "missing.tsp: no such file" in message
    assert cli.json("import", data, "--skip-bad")["added"] == 3


def test_labels_belong_to_a_set(study, write, data):
    for name, labels in (("one", "eax\na/1,lkh"), ("two", "lkh\na/1,eax")):
        study.import_(data, set=name, labels=write("l.csv", f"instance,label\n2,{labels}"))
    one, two = (stored_scenario(study, sets=(name,)) for name in ("one", "two"))
    assert one.winners.tolist() == (1 - two.winners).tolist()
    with pytest.raises(TspselError, match="Choose one with `set`"):
        study.train(jobs=1)


def test_imported_runs_never_mix_with_measured_ones(study, write, data):
    study.import_(data, runs=write("runs.csv", RUNS))
    assert study.label("eax", runs=1, jobs=1).executed == 3
    assert stored_scenario(study, source="measured").solvers == ["eax"]
    assert stored_scenario(study).costs.tolist() == [[1.5, 100], [300, 2]]


def test_the_commands_pass_on_their_options_and_say_what_they_did(cli, study, data):
    runs = cli.write("runs.csv", "instance,E,L\na/1,1,60\nb/1,3,4\n")
    labels, optima = cli.write("l.csv", "instance,label\n2,eax\n"), cli.write("o.csv", "instance,optimum\n2,1\n")
    tables = "--runs", runs, "--columns", "eax=E,lkh=L", "--cutoff", 60, "--labels", labels, "--optima", optima
    outcome = cli("import", data, "--set", "mine", *tables)
    assert outcome.out == "Added 3 instances, 4 runs, 1 labels, 1 optima to the set mine.\n"
    assert stored_scenario(study, source="imported").costs.tolist() == [[1, 600], [3, 4]]
    assert cli("status").out.startswith("tspsel-workspace: 3 instances, 4 runs, 0 models\n")
    assert cli("export", "runs", "--out", "out").out.split() == ["runs", "out/runs.csv"]
    assert cli("remove", "--solver", "lkh", "--yes").out == "Removed 2 runs of lkh.\n"


def test_a_repeated_option_adds_to_a_list_or_is_refused(cli, study, other_study):
    for seed, name in enumerate("abc"):
        study.generate("uniform", count=2, size=12, seed=seed, set=name)
    both = "--set", "a", "--set", "b"
    assert cli.json("label", *both, "--solvers", "eax", "--solvers", "clk", "--runs", 1, "--jobs", 1)["executed"] == 8
    assert cli.json("status", *both).items() >= {"instances": 4, "runs": 8, "sets": {"a": 2, "b": 2}}.items()
    assert cli.json("train", *both, "--model", "glance", "--jobs", 1)["instances"] == 4
    assert "unknown set 'd'" in cli.error("status", "--set", "d", "--set", "a")
    assert "--seed takes one value" in cli.error("generate", "--seed", 1, "--seed=2")
    assert "--set takes one value" in cli.error("generate", *both)
    for name in "ab":
        cli.json("export", "instances", "runs", "--set", name, "--out", name)
        other_study.import_(cli.folder / name)
    assert len(stored_scenario(other_study, sets=("a", "b"))) == 4
    assert cli.json("remove", *both, "--yes")["instances"] == 4
    assert study.status().sets == {"c": 2}


def test_a_round_trip_loses_nothing(study, other_study, write, tmp_path, data):
    write("data/=1+1.tsp", format_tsplib(random_problem(15, 9)))
    labels = write("l.csv", "instance,label,fold,group\n2,easy,1,g\n2,eax,1,g\na/1,lkh,2,g\n")
    study.import_(data, runs=write("r.csv", RUNS), labels=labels)
    study.generate("atsp", count=1, size=12)
    study.generate("jssp", count=1, size=3)
    study.label("clk,faulty,faulty:does=raise", runs=1, time_limit=0.05, jobs=1)
    first, second = tmp_path / "first", tmp_path / "second"
    written = study.export(out=first, solutions=True, solvers="clk,faulty", jobs=1)
    assert set(vars(written)) > {"aslib", "graphs", "features"}
    with pytest.raises(TspselError, match="already exists"):
        study.export(out=first, jobs=1)
    assert other_study.import_(first).added == 6
    other_study.export(["instances", "runs"], out=second, solutions=True, jobs=1)
    for name in ("runs.csv", "reference-runs.csv", "labels.csv", "optima.csv"):
        tables = (csv.DictReader((out / name).read_text().splitlines()) for out in (first, second))
        before, after = (sorted([row[key] for key in row if key != "set"] for row in table) for table in tables)
        assert before == after
        assert not any(cell.startswith("=") for row in before for cell in row)
    runs = pd.read_csv(first / "runs.csv")
    missed = runs.query("solver == 'faulty' and not solved")
    assert set(runs["solver"]) == set(study.runs()["solver"]) and "reference" not in set(runs["origin"])
    assert set(missed["par10"]) == {0.5} and (missed["seconds"] > missed["seconds_to_best"]).any()
    here, there = (stored_scenario(each, solvers=["clk", "faulty"]) for each in (study, other_study))
    assert (here.source, there.source) == ("measured", "imported")
    assert sorted(here.costs.tolist()) == sorted(there.costs.tolist())

    rows = (first / "aslib/algorithm_runs.arff").read_text().partition("@DATA\n")[2].splitlines()
    assert len(rows) == 10
    assert sum(row.endswith(",faulty,1,timeout") for row in rows) == 5
    assert len(torch.load(first / "graphs.pt", weights_only=True)) == 2
    graphs = InMemoryDataset()
    graphs.load(str(first / "graphs.pt"))
    assert [(graph.num_nodes, graph.y.item(), graph.validate()) for graph in graphs] == [(15, 0, True)] * 4


def test_remove_asks_first_and_spares_what_other_sets_hold(cli, study, data):
    study.import_(data, runs=cli.write("r.csv", RUNS))
    study.import_(data / "a", set="kept")
    study.label("clk", runs=1, jobs=1)
    assert "nothing was removed" in cli.error("remove", "--set", "data", stdin=b"n\n")
    assert "nothing was removed" in cli.error("remove", "--solver", "clk")
    assert cli.json("remove", "--solver", "lkh", stdin=b"y\n")["runs"] == 2
    removed, status = study.remove(set="data"), study.status()
    assert (removed.instances, removed.runs) == (2, 4)
    assert (status.instances, status.runs, status.sets) == (1, 1, {"kept": 1})
    with pytest.raises(TspselError, match="unknown set 'data'"):
        study.remove(set="data")


@needs_data
def test_the_papers_data_gives_its_published_baselines(study):
    folder = DATA / "paper" / "tsp-instances from CNN"
    study.import_(folder, runs=folder / "sophisticated_1000_folds.csv", columns="eax=EAX.PAR10,lkh=LKH.PAR10")
    costs = stored_scenario(study).costs
    assert costs.shape == (1000, 2)
    assert [*costs.mean(axis=0), costs.min(axis=1).mean()] == pytest.approx([67.47, 3601, 4.92], rel=1e-3)
