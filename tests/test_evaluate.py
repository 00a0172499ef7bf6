import csv
import shutil
import signal
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from conftest import Cli, wait_until
from scenarios import run_of, scenario_of
from scipy.spatial import KDTree
from scipy.stats import binomtest

import tspsel
from tspsel import Study, TspselError
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.cross_validation import CrossValidation
from tspsel.evaluation.noise import label_noise
from tspsel.evaluation.significance import paired_p
from tspsel.models import Model, Outputs, Training
from tspsel.scenario.runs import RunScore
from tspsel.selection.tasks import HARDNESS, SELECT
from tspsel.workspace import Workspace
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario

ALL_MODELS = [
    *("gine-gi", "mp-gi", "gine-ge", "mp-ge", "gcn", "gine", "pointnet", "dgcnn"),
    *("cnn:hidden=8:resolution=16", "rf:trees=20", "hybrid:trees=20", "glance:trees=20"),
    *("matrix-cnn:hidden=8", *(f"{name}:hidden=4:layers=1" for name in ("gin", "sage", "gat", "gatv2", "gps"))),
]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Solver a needs 1 s on uniform instances, and times out on clustered ones, where b needs 2 s instead of 8."""
    cli = Cli(tmp_path_factory.mktemp("imported"))
    study, folder = Study(cli.workspace), cli.folder / "files"
    for kind in ("uniform", "clustered:clusters=3:spread=0.01"):
        Study(cli.folder / "unused").generate(kind, count=40, size="20-40", out=folder)
    files = sorted(folder.iterdir())
    files[0] = files[0].rename(folder / "=1+1.tsp")
    runs = [f"{file.name},{'1,8' if 'uniform' in file.name else '10,2'},{n % 4}" for n, file in enumerate(files)]
    table = cli.write("runs.csv", "\n".join(["instance,a,b,fold", *runs]))
    study.import_(folder, set="timed", runs=table, columns="a,b", cutoff=10)
    labels = [f"{file.name},{'easy' if 'uniform' in file.name else 'hard'}" for file in files]
    study.import_(folder, set="tagged", labels=cli.write("l.csv", "\n".join(["instance,label", *labels])))
    return SimpleNamespace(study=study, cli=cli, clustered=files[1], uniform=files[-1])


def test_scores_come_from_the_kept_predictions_and_nothing_is_fitted_twice(imported):
    models = "rf:features=mst,gcn:rate=1e-9"
    command = "evaluate", "--set", "timed", "--model", models, "--epochs", 1
    good, blind = imported.cli(*command, "--json").records
    assert (good["instances"], good["folds"], good["fitted"], good["accuracy"]) == (80, 4, 8, 1)
    assert (good["sbs"], good["sbs_par10"], good["vbs_par10"], good["split_par10"]) == ("b", 5, 1.5, 3)
    with Path(good["predictions"]).open() as file:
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
    with Path(blind["predictions"]).open() as file:
        rows = list(csv.DictReader(file))
    assert sorted(row["instance"] for row in rows)[0] == "'=1+1.tsp"
    by_fold = [np.mean([row["truth"] == row["predicted"] for row in rows if row["fold"] == fold]) for fold in "1234"]
    assert (blind["accuracy"], blind["accuracy_std"]) == pytest.approx((np.mean(by_fold), np.std(by_fold)))
    assert imported.study.evaluate(models, set="timed", epochs=1, jobs=1)["fitted"].tolist() == [0, 0]
    text = imported.cli(*command).out
    assert all(word in text for word in ("always b", "equal split", "oracle", "100.00 ± 0.00%", "better"))


def test_a_killed_evaluation_leaves_no_process_and_carries_on(imported, study, cli):
    shutil.copytree(imported.study, cli.workspace, ignore=shutil.ignore_patterns("fits"))
    model = "rf:features=knn:trees=300"
    process = cli.start("evaluate", "--set", "timed", "--model", model, "--folds", 8, "--no-calibration")
    wait_until(lambda: list(cli.workspace.glob("cache/fits/*.npz")))
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert not [each for each in psutil.wait_procs(workers, 100)[1] if each.status() != psutil.STATUS_ZOMBIE]
    kept = len(list(cli.workspace.glob("cache/fits/*.npz")))
    (resumed,) = study.evaluate(model, set="timed", folds=8, calibration=False, jobs=1).to_dict("records")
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


def test_with_shuffled_labels_only_a_leak_finds_the_real_ones(imported):
    """The real labels are easy to learn, so any path from them to a test prediction would show."""
    models = [*map(Model.load, ALL_MODELS), Leaky().named("leaky")]
    untested = {"bounded", "tabular", "queueing"}  # They learn no labels, see no instances, and are from faulty.py.
    assert {model.name for model in models[:-1]} == set(Model.installed()) - untested
    config = TrainConfig(HARDNESS, epochs=15, folds=2, calibration=False)
    with Workspace.open(imported.study.folder) as workspace:
        scenario = load_scenario(workspace, Query(("tagged",), task=HARDNESS))
        CrossValidation(workspace, scenario, [Model.load("rf:trees=20")], config)  # The cache then holds real fits.
        validation = CrossValidation(workspace, scenario, models, replace(config, shuffle_labels=True))
        results = {model.name: validation.scores(model) for model in models}
    really_hard = ["uniform" not in name for name in validation.tested.names]
    # Accuracy would be too rough a measure: a model near 50% may tip all of one kind of instance to either side.
    found = {
        name: np.where(really_hard, scores["chance hard"], scores["chance easy"]).mean()
        for name, scores in results.items()
    }
    assert found.pop("leaky") == results["leaky"]["accuracy"].mean() == 1
    assert all(abs(probability - 0.5) < 0.2 for probability in found.values()), found


def test_hedging_is_not_credited_to_a_model_that_learned_nothing(imported):
    model = "rf:features=mst:trees=20"
    (scores,) = imported.study.evaluate(model, set="timed", shuffle_labels=True, jobs=1).to_dict("records")
    assert scores["gap_closed"] > 0.5
    assert (scores["model_gap_closed"], scores["beats_baseline"], scores["p_baseline"]) == (0, False, 1)
    assert (scores["par10"], scores["pick_par10"]) == (scores["fixed_par10"], scores["sbs_par10"])
    text = imported.cli("evaluate", "--set", "timed", "--model", model, "--shuffle-labels", "--jobs", 1).out
    assert "Its plan does no better than the best plan with no model" in text


def test_a_p_names_its_metric_and_the_better_side(imported):
    model = "gcn:rate=1e-9"
    (scores,) = imported.study.evaluate(model, set="timed", epochs=1, calibration=False, jobs=1).to_dict("records")
    tests = {test["metric"]: test for test in scores["baseline_tests"]}
    assert {metric: test["against"] for metric, test in tests.items()} == {
        "par10": "fixed_par10",
        "pick_par10": "sbs_par10",
        "accuracy": "majority_accuracy",
    }
    assert (tests["pick_par10"]["better"], tests["pick_par10"]["p"]) == ("baseline", 0.0001)  # It takes time.
    assert (scores["baseline_metric"], scores["p_baseline"]) == ("par10", tests["par10"]["p"])
    text = imported.cli("evaluate", "--set", "timed", "--model", model, "--epochs", 1, "--no-calibration").out
    assert "Its pick does worse than always running b, by PAR10 (seconds): p = 0.0001." in text


@pytest.mark.parametrize(("slower", "agreement", "advice"), [(1, 0.5, "runs"), (50, 0.96, "instances")])
def test_label_noise_matches_what_exponential_times_imply(slower, agreement, advice):
    """With means 1 and m, the first solver wins with probability p = m / (1 + m). Seeds agree in p² + (1 - p)²."""
    means = np.array([[1, slower], [slower, 1]] * 1000)
    times = np.random.default_rng(0).exponential(means[:, :, None], (2000, 2, 3))
    scores = [[list(map(RunScore, own)) for own in row] for row in times]
    noise = label_noise(scenario_of(scores))
    assert (noise["winner_agreement"], noise["advice"]) == (pytest.approx(agreement, abs=0.02), advice)
    assert noise["cross_seed_vbs_par10"] == pytest.approx(1, rel=0.1)
    assert (noise["vbs_par10"] < 0.75) == (slower == 1)  # Between equal solvers, all of the oracle's lead is luck.
    uneven = label_noise(scenario_of([[[*row[0], RunScore(1e6)], row[1]] for row in scores]))
    assert uneven == noise
    assert label_noise(scenario_of([[[RunScore(100, censored=True)] * 2] * 2] * 2000))["advice"] == "time"
    assert label_noise(scenario_of([[own[:1] for own in row] for row in scores])) is None


def test_only_baselines_change_their_answers_on_rotated_instances(imported):
    frame = imported.study.evaluate(
        "mp-ge,gcn", set="tagged", task="hardness", folds=2, epochs=2, calibration=False, jobs=1
    )
    command = "evaluate", "--set", "tagged", "--task", "hardness", "--folds", 2, "--epochs", 2, "--jobs", 1
    records = imported.cli(*command, "--no-calibration", "--model", "mp-ge,gcn", "--rotate", "--json").records
    upright, turned = (
        [pd.read_csv(record["predictions"])["chance hard"].to_numpy() for record in each]
        for each in (frame.to_dict("records"), records)
    )
    assert turned[0] == pytest.approx(upright[0], abs=1e-5)
    assert turned[1] != pytest.approx(upright[1], abs=1e-3)


def test_hardness_from_labels_and_from_runs(imported, study, cli):
    shutil.copytree(imported.study, study)
    assert tspsel.predict(imported.uniform, "hardness", workspace=study).model == "shipped-hardness"
    assert study.train("rf", task="hardness", set="tagged", jobs=1).accuracy == 1
    easy, hard = cli("predict", "--task", "hardness", imported.uniform, imported.clustered, "--json").records
    assert (easy["hardness"], hard["hardness"], hard["expected"]) == ("easy", "hard", {})
    with pytest.raises(TspselError, match="trained for task='hardness'"):
        tspsel.select(imported.uniform, model="rf", workspace=study)
    trained = study.train("hybrid", task="hardness", set="timed", solvers="b", jobs=1)
    assert trained.mse < trained.baseline_mse / 4
    prediction = tspsel.predict(imported.uniform, "hardness", workspace=study)
    assert (prediction.model, prediction.hardness, prediction.unit) == ("hybrid", "hard", "seconds")
    assert prediction.expected == {"b": pytest.approx(8, rel=0.2)}


def test_a_shared_cache_does_not_lend_a_model_instances_that_it_refuses(study):
    for kind in ("uniform", "atsp"):
        study.generate(kind, count=2, size=12)
    assert [study.dataset(name, jobs=1).graphs for name in ("gine-gi", "mp-ge")] == [4, 2]


def test_hybrid_answers_without_torch_or_scikit_learn(imported, study, cli, monkeypatch):
    shutil.copytree(imported.study, study)
    study.train("hybrid", set="timed", jobs=1)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    outcome = cli("select", imported.uniform, imported.clustered, cli.write("three.csv", "0,0\n1,5\n4,4"), "--json")
    assert [record["solver"] for record in outcome.records[:2]] == ["a", "b"]
    assert len(outcome.records) == 3
    modules = {line.rpartition("|")[2].strip() for line in outcome.err.splitlines()}
    assert "numba" in modules
    assert not modules & {"torch", "sklearn"}


@pytest.mark.parametrize("spec", ["mp-ge", "rf", "hybrid"])
def test_a_timeout_is_censored_and_never_taken_for_a_finishing_time(spec):
    """Exponential times of mean 12 s, of which a limit of 10 s censors more than four in ten."""
    times, model = np.random.default_rng(0).exponential(12, (30, 100)), Model.load(spec)
    scenario = scenario_of([[list(map(run_of, row))] for row in times], ["a"])
    encoder, par10 = SELECT.encoder(scenario), scenario.costs.mean()
    inputs = [model.encode(tspsel.Tsp(np.arange(40).reshape(20, 2), "EUC_2D"))] * 30
    weights = model.fit(inputs, encoder.targets(scenario, model.censors), Training(np.zeros(30, bool), epochs=60))
    outputs = model.predict(weights, inputs[:1])
    assert HARDNESS.encoder(scenario).estimates(outputs, [20])[0] == pytest.approx([12], rel=0.15)
    assert encoder.estimates(outputs, [20])[0] == pytest.approx(par10, rel=0.15)
    assert encoder.estimates(Outputs(np.ones((1, 1)), np.empty((1, 0))), [20])[0] == pytest.approx(par10)


@pytest.mark.parametrize(("wins", "defeats"), [(0, 0), (5, 5), (9, 2), (30, 16)])
def test_the_paired_test_is_mcnemars_on_right_and_wrong_answers(wins, defeats):
    differences = np.array([1.0] * wins + [-1.0] * defeats + [0.0] * 20)
    exact = binomtest(wins, wins + defeats).pvalue if wins else 1
    assert paired_p(differences, np.arange(len(differences))) == pytest.approx(exact, abs=0.01)
    assert paired_p(differences, np.zeros(len(differences), int)) == 1  # One group is one observation.


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 81}, "80 unrelated instances"),
        ({"model": "rf:features=msts"}, "unknown features"),
        ({"model": ","}, "names none"),
        ({"angle": np.nan}, "degrees"),
    ],
)
def test_mistakes(imported, arguments, message):
    with pytest.raises(TspselError, match=message):
        imported.study.evaluate(set="timed", jobs=1, **arguments)
