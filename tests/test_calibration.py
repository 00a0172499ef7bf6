"""A model's answers leave its baseline's only as far as validation supports."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scenarios import LIMIT, run_of, scenario_of

import tspsel
from tspsel import Study
from tspsel.evaluation.calibrating import fit_calibration, uncalibrated
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.cross_validation import CrossValidation
from tspsel.evaluation.fitting import Fitted
from tspsel.generators import Generator, Order, Sizes
from tspsel.models import Model, Outputs
from tspsel.scenario.runs import RunScore
from tspsel.selection.calibration import Calibration
from tspsel.selection.model_files import load_model, save_model
from tspsel.selection.tasks import HARDNESS, SELECT
from tspsel.workspace import Workspace


def par10_of(mean):
    """Of exponential times."""
    return mean + np.exp(-LIMIT / mean) * (9 * LIMIT - mean)


def timed(records, means, seed):
    """Three runs of each solver, with exponential times of these (instances, solvers) means."""
    times = np.random.default_rng(seed).exponential(np.array(means)[:, :, None], (len(records), 2, 3))
    scores = [[list(map(run_of, own)) for own in row] for row in times]
    return scenario_of(scores, names=[record.digest for record in records], size=records[0].size)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Uniform and clustered instances take turns."""
    kinds = (Generator.load(kind).generate(Order(24, Sizes(30, 30))) for kind in ("uniform", "clustered:spread=0.01"))
    with Workspace.open(tmp_path_factory.mktemp("kinds"), create=True) as workspace:
        for pair in zip(*kinds, strict=True):
            for generated in pair:
                workspace.add("all", generated.instance)
        yield workspace


def held_out(workspace, spec, epochs, scenario, seed, task=SELECT):
    model, config = Model.load(spec), TrainConfig(task, seed=seed, epochs=epochs, folds=2)
    return CrossValidation(workspace, scenario, [model], config).scores(model)


@pytest.mark.parametrize("count", [12, 48])
@pytest.mark.parametrize(("spec", "epochs"), [("mp-ge", 1), ("mp-ge", None), ("glance:trees=20", None)])
def test_with_nothing_to_learn_expected_costs_are_the_means(workspace, spec, epochs, count):
    """A barely trained network once expected many timeouts of a solver that had never had one."""
    for seed in range(4):
        scenario = timed(workspace.records()[:count], [[0.2, 2]] * count, seed)
        result = held_out(workspace, spec, epochs, scenario, seed)
        expected = np.column_stack([result["expected a"], result["expected b"]])
        other_folds = [scenario.costs[result["fold"] != fold].mean(axis=0) for fold in result["fold"]]
        assert expected.mean(axis=0) == pytest.approx(scenario.costs.mean(axis=0), rel=0.15)
        assert np.abs(np.log(expected / other_folds)).max() < np.log(2)
        assert (result["pick"] == "a").all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("spec", ["mp-ge", "glance:trees=20"])
def test_with_something_to_learn_they_follow_the_instance(workspace, spec, seed):
    means = np.array([[0.1, 1.5], [2, 0.2]] * 24)
    result = held_out(workspace, spec, None, timed(workspace.records(), means, seed), seed)
    ratios = np.column_stack([result["expected a"], result["expected b"]]) / par10_of(means)
    for kind in (0, 1):
        assert np.abs(np.log(np.median(ratios[kind::2], axis=0))).max() < np.log(3)  # The baseline is off by 10.
    assert (result["pick"] == ["a", "b"] * 24).mean() >= 0.9


def test_an_untrained_network_gives_the_training_rates_for_hardness(workspace):
    scenario = timed(workspace.records(), [[0.2, 2]] * 48, 0)
    result = held_out(workspace, "gcn:rate=1e-9", 1, scenario, 0, HARDNESS)
    assert result["chance hard"].to_numpy() == pytest.approx(0.5, abs=0.05)
    assert result["mse"].to_numpy() == pytest.approx(result["baseline_mse"].to_numpy())


def with_one_run_each(costs):
    return scenario_of([[[RunScore(cost)] for cost in row] for row in costs])


def calibrated(scenario, outputs):
    """The calibration that these validation outputs support, and the expected costs that it turns them into."""
    encoder, fitted = SELECT.encoder(scenario), Fitted({}, np.arange(len(scenario)), outputs)
    calibration = fit_calibration(encoder, uncalibrated(encoder, scenario), scenario, fitted)
    return calibration, calibration.apply(encoder, outputs, scenario.sizes).values


def test_picks_must_save_more_than_one_wrong_pick_costs():
    """The model knows where b is a little quicker. Elsewhere b may be a little slower, or take hours."""
    for slowest, own_picks in ((30, True), (9000, False)):
        costs = np.array([[10, 5], [10, slowest]] * 100, float)
        scenario = with_one_run_each(costs)
        calibration, values = calibrated(scenario, Outputs(scenario.winners, costs))
        assert (calibration.class_weight, calibration.own_picks) == (1, own_picks)
        assert values.argmin(axis=1).any() == own_picks


@pytest.mark.parametrize("mistaken", [True, False])
def test_a_few_timeouts_do_not_decide_the_picks_for_other_kinds_of_instance(mistaken):
    costs = np.array([[0.1, 0.4], [0.5, 0.15]] * 30)
    if mistaken:  # The model takes the one instance on which a times out for one that suits a.
        costs[1, 0] = 30
    else:  # Where b wins, it is now and then as slow as it usually is elsewhere.
        costs[[0, 2, 4], 1], costs[[1, 3, 5], 1] = 30, 0.45
    scenario = with_one_run_each(costs)
    outputs = Outputs(scenario.winners.copy(), costs[:, :0])
    outputs.classes[1] = [mistaken, not mistaken]
    _, values = calibrated(scenario, outputs)
    assert values.argmin(axis=1).tolist() == outputs.classes.argmax(axis=1).tolist()
    assert values.mean(axis=0) == pytest.approx(costs.mean(axis=0), rel=0.05)


@dataclass(frozen=True)
class Memoriser(Model):
    """It learns from every example that it is given, the validation ones too."""

    def encode(self, problem):
        return {"corner": problem.data[0]}

    def fit(self, inputs, targets, training):
        return {"corners": np.array([each["corner"] for each in inputs]), "classes": targets.classes}

    def predict(self, weights, inputs):
        rows = [np.abs(weights["corners"] - each["corner"]).sum(axis=1).argmin() for each in inputs]
        return Outputs(weights["classes"][rows], np.empty((len(inputs), 0)))


def test_a_plugin_is_never_validated_on_what_it_learned(workspace):
    model, scenario = Memoriser().named("memoriser"), timed(workspace.records(), [[1, 1]] * 48, 0)
    validation = CrossValidation(workspace, scenario, [model], TrainConfig(split=(50, 30, 20)))
    (fold,) = validation.folds[model]
    assert fold.split.calibration(validation.fit_of(fold)).is_baseline


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Solver a is quick on uniform instances, and b on clustered ones, of which there are fewer."""
    folder = tmp_path_factory.mktemp("imported")
    for kind, count in (("uniform", 40), ("clustered:clusters=3:spread=0.01", 20)):
        Study(folder / "unused").generate(kind, count=count, size=30, out=folder / "files")
    files = sorted((folder / "files").iterdir())
    rows = [(file.name, *((1, 20) if "uniform" in file.name else (30, 2))) for file in files]
    study = Study(folder / "workspace")
    study.import_(folder / "files", runs=pd.DataFrame(rows, columns=["instance", "a", "b"]), columns="a,b")
    return study, files[0]


def as_if_it_had_lost(path, copy, *metrics):
    model = load_model(path)
    scores = model.card.held_out | {metric: 0.0 if metric == "accuracy" else 1e30 for metric in metrics}
    calibration = vars(Calibration.of(model.card).with_fallbacks(scores))
    save_model(replace(model, path=copy, card=replace(model.card, held_out=scores, calibration=calibration)))
    return copy


def test_each_answer_that_lost_is_the_baselines(imported, cli, tmp_path, monkeypatch):
    study, clustered = imported
    path, copy = Path(study.train("mp-ge", jobs=1).path), tmp_path / "copy.npz"
    own = tspsel.select(clustered, model=path)
    assert (own.solver, own.notes) == ("b", ())
    no_pick = tspsel.select(clustered, model=as_if_it_had_lost(path, copy, "pick_par10"))
    assert no_pick.solver == "a"
    assert no_pick.scores == pytest.approx({"a": (2 * 1 + 30) / 3, "b": (2 * 20 + 2) / 3})
    no_plan = tspsel.select(clustered, model=as_if_it_had_lost(path, copy, "par10"))
    assert (no_plan.solver, no_plan.scores) == ("b", own.scores)
    assert "of this size" in no_plan.why
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    outcome = cli("select", clustered, "--model", as_if_it_had_lost(path, copy, "par10", "pick_par10"))
    assert "run a" in outcome.out
    assert "did no better than always running a" in outcome.err
    assert "torch" not in {line.rpartition("|")[2].strip() for line in outcome.err.splitlines()}


def test_a_cost_model_that_lost_keeps_its_proven_bounds(imported, tmp_path):
    study, clustered = imported
    study.label("eax", runs=0, jobs=1)
    path = Path(study.train(task="cost", jobs=1).path)
    tiny = tspsel.read(clustered).problem.data / 1000
    prediction = tspsel.predict(tiny, model=as_if_it_had_lost(path, tmp_path / "copy.npz", "mse"))
    assert prediction.interval == prediction.bounds
    assert prediction.cost == prediction.bounds[1]  # The training set's mean is far above it.
