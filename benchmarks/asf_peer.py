"""PAR10 of asf-lib's selectors, with and without pre-solving, over the folds of an ASlib runtime scenario.

    pip install --target PEER "asf-lib[aslib,aspeed,survival]==0.1.1"
    PYTHONPATH=PEER python benchmarks/asf_peer.py SCENARIO_FOLDER

Prints JSON lines: the single best solver and the oracle, then one line for each selector and pre-solver.
Taking the lowest of these chooses the combination on the test folds, which is deliberately generous to the peer.
That combination is then run with two more seeds.
ASAPv2 is the only pre-solver, because Aspeed in this release fails or returns an empty schedule.
"""

import json
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import arff
import pandas as pd
import yaml
from asf.predictors import RandomForestClassifierWrapper, RandomForestRegressorWrapper
from asf.preprocessing import get_default_preprocessor
from asf.presolving.asap_v2 import ASAPv2
from asf.selectors import PairwiseClassifier, PerformanceModel, SelectorPipeline


def selectors(seed):
    """The strongest that we tried. PairwiseRegressor comes close on SAT11-HAND, but takes seven minutes there."""
    classifier = partial(RandomForestClassifierWrapper, {"random_state": seed})
    regressor = partial(RandomForestRegressorWrapper, {"random_state": seed})
    multi_target = partial(PerformanceModel, regressor, use_multi_target=True)
    return {
        "PairwiseClassifier": partial(PairwiseClassifier, classifier),
        "PerformanceModel": partial(PerformanceModel, regressor),
        "PerformanceModel:use_multi_target=true": multi_target,
        "PerformanceModel:normalize=none,use_multi_target=true": partial(multi_target, normalize=None),
    }


def read_table(path):
    table = arff.loads(path.read_text())
    columns = [name for name, _ in table["attributes"]]
    return pd.DataFrame(table["data"], columns=columns).set_index("instance_id").sort_index()


class Scenario:
    """Read here because asf's reader ignores run statuses and default steps."""

    def __init__(self, folder):
        description = yaml.safe_load((folder / "description.txt").read_text())
        known, steps = description["feature_steps"], list(description["default_steps"])
        for step in steps:  # The list grows, so indirect requirements are reached too.
            steps += [other for other in known[step].get("requires", []) if other not in steps]
        names = [name for step in steps for name in known[step]["provides"]]
        self.features = read_table(folder / "feature_values.arff")[names].astype(float)
        self.feature_seconds = read_table(folder / "feature_costs.arff")[steps].sum(axis=1)
        self.presolved = read_table(folder / "feature_runstatus.arff")[steps].eq("presolved").any(axis=1)
        self.folds = read_table(folder / "cv.arff")["fold"]
        self.cutoff = description["algorithm_cutoff_time"]
        runs = read_table(folder / "algorithm_runs.arff")
        solved = (runs["runstatus"] == "ok") & (runs["runtime"] <= self.cutoff)
        runs["par10"] = runs["runtime"].where(solved, 10 * self.cutoff)
        self.runtimes = runs.pivot(columns="algorithm", values="par10")


def par10(scenario, instance, presolving, schedule):
    """The pre-solver's slices, then the features, then the selector's slices. A solver resumes where it stopped."""
    features = (None, scenario.feature_seconds[instance])
    clock, spent = 0.0, Counter()
    for solver, seconds in [*presolving, features, *schedule]:
        if solver is None:
            needed = seconds if scenario.presolved[instance] else float("inf")
        else:
            needed = scenario.runtimes.at[instance, solver] - spent[solver]
        if needed <= seconds and clock + needed <= scenario.cutoff:
            return clock + needed
        clock += seconds
        spent[solver] += seconds
    return 10 * scenario.cutoff


def cross_validate(scenario, build):
    """Each instance's schedule from the model that did not train on it, and the CPU seconds for all folds."""
    start, schedules = time.process_time(), {}
    for _, test in scenario.features.groupby(scenario.folds):
        model = build()
        model.fit(scenario.features.drop(test.index), scenario.runtimes.drop(test.index))
        predicted = model.predict(test)
        schedules |= {instance: predicted[instance] for instance in test.index}
    return schedules, time.process_time() - start


def pipeline(selector, cutoff):
    return SelectorPipeline(selector(budget=cutoff), preprocessor=get_default_preprocessor())


def baselines(scenario):
    runtimes = scenario.runtimes
    sbs = pd.concat(test[runtimes.drop(test.index).mean().idxmin()] for _, test in runtimes.groupby(scenario.folds))
    return {"sbs": sbs.mean(), "vbs": runtimes.min(axis=1).mean()}


def results(scenario, seed, names, limits):
    """asf's pipeline fits the pre-solver and the selector independently, so one fit of each serves all pairs."""
    presolved = {None: (dict.fromkeys(scenario.runtimes.index, ()), 0.0)}
    for limit in limits:
        presolved[limit] = cross_validate(scenario, partial(ASAPv2, presolver_cutoff=limit, seed=42 + seed))
    for name in names:
        schedules, seconds = cross_validate(scenario, partial(pipeline, selectors(seed)[name], scenario.cutoff))
        for limit, (slices, more) in presolved.items():
            costs = [par10(scenario, instance, slices[instance], schedules[instance]) for instance in schedules]
            scores = {"par10": sum(costs) / len(costs), "seconds": round(seconds + more, 1)}
            yield {"selector": name, "presolving": limit, "seed": seed, **scores}


if __name__ == "__main__":
    scenario = Scenario(Path(sys.argv[1]))
    # ASAPv2 always allots its whole limit, and the default of 30 s is short beside these cutoffs.
    found = list(results(scenario, 0, selectors(0), (30, scenario.cutoff / 10, scenario.cutoff / 4)))
    best = min((result for result in found if result["presolving"]), key=lambda result: result["par10"])
    for seed in (1, 2):
        found += results(scenario, seed, [best["selector"]], [best["presolving"]])
    print(*map(json.dumps, [baselines(scenario), *found]), sep="\n")
