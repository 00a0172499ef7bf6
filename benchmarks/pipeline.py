"""The four commands of the README in an empty folder with nothing compiled yet, and how right their model is.

    python benchmarks/pipeline.py [FOLDER]

Each of five data seeds gets a study of its own. Its model then picks for the instances of the other four.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import print_header, print_row, tspsel

from tspsel import select
from tspsel.workspace import Workspace
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario

SEEDS = range(10, 15)
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def run_commands(folder, seed):
    """Returns each command's record, seconds and memory."""
    commands = [
        ["generate", "--seed", seed],
        ["label", "--solvers", "eax,lkh"],
        ["train", "--model", "mp-ge"],
        ["select", EXAMPLES / "instance.tsp"],
    ]
    folder.mkdir()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        results = [tspsel(*command, folder=folder) for command in commands]
    del os.environ["NUMBA_CACHE_DIR"]
    return results


def on_fresh_instances(folder, others):
    """The share of picks that are their family's usual winner, and the PAR10 of the picks and of each solver."""
    right, costs = [], []
    for other in others:
        with Workspace.open(other / "tspsel-workspace") as workspace:
            scenario = load_scenario(workspace, Query())
            for name, digest, own in zip(scenario.names, scenario.digests, scenario.costs, strict=True):
                pick = select(workspace.instance(digest), workspace=folder / "tspsel-workspace").solver
                right.append((pick == "lkh") == name.startswith("grid"))
                costs.append([own[scenario.solvers.index(pick)], *own])
    return np.mean(right), np.mean(costs, axis=0)


def time_examples():
    print_header("PAR10 over 15 runs, s", "`eax`", "`lkh`")
    for name in ("instance.tsp", "lattice.tsp"):
        with tempfile.TemporaryDirectory() as folder:
            tspsel("import", EXAMPLES / name, folder=folder)
            solvers = tspsel("label", "--solvers", "eax,lkh", "--runs", 15, folder=folder)[0]["solvers"]
        print_row(name, *(f"{row['par10']:.3f}" for row in solvers))


def main(root):
    folders = [root / f"seed-{seed}" for seed in SEEDS]
    studies = [run_commands(folder, seed) for seed, folder in zip(SEEDS, folders, strict=True)]
    print_header("seed", "generate, s", "label, s", "train, s", "select, s", "together, s", "most memory, MB")
    for seed, study in zip(SEEDS, studies, strict=True):
        _, seconds, memory = zip(*study, strict=True)
        print_row(seed, *(f"{value:.0f}" for value in (*seconds, sum(seconds), max(memory))))
    print_scores(folders)
    time_examples()


def print_scores(folders):
    costs = {"plan": "par10", "with no model": "fixed_par10", "equal split": "split_par10", "pick": "pick_par10"}
    print_header("seed", "wins of `eax`, `lkh`", *costs, "single best", "oracle", "gap closed by the pick", "p")
    for seed, folder in zip(SEEDS, folders, strict=True):
        scores = tspsel("evaluate", "--model", "mp-ge", folder=folder)[0]
        solvers = tspsel("label", "--solvers", "eax,lkh", folder=folder)[0]["solvers"]
        # In hindsight, since the solvers are so close that each fold's own choice does worse than either.
        best, oracle = min(row["par10"] for row in solvers), scores["vbs_par10"]
        figures = (f"{cost:.3f}" for cost in (*map(scores.get, costs.values()), best, oracle))
        closed = (best - scores["pick_par10"]) / (best - oracle)
        wins = ", ".join(f"{row['wins']:g}" for row in solvers)
        print_row(seed, wins, *figures, f"{closed:.0%}", f"{scores['p_baseline']:.2g}")
    print_header("seed", "the family's winner", "pick", "always `eax`", "always `lkh`", "instance.tsp", "lattice.tsp")
    for seed, folder in zip(SEEDS, folders, strict=True):
        right, means = on_fresh_instances(folder, [other for other in folders if other != folder])
        files = (EXAMPLES / name for name in ("instance.tsp", "lattice.tsp"))
        picks = (select(file, workspace=folder / "tspsel-workspace").solver for file in files)
        print_row(seed, f"{right:.1%}", *(f"{mean:.3f}" for mean in means), *(f"`{pick}`" for pick in picks))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if sys.argv[1:] else temporary).resolve())
