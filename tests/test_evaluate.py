import csv
import shutil
import signal
import time

import numpy as np
import psutil
import pytest
from conftest import Cli
from scipy.stats import binomtest

import tspsel
from tspsel.models import Model, Outputs, Training
from tspsel.study.comparison import paired_p
from tspsel.study.course import Recipe
from tspsel.study.evaluation import cross_validate
from tspsel.study.performance import Performance, Question, Score
from tspsel.study.targets import Codec, durations
from tspsel.workspace import Entry, Workspace

ALL_MODELS = [
    *("gine-gi", "mp-gi", "gine-ge", "mp-ge", "gcn", "gine", "pointnet", "dgcnn"),
    *("cnn:hidden=8:resolution=16", "rf:trees=20", "hybrid:trees=20", "glance:trees=20"),
    *("matrix-cnn:hidden=8", *(f"{name}:hidden=4:layers=1" for name in ("gin", "sage", "gat", "gatv2", "gps"))),
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Solver a needs 1 s on uniform instances, and times out on clustered ones, where b needs 2 s instead of 8."""
    cli = Cli(tmp_path_factory.mktemp("study"))
    for kind in ("uniform", "clustered:clusters=3:spread=0.01"):
        cli.json("generate", kind, "--count", 40, "--size", "20-40", "--out", "files", "--workspace", "unused")
    files = sorted((cli.folder / "files").iterdir())
    files[0].rename(files[0].with_name("=1+1.tsp"))
    files[0] = files[0].with_name("=1+1.tsp")
    runs = [f"{file.name},{'1,8' if 'uniform' in file.name else '10,2'},{n % 4}" for n, file in enumerate(files)]
    table = cli.write("runs.csv", "\n".join(["instance,a,b,fold", *runs]))
    cli.json("import", "files", "--set", "timed", "--runs", table, "--columns", "a,b", "--cutoff", 10)
    labels = [f"{file.name},{'easy' if 'uniform' in file.name else 'hard'}" for file in files]
    cli.json(
        "import", "files", "--set", "tagged", "--labels", cli.write("l.csv", "\n".join(["instance,label", *labels]))
    )
    cli.clustered, cli.uniform = files[1], files[-1]
    return cli


def test_scores_come_from_the_kept_predictions_and_nothing_is_fitted_twice(study):
    command = "evaluate", "--set", "timed", "--model", "rf:features=mst,gcn:rate=1e-9", "--epochs", 1, "--json"
    good, blind = study(*command).records
    assert (good["instances"], good["folds"], good["fitted"], good["accuracy"]) == (80, 4, 8, 1)
    assert (good["sbs"], good["sbs_par10"], good["vbs_par10"], good["split_par10"]) == ("b", 5, 1.5, 3)
    with (study.folder / good["predictions"]).open() as file:
        costs = [{"aa": 1, "ab": 8, "ba": 100, "bb": 2}[row["truth"] + row["pick"]] for row in csv.DictReader(file)]
    assert good["pick_par10"] == pytest.approx(np.mean(costs) + good["prediction_seconds"])
    assert good["vbs_par10"] < good["par10"] < 2
    assert good["par10_interval"][0] < good["par10"] < good["par10_interval"][1]
    assert good["gap_closed"] == pytest.approx((5 - good["par10"]) / (5 - 1.5))
    assert good["prediction_seconds"] > 0
    assert good["p_baseline"] < 0.001
    assert good["p_values"][blind["model"]] == blind["p_values"][good["model"]]
    assert good["p_values"][blind["model"]]["accuracy"] < 0.001
    with (study.folder / blind["predictions"]).open() as file:
        rows = list(csv.DictReader(file))
    assert sorted(row["instance"] for row in rows)[0] == "'=1+1.tsp"
    by_fold = [np.mean([row["truth"] == row["predicted"] for row in rows if row["fold"] == fold]) for fold in "1234"]
    assert (blind["accuracy"], blind["accuracy_std"]) == pytest.approx((np.mean(by_fold), np.std(by_fold)))
    assert [record["fitted"] for record in study(*command).records] == [0, 0]
    text = study(*command[:-1]).out
    assert all(word in text for word in ("always b", "equal split", "oracle", "100.00 ± 0.00%", "p between"))


def test_a_killed_evaluation_leaves_no_process_and_carries_on(study, cli):
    shutil.copytree(study.workspace, cli.workspace, ignore=shutil.ignore_patterns("fits"))
    command = "evaluate", "--set", "timed", "--model", "rf:features=knn:trees=300", "--folds", 8, "--json"
    process = cli.start(*command)
    while not list(cli.workspace.glob("cache/fits/*.npz")):
        assert process.poll() is None
        time.sleep(0.01)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert not [each for each in psutil.wait_procs(workers, 10)[1] if each.status() != psutil.STATUS_ZOMBIE]
    (resumed,) = cli(*command, "--jobs", 1).records
    assert 0 < resumed["fitted"] < resumed["folds"] == 8


def test_with_shuffled_labels_every_model_scores_chance(study):
    """The real labels are easy to learn, so any path from them to a test prediction would show."""
    models = list(map(Model.load, ALL_MODELS))
    assert {model.name for model in models} == set(Model.installed()) - {"bounded"}  # That one learns no labels.
    with Workspace.open(study.workspace) as workspace:
        recipe = Recipe(Question(("tagged",), task="hardness"), epochs=15)
        evaluation = cross_validate(workspace, models, recipe, folds=2, shuffled=True)
        scores = {model.name: evaluation.verdicts(model)["accuracy"].mean() for model in models}
    assert all(abs(score - 0.5) < 3 * 0.5 / 80**0.5 for score in scores.values()), scores


def test_only_baselines_change_their_answers_on_rotated_instances(study):
    def chances(*more):
        command = "evaluate", "--set", "tagged", "--task", "hardness", "--folds", 2, "--epochs", 2, "--jobs", 1
        records = study(*command, "--model", "mp-ge,gcn", "--json", *more).records
        return [np.genfromtxt(record["predictions"], delimiter=",", names=True)["chance_hard"] for record in records]

    upright, turned = chances(), chances("--rotate")
    assert turned[0] == pytest.approx(upright[0], abs=1e-5)
    assert turned[1] != pytest.approx(upright[1], abs=1e-3)


def test_hardness_from_labels_and_from_runs(study, cli):
    shutil.copytree(study.workspace, cli.workspace)
    assert cli.json("predict", study.uniform, "--task", "hardness")["model"] == "shipped-hardness"
    assert cli.json("train", "--task", "hardness", "--set", "tagged", "--model", "rf")["accuracy"] == 1
    easy, hard = cli("predict", "--task", "hardness", study.uniform, study.clustered, "--json").records
    assert (easy["hardness"], hard["hardness"], hard["expected"]) == ("easy", "hard", {})
    assert "trained for --task hardness" in cli.error("select", study.uniform, "--model", "rf")
    trained = cli.json("train", "--task", "hardness", "--set", "timed", "--solvers", "b", "--model", "hybrid")
    assert trained["mse"] < trained["baseline_mse"] / 4
    prediction = tspsel.predict(study.uniform, "hardness", workspace=cli.workspace)
    assert (prediction.model, prediction.hardness, prediction.unit) == ("hybrid", "hard", "seconds")
    assert prediction.expected == {"b": pytest.approx(8, rel=0.2)}


def test_a_shared_cache_does_not_lend_a_model_instances_that_it_refuses(cli):
    for kind in ("uniform", "atsp"):
        cli.json("generate", kind, "--count", 2, "--size", 12)
    assert [cli.json("dataset", "--model", name)["graphs"] for name in ("gine-gi", "mp-ge")] == [4, 2]


def test_hybrid_answers_without_torch_or_scikit_learn(study, cli, monkeypatch):
    shutil.copytree(study.workspace, cli.workspace)
    cli.json("train", "--set", "timed", "--model", "hybrid")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    outcome = cli("select", study.uniform, study.clustered, cli.write("three.csv", "0,0\n1,5\n4,4"), "--json")
    assert [record["solver"] for record in outcome.records[:2]] == ["a", "b"]
    assert len(outcome.records) == 3
    imported = {line.rpartition("|")[2].strip() for line in outcome.err.splitlines()}
    assert "numba" in imported
    assert not imported & {"torch", "sklearn"}


@pytest.mark.parametrize("spec", ["mp-ge", "rf", "hybrid"])
def test_a_timeout_is_censored_and_never_taken_for_a_finishing_time(spec):
    """Exponential times of mean 12 s, of which a limit of 10 s cuts off more than four in ten."""
    times, model = np.random.default_rng(0).exponential(12, (30, 100)), Model.load(spec)
    runs = [[[Score(t, limit=10) if t < 10 else Score(100, limit=10, cut_off=True) for t in row]] for row in times]
    entries = [Entry(row, str(row), "tsp", 20, "EUC_2D", None, "", None) for row in range(30)]
    table = Performance("imported", "seconds", ["a"], entries, runs, 0)
    codec, inputs = Codec.fit(table, "select"), [model.encode(tspsel.Tsp(np.arange(40).reshape(20, 2), "EUC_2D"))] * 30
    training = Training(np.zeros(30, bool), epochs=60)
    outputs = model.predict(model.fit(inputs, codec.targets(table, model.censors), training), inputs[:1])
    assert durations(outputs)[0] == pytest.approx([12], rel=0.15)
    assert codec.expected_costs(outputs, [20])[0] == pytest.approx(table.costs.mean(), rel=0.15)
    assert codec.expected_costs(Outputs(np.ones((1, 1)), np.empty((1, 0))), [20])[0] == pytest.approx(
        table.costs.mean()
    )


@pytest.mark.parametrize(("wins", "defeats"), [(0, 0), (5, 5), (9, 2), (30, 16)])
def test_the_paired_test_is_mcnemars_on_right_and_wrong_answers(wins, defeats):
    differences = np.array([1.0] * wins + [-1.0] * defeats + [0.0] * 20)
    exact = binomtest(wins, wins + defeats).pvalue if wins else 1
    assert paired_p(differences, np.arange(len(differences))) == pytest.approx(exact, abs=0.01)
    assert paired_p(differences, np.zeros(len(differences), int)) == 1  # One family is one observation.


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--folds", 81], "80 unrelated instances"),
        (["--model", "rf:features=msts"], "unknown features"),
        (["--model", ","], "names none"),
        (["--angle", "nan"], "degrees"),
    ],
)
def test_mistakes(study, arguments, message):
    assert message in study.error("evaluate", "--set", "timed", *arguments)
