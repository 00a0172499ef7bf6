"""`Study`, its data frames, and how it stands to the command line."""

import inspect
import subprocess
import sys

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import typer
from conftest import ROOT, random_problem

import tspsel
from tspsel import Study, TspselError
from tspsel.cli import app
from tspsel.scenario import Runs
from tspsel.scenario.runs import RunScore, Traces
from tspsel.workspace import history

COMMANDS = ["generate", "import_", "label", "dataset", "train", "evaluate", "report", "export", "remove", "status"]
POINTS = {f"p{number}": random_problem(12, number) for number in range(12)}
TIMES = pd.DataFrame({"instance": list(POINTS), "a": np.arange(1.0, 13), "b": np.arange(12.0, 0, -1)})


def test_each_argument_of_a_study_is_an_option_with_help():
    commands = typer.main.get_command(app).commands
    for name in COMMANDS:
        options = {option.name: option for option in commands[name.rstrip("_")].params}
        assert options.keys() >= inspect.signature(getattr(Study, name)).parameters.keys() - {"self", "read_options"}
        assert all(option.help.endswith((".", "]")) and "Python" not in option.help for option in options.values())


def test_help_needs_no_numpy():
    code = "import atexit, sys, tspsel.cli; atexit.register(lambda: print('numpy' in sys.modules)); tspsel.cli.main()"
    assert subprocess.check_output([sys.executable, "-c", code, "train", "--help"], text=True).endswith("False\n")


def test_data_frames_go_in_and_come_out(study):
    optima = pd.DataFrame({"instance": ["p0"], "optimum": [5]})
    result = study.import_(POINTS, set="mine", runs=TIMES, columns="a,b", cutoff=12, optima=optima)
    assert (result.set, result.added, result.runs, result.optima) == ("mine", 12, 24, 1)
    runs = study.runs().pivot(index="instance", columns="solver", values="par10")
    pd.testing.assert_frame_equal(runs, TIMES.set_index("instance").sort_index().replace(12, 120), check_names=False)
    instances = study.instances().set_index("instance")
    assert instances.loc["p0", ["set", "size", "best_cost", "proven"]].tolist() == ["mine", 12, 5, True]
    assert instances["best_cost"].isna().sum() == 11
    joined = study.features(jobs=1).merge(study.instances(), on=["instance", "set", "size"])
    assert joined["instance"].tolist() == list(POINTS)
    scores = study.evaluate(["glance:trees=3", "rf:trees=3"], folds=2, jobs=1)
    assert scores["model"].tolist() == ["glance:trees=3", "rf:trees=3"]
    assert scores["vbs_par10"].tolist() == [runs.min(axis=1).mean()] * 2
    trained = study.train("glance:trees=3", jobs=1)
    assert tspsel.select(POINTS["p0"], workspace=study).model == trained.name == "glance"


def test_the_frame_of_runs_has_the_par10_that_label_reports(study):
    study.generate("uniform", count=3, size=(30, 60))
    study.generate("uniform", count=2, size=(30, 60), set="again")
    assert study.runs().empty
    result = study.label(["clk:kicks=0", "eax"], runs=2, time_limit=600, jobs=1)
    runs = study.runs()
    assert (len(runs), len(study.instances()), len(study.runs(set="again"))) == (12, 5, 8)
    reported = {row["solver"]: row["par10"] for row in result.solvers}
    assert runs.groupby("solver")["par10"].mean().to_dict() == pytest.approx(reported)
    assert ((runs["par10"] == 6000) == (runs["excess"] > 0)).all()
    assert (runs["par10"] == 6000).any()


def test_a_run_that_a_longer_one_replaced_has_no_par10(study, tmp_path):
    study.import_({"far": random_problem(30)}, optima=pd.Series({"far": 1}))
    for limit in np.float32([0.125, 0.25]):
        result = study.label("faulty", runs=1, time_limit=limit, jobs=1)
    runs = study.runs()
    assert (runs["par10"].isna().tolist(), runs["par10"].mean()) == ([True, False], result.solvers[0]["par10"])
    other = Study(tmp_path / "other")
    other.import_({"far": random_problem(30)}, runs=runs.dropna(subset="par10").assign(seconds=0.01))
    assert other.runs()["par10"].tolist() == [2.5]


def test_numpy_numbers_and_numbered_instances(study):
    wide = TIMES.drop(columns="instance").astype(int)
    points = dict(enumerate(POINTS.values()))
    result = study.import_(
        points, runs=wide.rename_axis("instance"), columns="a,b", cutoff=wide["a"].max(), labels=wide.idxmin(axis=1)
    )
    assert (result.runs, result.labels, study.runs()["par10"].max()) == (24, 12, 120)
    options = {"task": "hardness", "source": "imported", "jobs": 1}
    assert study.train("glance:trees=3", hard_above=np.int64(3), **options).hard_above == 3
    fits = [study.evaluate("glance:trees=3", seed=seed, folds=2, **options)["fitted"][0] for seed in (0, np.int64(0))]
    assert fits == [2, 0]


def test_a_bad_instance_in_memory_is_named_or_skipped(study, caplog):
    instances = {"good": POINTS["p0"], "bad": np.full((5, 2), np.nan)}
    with pytest.raises(TspselError, match=r"^bad: row 1"):
        study.import_(instances)
    assert study.import_(instances, skip_bad=True).added == 1
    assert "skipped bad" in caplog.text
    study.remove(set="imported")
    assert study.instances()["best_cost"].tolist() == []


def test_the_best_cost_of_imported_runs(study, tmp_path):
    study.import_({"p0": POINTS["p0"]})
    study.label("clk:kicks=5", runs=1, time_limit=600, jobs=1)
    other = Study(tmp_path / "other")
    other.import_(study.export(["instances", "runs"], out=tmp_path / "export").path)
    assert other.instances()["best_cost"].tolist() == study.instances()["best_cost"].dropna().tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: study.train(), r"Make some with `Study.generate\(\)`"),
        (lambda study: study.generate(count=0), "`count` must be a whole number from 1"),
        (lambda study: study.generate(seed=None), "`seed` must be a whole number"),
        (lambda study: study.generate(set=" "), "`set` must be a name"),
        (lambda study: study.label([]), "`solvers` names none"),
        (lambda study: study.label("eax", time_limit=-1), "`time_limit` must be a positive number"),
        (lambda study: study.label("eax", measure="time"), "unknown measure 'time'"),
        (lambda study: study.evaluate(folds=3, split=(50, 30, 20)), "give `folds` or `split`, not both"),
        (lambda study: study.evaluate(task="cost", time_limit=1), "`time_limit` is for task='select'"),
        (lambda study: study.evaluate(source="mine"), "unknown source 'mine'"),
        (lambda study: study.train(task="selection"), "Did you mean 'select'"),
        (lambda study: study.import_(np.zeros((5, 2))), "a dictionary from their names"),
        (lambda study: study.import_(POINTS, cutoff=5), "Give it with `runs`"),
        (lambda study: study.import_(TIMES), "a dictionary from their names"),
        (lambda study: study.import_({".": POINTS["p0"]}), "cannot be the name"),
        (lambda study: study.train(["glance"]), "the name of one model"),
        (lambda study: study.evaluate(measure=None), "unknown measure"),
        (lambda study: study.remove(set=[], solver="eax"), "`set` names no set"),
        (lambda study: study.remove(), "say what to remove"),
    ],
)
def test_mistakes_are_named_as_python_arguments_and_leave_no_workspace(study, call, message):
    with pytest.raises(TspselError, match=message):
        call(study)
    assert not study.folder.exists()


def test_a_subset_of_runs_is_the_runs_of_the_subset():
    rng = np.random.default_rng(0)
    scores = [[[RunScore(rng.random()) for _ in range(rng.integers(1, 5))] for _ in range(3)] for _ in range(6)]
    runs, rows = Runs.of("seconds", scores, 3), np.array([4, 0, 4, 2])
    ends = np.arange(len(runs.costs) + 1)
    runs = Runs(**vars(runs) | {"traces": Traces(runs.costs, runs.costs, np.column_stack([ends[:-1], ends[1:]]))})
    part = runs.subset(rows)
    for place, row in enumerate(rows):
        expected = [[score.cost for score in repeats] for repeats in scores[row]]
        assert [[part.traces.of(run)[0].item() for run in own] for own in part.positions(place)] == expected
        assert part.mean(part.costs)[place] == pytest.approx(list(map(np.mean, expected)))


@pytest.mark.parametrize("command", [["select"], ["solve", "--target", "1e18"]])
def test_one_instance_needs_no_workspace_or_training_code(command, tmp_path):
    code = "import atexit, sys, tspsel.cli; atexit.register(lambda: print(*sys.modules)); tspsel.cli.main()"
    arguments = [sys.executable, "-c", code, *command, ROOT / "examples/instance.tsp"]
    modules = set(subprocess.check_output(arguments, cwd=tmp_path, text=True).splitlines()[-1].split())
    assert "tspsel.selection.deciding" in modules
    ours = {f"tspsel.{name}" for name in ("workspace", "evaluation", "labelling", "portfolio.learning")}
    assert not modules & {*ours, "tspsel.models.training", "pandas", "sqlite3", "torch", "sklearn"}


def test_the_notebook_runs_and_shows_its_progress(tmp_path):
    notebook = nbformat.read(ROOT / "examples/study.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ()))
    assert "labelling: " in printed
    assert "The tour costs" in printed
    assert Study(tmp_path / "notebook-study").status().sets == {"uniform": 12, "clustered": 12, "mine": 2}


def test_the_history_keeps_a_command_that_is_needed_again(study):
    for kind in ("uniform", "grid", "grid", "uniform"):
        study.generate(kind, count=1, size=(10, 12), jobs=1)
    lines = [f"tspsel generate {kind} --count 1 --size 10-12" for kind in ("uniform", "grid", "uniform")]
    assert history.commands(study.folder) == lines
