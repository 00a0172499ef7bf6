"""Scores on other sets, of stored models, over seeds, and with alternative parameters."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, random_problem

import tspsel
from tspsel import Study, TspselError
from tspsel.selection.model_files import ModelStore

MODEL = "glance:trees=10"


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    """`eax` wins on uniform instances and `lkh` on clustered ones, except in the set `swapped`."""
    study = Study(tmp_path_factory.mktemp("sets"))
    for seed, (name, size) in enumerate({"small": 30, "large": 36, "swapped": 30}.items()):
        for kind in ("uniform", "clustered:clusters=3:spread=0.01"):
            study.generate(kind, count=15 if name == "small" else 5, size=size, seed=seed, set=name)
        names = study.instances(set=name)["instance"]
        eax = np.where(names.str.contains("uniform") != (name == "swapped"), 1.0, 9.0)
        study.import_(set=name, runs=pd.DataFrame({"instance": names, "eax": eax, "lkh": 10 - eax}))
    study.train(MODEL, set="small", jobs=1)
    return study


def evaluate(study, model=MODEL, **options):
    return study.evaluate(model, jobs=1, **options)


def test_a_test_set_is_scored_by_a_fit_on_the_others(sets):
    scores = evaluate(sets, set="small", test_set=["large", "swapped"], by="set")
    assert scores["set"].fillna("").tolist() == ["", "large", "swapped"]
    assert (scores["instances"].tolist(), scores["accuracy"].tolist()) == ([20, 10, 10], [0.5, 1, 0])
    predictions = pd.read_csv(scores["predictions"][0])
    assert predictions.groupby(["set", "size"])["accuracy"].mean().to_dict() == {("large", 36): 1, ("swapped", 30): 0}
    by_size = evaluate(sets, set="small", test_set=["large", "swapped"], by="size").set_index("size")
    assert (by_size.loc["36", "accuracy"], by_size.loc["30", "accuracy"], by_size["fitted"].max()) == (1, 0, 0)


def test_each_set_is_left_out_in_turn(sets, cli):
    arguments = "evaluate", "--model", MODEL, "--workspace", sets.folder, "--leave-one-set-out", "--jobs", 1
    assert "set swapped: 10 instances" in cli(*arguments).out
    scores = evaluate(sets, leave_one_set_out=True).set_index("set")
    assert (scores["folds"].max(), scores.loc["swapped", "accuracy"]) == (3, 0)
    assert scores.loc["large", "accuracy"] == evaluate(sets, test_set="large")["accuracy"][0]


def test_what_is_tested_is_never_learned_from(study, caplog):
    """Winners are random, so only a model that had seen the test instances would know them."""
    points, rng = {f"p{seed}": random_problem(12, seed) for seed in range(40)}, np.random.default_rng(0)
    labels = pd.Series(rng.choice(["a", "b"], 40), list(points))
    study.import_(points, set="all", labels=labels)
    study.import_({name: points[name] for name in labels.index[:20]}, set="part", labels=labels[:20])
    scores = evaluate(study, set="all", test_set="part", calibration=False)
    assert (scores["instances"][0], scores["accuracy"][0] < 0.8) == (20, True)
    assert "20 instances of other sets are also in part" in caplog.text
    with pytest.raises(TspselError, match="too few instances outside all"):
        evaluate(study, test_set="all")


def test_a_stored_model_is_scored_as_select_answers(sets, caplog):
    scores = evaluate(sets, "glance.npz", set=["small", "large"])
    assert (scores["instances"][0], scores["left_out"][0], scores["fitted"][0]) == (16, 24, 0)
    assert "24 instances are left out, since glance learned from them" in caplog.text
    predictions = pd.read_csv(scores["predictions"][0]).query("set == 'large'")
    folder = sets.export("instances", set="large", out=sets.folder / "export").instances
    answers = [tspsel.select(f"{folder}/{name}.tsp", workspace=sets) for name in predictions["instance"]]
    assert [answer.solver for answer in answers] == predictions["pick"].tolist()
    assert [answer.scores["eax"] for answer in answers] == pytest.approx(predictions["expected eax"].tolist())


def test_a_shipped_model_beside_a_new_one(sets, caplog):
    scores = evaluate(sets, [MODEL, "shipped-select"], set="small", test_set="large")
    assert "solvers that it knows and that have results: eax, lkh" in caplog.text
    assert (scores["instances"].tolist(), scores["sbs_par10"].tolist()) == ([10, 10], [5, 5])
    assert scores["better"][0]["shipped-select"]["pick_par10"] == MODEL
    assert evaluate(sets, "shipped-hardness", task="hardness", set="large")["accuracy"][0] == 1


def test_an_older_model_says_that_it_may_have_seen_the_instances(study, caplog):
    study.import_(
        ROOT / "tests/format2/probes/uniform.tsp",
        runs=pd.DataFrame({"name": ["uniform"], "a": 1, "b": 2}),
        columns="a,b",
    )
    assert evaluate(study, str(ROOT / "tests/format3/glance.npz"))["pick_par10"][0] < 2
    assert "does not record its training instances" in caplog.text


def test_repeats_are_the_mean_of_fits_with_other_seeds(sets):
    options = {"model": "glance:trees=1", "folds": 2, "calibration": False}
    scores = evaluate(sets, repeats=3, **options).iloc[0]
    predictions = pd.read_csv(scores["predictions"])
    by_seed = predictions.groupby("seed")["accuracy"].mean()
    assert (scores["instances"], scores["repeats"], predictions.groupby("instance")["fold"].nunique().max()) == (
        50,
        3,
        1,
    )
    assert (scores["accuracy"], scores["accuracy_seed_std"]) == pytest.approx((by_seed.mean(), by_seed.std()))
    assert by_seed.std() > 0
    assert evaluate(sets, **options)[["accuracy", "fitted"]].iloc[0].tolist() == [by_seed[0], 0]


@pytest.mark.parametrize("calibration", [True, False])
def test_inner_folds_choose_among_alternatives(study, calibration):
    """With leaves as large as the training set, a forest cannot learn."""
    table = pd.DataFrame({"instance": range(40), "f": range(40), "label": ["a"] * 20 + ["b"] * 20})
    study.import_(labels=table, features=table)
    scores = evaluate(study, "tabular:trees=5:leaf=40/1", folds=2, calibration=calibration)
    assert scores["chosen"][0] == {"tabular:trees=5": 2}
    result = study.train("tabular:trees=5:leaf=40/1/50", jobs=1)
    assert (result.model, len(result.provenance["alternatives"])) == ("tabular:trees=5", 3)


def test_label_expands_alternatives(study):
    study.generate("uniform", count=1, size=12)
    study.label("clk:kicks=1/2", runs=1, time_limit=600, jobs=1)
    assert sorted(study.runs()["solver"]) == ["clk:kicks=1", "clk:kicks=2"]
    assert study.export("performance", solvers="clk:kicks=2/1", out=study.folder / "export").performance


def test_a_network_records_how_it_was_made_and_finds_similar_instances(sets):
    result = sets.train("mp-ge:hidden=8", set="small", name="network", epochs=12, seed=3, jobs=1)
    assert result.provenance.items() >= {"sets": ["small"], "seed": 3, "epochs": 12, "runs": 48}.items()
    assert ModelStore(sets.folder).find("network").card.provenance == result.provenance
    explanation = tspsel.select(random_problem(30), model="network", workspace=sets, explain=True).explanation
    assert [(each["instance"].split("-")[0], each["winner"]) for each in explanation.similar] == [
        ("uniform", "eax")
    ] * 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_set": "larg"}, "Did you mean 'large'"),
        ({"test_set": "large", "folds": 3}, "`folds` or `test_set`, not both"),
        ({"set": "large", "leave_one_set_out": True}, "needs two sets"),
        ({"model": "glance.npz", "repeats": 2}, "`repeats` is for models that are fitted here"),
        ({"model": "shipped-cost"}, "was trained for task='cost'"),
        ({"by": "kind"}, "unknown by"),
    ],
)
def test_mistakes(sets, options, message):
    with pytest.raises(TspselError, match=message):
        evaluate(sets, **options)
