"""Studies of users' own features, with and without the instances' files."""

import numpy as np
import pandas as pd
import pytest
from conftest import DATA, needs_data, random_problem, stored_scenario

import tspsel
from tspsel import Study, TspselError

MODEL = "tabular:trees=20"
DESCRIPTION = """
scenario_id: small
performance_measures: [runtime]
maximize: [false]
performance_type: [runtime]
algorithm_cutoff_time: 10
default_steps: [second]
feature_steps:
  first: {provides: [f]}
  second: {provides: [g], requires: [first]}
  third: {provides: [h]}
"""
STATUS = "{ok,timeout,memout,presolved,crash}"
TABLES = {
    "algorithm_runs": (
        {"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": STATUS},
        "x,1,A,1,ok x,2,A,10,timeout x,1,B,3,ok x,2,B,5,ok X,1,A,0.5,memout X,1,B,?,crash 'y,z',1,A,2,ok",
    ),
    "feature_values": (dict.fromkeys("fgh", "NUMERIC"), "x,1,1,?,7 x,2,3,?,7 X,1,?,?,? 'y,z',1,5,6,7"),
    "feature_costs": (dict.fromkeys(["third", "first", "second"], "NUMERIC"), "x,1,64,1,2 x,2,64,1,4 X,1,?,0.5,?"),
    "feature_runstatus": (
        dict.fromkeys(["first", "second", "third"], STATUS),
        "x,1,ok,ok,presolved X,1,presolved,ok,ok",
    ),
    "cv": ({"fold": "NUMERIC"}, "x,2,1 x,1,2 X,1,1 'y,z',1,2"),
}


@pytest.fixture
def aslib(write):
    for name, (columns, rows) in TABLES.items():
        attributes = {"instance_id": "STRING", "repetition": "NUMERIC", **columns}
        head = [f"@RELATION {name}", *(f"@ATTRIBUTE {title} {kind}" for title, kind in attributes.items()), "@DATA"]
        write(f"small/{name}.arff", "\n".join(head + rows.split()))
    return write("small/description.txt", DESCRIPTION).parent


def tables(count=60, seed=0):
    """The feature `kind` says which of five solvers is quick. `noise` says nothing, and is often missing."""
    rng, names, kinds = np.random.default_rng(seed), [f"i{row}" for row in range(count)], np.arange(count) % 5
    times = rng.uniform(20, 30, (count, 5))
    times[np.arange(count), kinds] = rng.uniform(3, 6, count)
    noise = np.where(rng.random(count) < 0.3, np.nan, rng.random(count))
    features = pd.DataFrame({"instance": names, "noise": noise, "kind": 10.0**kinds, "feature_seconds": 0.25})
    return pd.DataFrame(times, pd.Index(names, name="instance"), list("abcde")), features


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    study, (runs, features) = Study(tmp_path_factory.mktemp("own")), tables()
    study.import_(runs=runs, columns=list(runs), cutoff=10, features=features)
    study.train(MODEL, jobs=1)
    return study


def test_an_aslib_scenario_is_read_as_it_is_meant(study, aslib, caplog):
    result = study.import_(aslib)
    assert (result.set, result.added, result.runs, result.features) == ("small", 3, 7, 3)
    assert "1 memout, 1 crash" in caplog.text
    scenario = stored_scenario(study)
    assert (scenario.names.tolist(), scenario.left_out, scenario.folds.tolist()) == (["x", "X"], 1, ["2", "1"])
    assert scenario.costs.tolist() == [[50.5, 4], [100, 100]]
    assert list(scenario.features) == [({"g": None, "f": 2}, 4, False), ({"g": None, "f": None}, 0.5, True)]
    assert study.instances()["size"].isna().all()
    again = study.import_(aslib, steps="all")
    assert (again.added, again.runs, stored_scenario(study).features[0][1:]) == (0, 0, (68, True))
    study.import_(aslib, steps="first")
    assert stored_scenario(study).features[0] == ({"f": 2}, 1, False)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("description.txt", "[runtime]\nalg", "[solution_quality]\nalg", "only from runtimes"),
        ("description.txt", "algorithm_cutoff_time", "cutoff", "no entry 'algorithm_cutoff_time'"),
        ("description.txt", "[second]", "[second", "not the YAML"),
        ("description.txt", "[g]", "[absent]", "feature_values.arff: there is no attribute 'absent'"),
        ("algorithm_runs.arff", "B,3,ok", "B,?,ok", "has no time"),
        ("algorithm_runs.arff", "B,3,ok", "B,3", "algorithm_runs.arff: this is not an ARFF table"),
        ("algorithm_runs.arff", "B,3,ok", "b,3,ok", "only in letter case"),
    ],
)
def test_a_faulty_scenario_stores_nothing(study, aslib, file, old, new, message):
    (aslib / file).write_text((aslib / file).read_text().replace(old, new))
    with pytest.raises(TspselError, match=message):
        study.import_(aslib)
    assert study.status().instances == 0


@needs_data
def test_the_landmarks_of_a_published_scenario(study):
    """The figures are those in ASlib's own summary of the scenario."""
    study.import_(DATA / "aslib" / "MAXSAT12-PMS")
    costs = stored_scenario(study).costs
    assert (costs.mean(axis=0).min(), costs.min(axis=1).mean()) == pytest.approx((4893.14, 3127.24), abs=0.01)


@pytest.mark.parametrize("part", ["", "aslib"])
def test_an_export_comes_back_whole(trained, study, tmp_path, part):
    trained.export(out=tmp_path / "export", jobs=1)
    study.import_(tmp_path / "export" / part)
    ours, theirs = stored_scenario(study), stored_scenario(trained)
    for field in ("names", "solvers", "costs", "features"):
        assert np.array_equal(getattr(ours, field), getattr(theirs, field))
    wide = pd.read_csv(tmp_path / "export" / "performance.csv")
    assert wide[theirs.solvers].to_numpy() == pytest.approx(theirs.costs)


def test_tabular_learns_and_pays_for_its_features(trained):
    (scores,) = trained.evaluate(MODEL, folds=3, jobs=1).to_dict("records")
    assert (scores["accuracy"], scores["feature_seconds"]) == (1, 0.25)
    assert scores["pick_par10"] == pytest.approx(scores["vbs_par10"] + 0.25 + scores["prediction_seconds"])
    assert scores["par10"] < 0.2 * scores["fixed_par10"]


def test_an_instance_that_its_features_solved_costs_only_their_time(study):
    runs, features = tables()
    study.import_(runs=runs, columns=list(runs), cutoff=10, features=features.assign(presolved=features["kind"] == 1))
    predictions = pd.read_csv(study.evaluate(MODEL, folds=2, jobs=1)["predictions"][0])
    paid = predictions["par10"] - predictions["prediction_seconds"]
    assert np.isclose(paid, 0.25).tolist() == (features["kind"] == 1).tolist()


def test_select_answers_for_a_row_and_explains(trained):
    row = {"kind": 1000, "noise": None, "other": 1}
    for features in (row, pd.Series(row), pd.DataFrame([row])):
        selection = tspsel.select(features=features, workspace=trained, explain=True)
        assert selection.solver == max(selection.plan[0].shares, key=selection.plan[0].shares.get) == "d"
    assert selection.explanation.features[0].items() >= {"feature": "kind", "value": 1000, "median": 100}.items()
    similar = [(int(each["instance"][1:]) % 5, each["winner"]) for each in selection.explanation.similar]
    assert similar[0] == (3, "d") and all("abcde"[kind] == winner for kind, winner in similar)
    with pytest.raises(TspselError, match="it needs the features noise"):
        tspsel.select(features={"kind": 1}, workspace=trained)
    assert tspsel.select(random_problem(30), workspace=trained).model == "shipped-select"


def test_the_commands_take_rows_of_features(trained, cli):
    cli.write("rows.csv", "kind;noise\n1;0,5\n10;\n")
    outcome = cli("select", "--features", "rows.csv", "--workspace", trained.folder, "--json")
    assert [(record["instance"], record["solver"]) for record in outcome.records] == [("row 1", "a"), ("row 2", "b")]
    facts = cli.json("inspect", "tabular", "--workspace", trained.folder)
    assert facts.items() >= {"features": ["noise", "kind"], "sets": ["imported"], "seed": 0, "runs": 240}.items()


def test_the_same_table_under_another_name_is_recognised(trained, study, caplog):
    runs, features = tables()
    for name in ("one", "other"):
        study.import_(set=name, runs=runs, columns=list(runs), cutoff=10)
        study.import_(set=name, features=features)
    with pytest.raises(TspselError, match="too few instances outside other"):
        study.evaluate(MODEL, test_set="other")
    assert study.evaluate(str(trained.folder / "models/tabular.npz"), set="one", jobs=1)["instances"][0] == 12
    assert "48 instances are left out" in caplog.text
    chances = [
        pd.read_csv(study.evaluate("tabular:trees=2", set=name, folds=2, jobs=1)["predictions"][0])["chance a"]
        for name in ("one", "other")
    ]
    assert chances[0].tolist() == chances[1].tolist()
    study.import_(
        set="renamed", runs=runs, columns=list(runs), features=features.rename(columns=str.upper).assign(KIND=0)
    )
    with pytest.raises(TspselError, match="renamed has other features"):
        study.evaluate(MODEL, set="one", test_set="renamed")


def test_a_plan_needs_no_features(study, tmp_path):
    runs, _ = tables()
    study.import_(runs=runs.where(runs > 10, runs / 10), columns=list(runs), cutoff=10)
    result = study.train(jobs=1)
    assert (result.model, result.par10) == ("tabular", result.fixed_par10)
    assert result.gap_closed > 0.95
    assert len(tspsel.select(workspace=study).plan[-1].shares) == 5
    assert "Selection" in study.report(tmp_path / "report.html", curve_points=0, files=False).sections
    for call in (lambda: study.label("eax"), lambda: study.train("glance")):
        with pytest.raises(TspselError, match="the instances' files"):
            call()


@pytest.mark.parametrize("model", ["glance:trees=20", "rf:trees=20:features=mst"])
def test_other_models_add_imported_features_to_their_own(study, model):
    """The files come after the results, and show nothing of the winner."""
    runs, _ = tables(40)
    marks = pd.get_dummies(runs.idxmin(axis=1), prefix="is")
    study.import_(runs=runs, columns=list(runs), cutoff=10, features=marks)
    study.import_({name: random_problem(12, seed) for seed, name in enumerate(runs.index)})
    assert (study.status().instances, study.instances()["instance"].tolist()) == (40, runs.index.tolist())
    without, with_them = study.evaluate([model, f"{model}:imported=true"], folds=2, jobs=1)["uncalibrated_accuracy"]
    assert with_them > without + 0.2
    study.train(f"{model}:imported=true", name="both", jobs=1)
    assert tspsel.select(random_problem(12), features=marks.iloc[0], workspace=study).model == "both"
    with pytest.raises(TspselError, match="needs the instance's imported features"):
        tspsel.select(random_problem(12), model="both", workspace=study)


def test_results_and_names_in_a_table_never_become_features(study, caplog):
    runs, features = tables(6)
    table = runs.join(features.set_index("instance")).assign(label="a", optimum=7, family="x", big=[True, False] * 3)
    study.import_(runs=table, columns=list(runs), features=table)
    assert list(study.features()) == ["instance", "set", "noise", "kind", "big"]
    assert "are not features: a, b, c, d, e, label, optimum, family." in caplog.text
    long = pd.DataFrame({"instance": ["p", "q"], "solver": "a", "time": [1, 2], "effort": 5, "f": 3})
    study.import_(set="long", runs=long, features=long)
    assert list(study.features(set="long")) == ["instance", "set", "f"]
    with pytest.raises(TspselError, match=r"line 2: 'other' is not an instance"):
        study.import_(features=pd.DataFrame({"instance": ["other"], "f": [1]}))
    with pytest.raises(TspselError, match=r"line 4.*'1O'"):
        study.import_(features=pd.DataFrame({"instance": ["i0", "i1", "i2"], "f": [1, 2, "1O"]}))
