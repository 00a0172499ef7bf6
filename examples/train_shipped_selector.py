"""Trains the models behind `tspsel select` and `predict --task hardness`, and puts them in the package.

It draws the instances again and takes their runs from selector/runs.csv.gz, which needs a minute or two. With --label
it times the solvers afresh and rewrites that table, which is needed whenever one of them has a new version.
"""

import argparse
import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from selector_instances import BANDS, EVOLVED, SEED, drawn, evolved

from tspsel import Study
from tspsel.cli.output import show_notes
from tspsel.formats.results import RunRow, format_trace
from tspsel.formats.tables import format_table
from tspsel.labelling.config import LabelConfig
from tspsel.labelling.labelling import label
from tspsel.running import cores_for
from tspsel.running.machines import benchmark_seconds
from tspsel.selection.model_files import SHIPPED, load_model, save_model
from tspsel.solvers import Solver
from tspsel.workspace import Workspace

SET, SOLVERS = "selector", ("clk", "eax", "lkh")
RUNS, SETTINGS = EVOLVED.with_name("runs.csv.gz"), EVOLVED.with_name("labelling.json")
HARD_ABOVE = 1.0
"""Seconds."""


def add_instances(workspace, rounds, jobs):
    """Returns their ids, in batches that each have a time limit."""
    batches = [(drawn(band, number), band.time_limit) for number in range(rounds) for band in BANDS]
    batches.append((evolved(jobs), 1))
    with workspace.transaction():
        return [
            ({workspace.add(SET, each.instance, each.family)[0] for each in made}, limit) for made, limit in batches
        ]


def label_afresh(workspace, options, jobs):
    for ids, limit in add_instances(workspace, options.rounds, jobs):
        records = [record for record in workspace.records(SET) if record.id in ids]
        label(workspace, records, LabelConfig(list(map(Solver.load, SOLVERS)), options.runs, limit), jobs)
    stored, rows = workspace.runs(SET), [RunRow._fields[1:]]
    for record in workspace.records(SET):
        for run in stored[record.id]:
            cells = run._asdict() | {"instance": record.name, "limit": run.time_limit, "trace": thinned(workspace, run)}
            cells |= {"seconds": round(run.seconds, 5), "seconds_used": round(run.seconds_used, 5)}
            rows.append([cells.get(column) for column in rows[0]])
    RUNS.write_bytes(gzip.compress(format_table(rows).encode(), mtime=0))
    SETTINGS.write_text(json.dumps({"rounds": options.rounds, "pace": benchmark_seconds()}) + "\n")


def thinned(workspace, run):
    """The last improvement in each step of a fifth in time."""
    trace = [(round(seconds, 5), cost, None) for seconds, cost, _ in workspace.trace(run)]
    steps = {np.floor(np.log(point[0] + 1e-3) / np.log(1.2)): point for point in trace}
    return format_trace(
        [(seconds, int(cost) if cost.is_integer() else cost, None) for seconds, cost, _ in steps.values()]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workspace", type=Path, default=Path("build/shipped-selector"))
    parser.add_argument("--out", type=Path, default=SHIPPED, help="the folder for both models")
    parser.add_argument("--label", action="store_true", help="it carries on where it was stopped")
    parser.add_argument("--rounds", type=int, help="of 200 instances, each 10 minutes of a core for each run")
    parser.add_argument("--runs", type=int, default=1, help="of each solver on each instance")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    options.rounds, jobs = options.rounds or json.loads(SETTINGS.read_text())["rounds"], cores_for(options.jobs)
    show_notes()
    if options.label:
        with Workspace.open(options.workspace / "labelling", create=True) as workspace:
            label_afresh(workspace, options, jobs)
    with Workspace.open(options.workspace / "training", create=True) as workspace:
        workspace.remove_set(SET)
        add_instances(workspace, options.rounds, jobs)
    study = Study(options.workspace / "training")
    study.import_(set=SET, runs=RUNS, skip_bad=True)
    for task in ("select", "hardness"):
        result = study.train(
            "glance", task=task, name=task, source="imported", hard_above=HARD_ABOVE, seed=SEED, jobs=jobs
        )
        trained = load_model(Path(result.path))
        card = replace(trained.card, pace=json.loads(SETTINGS.read_text())["pace"])
        save_model(replace(trained, path=options.out / f"shipped-{task}.npz", card=card))
        print(f"shipped-{task}, on held-out instances: {card.held_out}")


if __name__ == "__main__":
    main()
