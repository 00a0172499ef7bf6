"""Plans on ASlib scenarios, with their own folds and feature costs, beside asf-lib in the same run.

pip install --target PEER "asf-lib[aslib,aspeed,survival]==0.1.1"
python benchmarks/aslib.py PEER
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import DATA, print_header, print_row

from tspsel import Study
from tspsel.portfolio.learning import learn_planner
from tspsel.portfolio.objectives import TimeToTarget
from tspsel.selection.deciding import Evidence, decide
from tspsel.workspace import Workspace
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario


def peer_results(scenario):
    command = [sys.executable, Path(__file__).with_name("asf_peer.py"), DATA / "aslib" / scenario]
    lines = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": sys.argv[1]}).splitlines()
    return sorted(map(json.loads, lines[1:]), key=lambda result: result["par10"])


def compare(study, scenario):
    study.import_(DATA / "aslib" / scenario)
    began = time.process_time()
    (ours,) = study.evaluate("tabular", set=scenario, repeats=3, jobs=1).itertuples()
    seconds, peers = (time.process_time() - began) / 3, peer_results(scenario)
    best, alone = (
        next(each for each in peers if each["seed"] == 0 and bool(each["presolving"]) == presolves)
        for presolves in (True, False)
    )
    seeds = [each["par10"] for each in peers if all(each[key] == best[key] for key in ("selector", "presolving"))]
    rows = {
        "`tabular`, plan": (ours.par10, ours.par10_seed_std, seconds),
        "`tabular`, single pick": (ours.pick_par10, ours.pick_par10_seed_std, None),
        "best plan with no model": (ours.fixed_par10, None, None),
        f"asf-lib, {best['selector']} after {best['presolving']:g} s of ASAPv2": (best["par10"], None, None),
        "the same over three seeds": (np.mean(seeds), np.std(seeds, ddof=1), best["seconds"]),
        f"asf-lib, {alone['selector']}": (alone["par10"], None, alone["seconds"]),
        "single best solver": (ours.sbs_par10, None, None),
        "oracle": (ours.vbs_par10, None, None),
    }
    print_header(scenario, "PAR10, s", "above the oracle", "CPU seconds for ten folds")
    for name, (par10, spread, spent) in rows.items():
        cost = f"{par10:,.0f}" + (f" ± {spread:.0f}" if spread else "")
        print_row(name, cost, f"{par10 - ours.vbs_par10:,.0f}", f"{spent:.0f}" if spent else "")


def in_hindsight(study, name):
    """The PAR10 of a plan on the very instances that it learned from."""
    with Workspace.open(study.folder) as workspace:
        scenario = load_scenario(workspace, Query((name,)))
    plan = decide(learn_planner(scenario), Evidence(scenario.kinds[0], 1, scenario.costs.mean(axis=0), None)).plan
    return np.mean([TimeToTarget().plan_cost(scenario, row, plan, 0.0) for row in range(len(scenario))])


def without_features(study):
    study.import_(DATA / "aslib" / "TSP-LION2015", set="all runs")
    medians = study.runs(set="all runs").pivot_table("par10", "instance", "solver", "median")
    folds = study.instances(set="all runs").set_index("instance")["fold"]
    study.import_(set="medians", runs=medians.assign(fold=folds), columns=list(medians), cutoff=3600)
    print_header("TSP-LION2015", "single best solver", "plan", "oracle", "gap closed", "in hindsight")
    for name in ("all runs", "medians"):
        (ours,) = study.evaluate("tabular", set=name, jobs=1).itertuples()
        hindsight = (ours.sbs_par10 - in_hindsight(study, name)) / (ours.sbs_par10 - ours.vbs_par10)
        costs = (f"{cost:.1f}" for cost in (ours.sbs_par10, ours.par10, ours.vbs_par10))
        print_row(name, *costs, f"{ours.gap_closed:.0%}", f"{hindsight:.0%}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        without_features(Study(folder))
        for each in ("MAXSAT12-PMS", "SAT11-HAND"):
            compare(Study(folder), each)
