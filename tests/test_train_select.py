import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import ROOT, Cli, needs_lkh, random_problem

import tspsel
from tspsel import Study, TspselError
from tspsel.formats.arrays import read_arrays, write_arrays
from tspsel.formats.tsplib import format_tsplib


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Solver a is quick on uniform instances, b on clustered ones, and c never."""
    cli = Cli(tmp_path_factory.mktemp("imported"))
    study = Study(cli.workspace)
    for kind in ("uniform", "clustered:clusters=3:spread=0.01"):
        Study(cli.folder / "unused").generate(kind, count=30, size="30-60", out=cli.folder / "files")
    files = sorted((cli.folder / "files").iterdir())
    rows = [
        f"{file.name},{'1,20' if 'uniform' in file.name else '30,2'},50,{number % 4}"
        for number, file in enumerate(files)
    ]
    runs = cli.write("r.csv", "\n".join(["instance,a,b,c,fold", *rows]))
    study.import_(cli.folder / "files", runs=runs, columns="a,b,c")
    trained = study.train(epochs=80, jobs=1)
    return SimpleNamespace(study=study, cli=cli, trained=trained, files=files, clustered=files[0], uniform=files[-1])


def test_a_model_learns_and_is_scored_on_a_given_fold(imported):
    scores = imported.trained
    assert (scores.held_out, scores.instances, scores.solvers) == (15, 60, ["a", "b", "c"])
    assert scores.beats_baseline
    assert scores.pick_par10 == scores.vbs_par10 == pytest.approx((8 * 2 + 7) / 15)
    assert scores.sbs_par10 == pytest.approx((8 * 2 + 7 * 20) / 15)


def test_select_picks_the_lowest_expected_cost_and_survives_a_bad_file(imported, write):
    matrix = write("matrix.csv", "0,1,2\n1,0,3\n2,3,0")
    files = imported.uniform, "missing.tsp", matrix, imported.clustered
    outcome = imported.cli("select", *files, "--model", "mp-ge", "--json")
    assert outcome.code == 1
    assert [(record["solver"], record["model"]) for record in outcome.records] == [("a", "mp-ge"), ("b", "mp-ge")]
    assert all(record["solver"] == min(record["scores"], key=record["scores"].get) for record in outcome.records)
    assert "missing.tsp: no such file" in outcome.err
    assert "mp-ge cannot take it: it needs coordinates" in outcome.err
    assert tspsel.select(matrix, workspace=imported.study).model == "shipped-select"


def test_the_api_takes_arrays_and_says_when_one_is_out_of_distribution(imported):
    from_file = tspsel.select(imported.uniform, workspace=imported.study)
    from_array = tspsel.select(tspsel.read(imported.uniform).problem.data / 1e6, model=imported.trained.path)
    assert from_array.scores == pytest.approx(from_file.scores)
    assert not from_file.notes
    assert "unlike the training data" in tspsel.select(random_problem(500), workspace=imported.study).notes[0]


def test_a_model_that_does_no_better_says_so_and_replaces_nothing(imported, study, cli):
    shutil.copytree(imported.study, study)
    outcome = cli("train", "--solvers", "a,c", "--epochs", 1, "--jobs", 1)
    assert "does no better than always running a" in outcome.out
    assert "did no better" in cli("select", imported.uniform).err
    assert [model["name"] for model in study.status().models] == ["mp-ge", "mp-ge.1"]
    assert cli.json("remove", "--model", "mp-ge", "--yes")["models"] == 1
    assert tspsel.select(imported.clustered, workspace=study).solver == "b"


def test_labels_alone_are_enough(imported, study, write):
    rows = [f"{file.name},{file.name[0]}" for file in imported.files]
    study.import_(imported.uniform.parent, labels=write("l.csv", "\n".join(["instance,label", *rows])))
    assert study.train(epochs=30, name="mine", jobs=1).accuracy == 1
    selection = tspsel.select(imported.uniform, model="mine", workspace=study)
    assert (selection.solver, sum(selection.scores.values())) == ("u", pytest.approx(1))


def test_graphs_are_cached_by_all_they_depend_on(imported):
    study, built = imported.study, imported.cli.json("dataset")
    assert built["graphs"] == 60
    before = Path(built["path"]).read_bytes()
    assert vars(study.dataset(jobs=1)) == vars(study.dataset("mp-ge:hidden=8", jobs=1)) == built
    assert imported.cli("dataset").out == f"60 graphs are in {built['path']}.\n"
    assert Path(built["path"]).stat().st_size < 1.1 * len(before)
    assert study.dataset("mp-ge:k=5", jobs=1).path != built["path"]


def test_bad_model_files_are_refused_and_never_unpickled(imported, tmp_path):
    path = tmp_path / "model.npz"
    weights, header = read_arrays(Path(imported.trained.path))
    cases = {
        "Upgrade tspsel": lambda: write_arrays(path, weights, header | {"format": 99}),
        "not a tspsel model": lambda: write_arrays(path, weights, {}),
        "do not fit": lambda: write_arrays(path, weights, header | {"model": "mp-ge:hidden=7"}),
        "damaged": lambda: np.savez(path, weights=np.array([print])),
    }
    for message, write in cases.items():
        write()
        with pytest.raises(TspselError, match=message):
            tspsel.select(imported.uniform, model=path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"device": "abacus"}, "Use the device 'cpu'"),
        ({"name": "../up"}, "plain file name"),
        ({"solvers": "a,d"}, "unknown labelled solver 'd'"),
    ],
)
def test_mistakes_in_train(imported, arguments, message):
    with pytest.raises(TspselError, match=message):
        imported.study.train(jobs=1, **arguments)


def test_each_step_taken_too_early_names_the_one_before(study, cli):
    assert "tspsel generate" in cli.error("label", "--solvers", "eax")
    assert not cli.workspace.exists()
    study.generate(count=2)
    with pytest.raises(TspselError, match="unknown solver 'exa'"):
        study.label("eax,exa")
    assert "tspsel label" in cli.error("train", "--model", "mp-ge")
    assert "tspsel train" in cli.error("select", cli.write("x.tsp", format_tsplib(random_problem(5))), "--model", "x")
    with sqlite3.connect(cli.workspace / "workspace.sqlite") as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(TspselError, match="Upgrade tspsel"):
        study.status()


@needs_lkh
def test_the_pipeline_of_the_readme(cli):
    assert cli.json("generate", "--count", 8, "--size", "20-60") == {"set": "varied", "added": 8}
    assert cli.json("label", "--solvers", "eax,lkh").items() >= {"failed": 0, "reused": 0}.items()
    assert cli.json("status").items() >= {"instances": 8, "runs": 48}.items()
    assert cli.json("train", "--model", "mp-ge")["name"] == "mp-ge"
    choice = cli.json("select", ROOT / "examples/instance.tsp")
    assert set(choice["scores"]) == {"eax", "lkh"}
    solved = cli.json("solve", ROOT / "examples/instance.tsp", "--model", "mp-ge", "--target", 1e9)
    assert solved["plan"] == choice["plan"]
    assert cli.json("select", ROOT / "examples/instance.tsp", "--time-limit", 0.1)["unit"] == "excess"


def test_an_installed_plugin_works_in_label_and_train(study, cli, monkeypatch):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", cli.folder / "site", ROOT / "plugins/tspsel-example"], check=True)
    monkeypatch.setenv("PYTHONPATH", str(cli.folder / "site"))
    study.generate(count=6, size=15)
    assert cli.json("label", "--solvers", "two-opt,clk", "--runs", 1).items() >= {"executed": 12, "failed": 0}.items()
    assert cli.json("train", "--model", "lookalike:neighbours=2")["model"] == "lookalike:neighbours=2"
    assert set(cli.json("select", ROOT / "examples/instance.tsp")["scores"]) == {"clk", "two-opt"}
