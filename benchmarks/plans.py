"""PAR10 on TSP-CNN, with its published runtimes and folds: our plans beside the selectors and pre-solving of asf-lib.

    python benchmarks/plans.py WORKSPACE

It needs `pip install asf-lib[aslib] scikit-survival clingo`, and carries on where it was stopped.
"""

import sys
import tempfile
from functools import partial

import numpy as np
import pandas as pd
from asf import selectors
from asf.presolving.asap_v2 import ASAPv2
from asf.scenario.aslib_reader import read_aslib_scenario
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from timing import print_header, print_row, tsp_cnn_study

from tspsel.evaluation.significance import bootstrap_interval

CLASSIFIER = partial(RandomForestClassifier, random_state=0)
REGRESSOR = partial(RandomForestRegressor, max_features="sqrt", random_state=0)
PEERS = {
    "PairwiseClassifier": CLASSIFIER,
    "MultiClassClassifier": CLASSIFIER,
    "PairwiseRegressor": REGRESSOR,
    "PerformanceModel": REGRESSOR,
}
PRESOLVING_SECONDS = (15, 30, 45, 60)


def ours(study):
    for result in study.evaluate(["hybrid", "glance"], set="cnn", source="imported").itertuples():
        scores = pd.read_csv(result.predictions)
        yield f"`{result.model}`, plan", scores["par10"]
        yield f"`{result.model}`, single pick", scores["pick_par10"]
    yield "always EAX", scores["sbs_par10"]
    yield "best plan with no model", scores["fixed_par10"]
    yield "equal split", scores["split_par10"]
    yield "oracle", scores["vbs_par10"]


def peers(study):
    """Its best selector and pre-solving time are chosen on the test folds, which favours it."""
    with tempfile.TemporaryDirectory() as folder:
        study.export("aslib", out=folder, set="cnn", source="imported")
        features, times, charges, folds, *_, budget = read_aslib_scenario(f"{folder}/aslib")
    features, charges = features.fillna(0), charges.drop(columns="repetition").sum(axis=1)
    tests = [folds["fold"] == number for number in folds["fold"].unique()]
    schedules = {seconds: [] for seconds in PRESOLVING_SECONDS}
    for seconds, test in ((seconds, test) for seconds in schedules for test in tests):
        presolver = ASAPv2(presolver_cutoff=seconds)
        presolver.fit(features[~test], times[~test])
        schedules[seconds].append(presolver.schedule)
    alone, presolved = {}, {}
    for name, learner in PEERS.items():
        picks = []
        for test in tests:
            selector = getattr(selectors, name)(learner, budget=budget)
            selector.fit(features[~test], times[~test])
            picks.append({instance: plan[0][0] for instance, plan in selector.predict(features[test]).items()})
        alone[f"asf-lib, {name}"] = costs(times, charges, picks, [[]] * len(tests))
        for seconds, own in schedules.items():
            presolved[f"asf-lib, {name} after {seconds} s of ASAPv2"] = costs(times, charges, picks, own)
    return [min(rows.items(), key=lambda row: row[1].mean()) for rows in (alone, presolved)]


def costs(times, charges, picks, schedules):
    """Features are charged only if pre-solving fails, and the pick then carries on from where it was paused."""

    def cost(instance, pick, schedule):
        spent, needs = 0.0, times.loc[instance]
        for solver, seconds in schedule:
            if needs[solver] <= seconds:
                return spent + needs[solver]
            spent += seconds
        return spent + charges[instance] + needs[pick] - dict(schedule).get(pick, 0.0)

    folds = zip(picks, schedules, strict=True)
    return np.array([cost(instance, pick, schedule) for fold, schedule in folds for instance, pick in fold.items()])


if __name__ == "__main__":
    study = tsp_cnn_study(sys.argv[1])
    print_header("TSP-CNN", "PAR10, s", "95% interval")
    for rows in (ours, peers):
        for name, values in rows(study):
            low, high = bootstrap_interval(np.asarray(values), np.arange(len(values)))
            print_row(name, f"{values.mean():.2f}", f"{low:.2f} to {high:.2f}")
