import csv
import shutil
import signal
from dataclasses import dataclass, replace

import numpy as np
import psutil
import pytest
from conftest import Cli, wait_until
from scipy.spatial import KDTree
from scipy.stats import binomtest

import tspsel
from tspsel.models import Model, Outputs, Training
from tspsel.study.course import Recipe
from tspsel.study.evaluation import cross_validate
from tspsel.evaluation.noise import label_noise
from tspsel.study.performance import Performance, Question, Score
from tspsel.evaluation.significance import paired_p
from tspsel.study.targets import Codec, durations
from tspsel.workspace import InstanceRecord, Workspace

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
    assert good["model_gap_closed"] == pytest.approx((good["fixed_par10"] - good["par10"]) / (5 - 1.5))
    assert good["prediction_seconds"] > 0
    assert good["p_baseline"] < 0.001
    assert good["p_values"][blind["model"]] == blind["p_values"][good["model"]]
    assert good["p_values"][blind["model"]]["accuracy"] < 0.001
    assert blind["better"][good["model"]]["accuracy"] == good["model"]
    with (study.folder / blind["predictions"]).open() as file:
        rows = list(csv.DictReader(file))
    assert sorted(row["instance"] for row in rows)[0] == "'=1+1.tsp"
    by_fold = [np.mean([row["truth"] == row["predicted"] for row in rows if row["fold"] == fold]) for fold in "1234"]
    assert (blind["accuracy"], blind["accuracy_std"]) == pytest.approx((np.mean(by_fold), np.std(by_fold)))
    assert [record["fitted"] for record in study(*command).records] == [0, 0]
    text = study(*command[:-1]).out
    assert all(word in text for word in ("always b", "equal split", "oracle", "100.00 ± 0.00%", "better"))


def test_a_killed_evaluation_leaves_no_process_and_carries_on(study, cli):
    shutil.copytree(study.workspace, cli.workspace, ignore=shutil.ignore_patterns("fits"))
    command = "evaluate", "--set", "timed", "--model", "rf:features=knn:trees=300", "--folds", 8, "--json"
    process = cli.start(*command)
    wait_until(lambda: list(cli.workspace.glob("cache/fits/*.npz")))
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert not [each for each in psutil.wait_procs(workers, 100)[1] if each.status() != psutil.STATUS_ZOMBIE]
    kept = len(list(cli.workspace.glob("cache/fits/*.npz")))
    (resumed,) = cli(*command, "--jobs", 1).records
    assert (resumed["fitted"], resumed["folds"]) == (8 - kept, 8)


@dataclass(frozen=True)
class Leaky(Model):
    """It knows the real labels of the study, whatever it is taught."""

    def encode(self, problem):
        return {"spacing": np.array(np.median(KDTree(problem.data).query(problem.data, 2)[0][:, 1]))}

    def fit(self, inputs, targets, training):
        return {}

    def predict(self, weights, inputs):
        return Outputs(np.eye(2)[[int(each["spacing"] < 25_000) for each in inputs]], np.empty((len(inputs), 0)))


def test_with_shuffled_labels_only_a_leak_finds_the_real_ones(study):
    """The real labels are easy to learn, so any path from them to a test prediction would show."""
    models = [*map(Model.load, ALL_MODELS), Leaky().named("leaky")]
    assert {model.name for model in models[:-1]} == set(Model.installed()) - {"bounded"}  # That one learns no labels.
    recipe = Recipe(Question(("tagged",), task="hardness"), epochs=15, calibrate=False)
    with Workspace.open(study.workspace) as workspace:
        cross_validate(workspace, [Model.load("rf:trees=20")], recipe, folds=2)  # The cache then holds real fits.
        evaluation = cross_validate(workspace, models, replace(recipe, shuffle_labels=True), folds=2)
        results = {model.name: evaluation.verdicts(model) for model in models}
        really_hard = ["uniform" not in entry.name for entry in evaluation.tested.entries]
    # Accuracy would be too rough a measure: a model near 50% may tip all of one kind of instance to either side.
    found = {
        name: np.where(really_hard, scores["chance hard"], scores["chance easy"]).mean()
        for name, scores in results.items()
    }
    assert found.pop("leaky") == results["leaky"]["accuracy"].mean() == 1
    assert all(abs(chance - 0.5) < 0.2 for chance in found.values()), found


def test_hedging_is_not_credited_to_a_model_that_learned_nothing(study):
    command = "evaluate", "--set", "timed", "--model", "rf:features=mst:trees=20", "--shuffle-labels", "--jobs", 1
    scores = study.json(*command)
    assert scores["gap_closed"] > 0.5
    assert (scores["model_gap_closed"], scores["beats_baseline"], scores["p_baseline"]) == (0, False, 1)
    assert (scores["par10"], scores["pick_par10"]) == (scores["fixed_par10"], scores["sbs_par10"])
    assert "Its plan does no better than the best plan with no model" in study(*command).out


def test_a_p_names_its_metric_and_the_better_side(study):
    command = "evaluate", "--set", "timed", "--model", "gcn:rate=1e-9", "--epochs", 1, "--no-calibration", "--jobs", 1
    scores = study.json(*command)
    tests = {test["metric"]: test for test in scores["baseline_tests"]}
    assert {metric: test["against"] for metric, test in tests.items()} == {
        "par10": "fixed_par10",
        "pick_par10": "sbs_par10",
        "accuracy": "majority_accuracy",
    }
    assert (tests["pick_par10"]["better"], tests["pick_par10"]["p"]) == ("baseline", 0.0001)  # It takes time.
    assert (scores["baseline_metric"], scores["p_baseline"]) == ("par10", tests["par10"]["p"])
    assert "Its pick does worse than always running b, by PAR10 (seconds): p = 0.0001." in study(*command).out


@pytest.mark.parametrize(("slower", "agreement", "advice"), [(1, 0.5, "runs"), (50, 0.96, "instances")])
def test_label_noise_matches_what_exponential_times_imply(slower, agreement, advice):
    """With means 1 and m, the first solver wins with chance p = m / (1 + m), and seeds agree with p² + (1 - p)²."""
    means = np.array([[1, slower], [slower, 1]] * 1000)
    times = np.random.default_rng(0).exponential(means[:, :, None], (2000, 2, 3))
    entries = [InstanceRecord(row, str(row), "tsp", 20, "EUC_2D", None, "", None) for row in range(2000)]
    table = Performance(
        "imported", "seconds", ["a", "b"], entries, [[list(map(Score, own)) for own in row] for row in times], 0
    )
    noise = label_noise(table)
    assert (noise.winner_agreement, noise.advice) == (pytest.approx(agreement, abs=0.02), advice)
    assert noise.cross_seed_vbs_par10 == pytest.approx(1, rel=0.1)
    assert (noise.vbs_par10 < 0.75) == (slower == 1)  # Between equal solvers, all of the oracle's lead is luck.
    uneven = label_noise(replace(table, runs=[[[*row[0], Score(1e6)], row[1]] for row in table.runs]))
    assert uneven == noise
    assert label_noise(replace(table, runs=[[[Score(100, cut_off=True)] * 2] * 2] * 2000)).advice == "time"
    assert label_noise(replace(table, runs=[[own[:1] for own in row] for row in table.runs])) is None


def test_only_baselines_change_their_answers_on_rotated_instances(study):
    def chances(*more):
        command = "evaluate", "--set", "tagged", "--task", "hardness", "--folds", 2, "--epochs", 2, "--jobs", 1
        records = study(*command, "--no-calibration", "--model", "mp-ge,gcn", "--json", *more).records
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
    entries = [InstanceRecord(row, str(row), "tsp", 20, "EUC_2D", None, "", None) for row in range(30)]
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
