"""Trains the model behind `tspsel predict --task cost`, on generated instances only, and puts it in the package."""

import argparse
import shutil
from pathlib import Path

from recipes import Batch, prepare

from tspsel import Study
from tspsel.cli.output import show_notes
from tspsel.running import cores_for
from tspsel.selection.model_files import SHIPPED
from tspsel.workspace import Workspace

SEED = 2027
PLANAR = {"uniform": 1, "grid": 1, "clustered": 2, "mutated": 2}
BATCHES = [
    *(Batch(kind, 30 * share, "9-1000", SEED, "eax", 0.5) for kind, share in PLANAR.items()),
    *(Batch(kind, 6 * share, "1001-2000", SEED + 1, "eax", 1) for kind, share in PLANAR.items()),
    Batch("atsp", 60, "9-200", SEED, "eax", 0.3),
    Batch("oneway", 120, "9-300", SEED, "eax", 0.3),
    Batch("jssp", 120, "4-10", SEED, "cpsat:hint=true", 1),
    Batch("jssp", 40, "11-20", SEED + 1, "tabu", 0.5),
    *(Batch(f"jssp:machines={count}", 30, "8-50", SEED + count, "tabu", 0.3) for count in (5, 10, 15)),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspace", type=Path, default=Path("build/shipped-cost"))
    parser.add_argument("--out", type=Path, default=SHIPPED / "shipped-cost.npz")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    show_notes()
    with Workspace.open(options.workspace, create=True) as workspace:
        for batch in BATCHES:
            prepare(workspace, "shipped", batch, cores_for(options.jobs))
    trained = Study(options.workspace).train(
        "bounded", task="cost", name="shipped-cost", set="shipped", split=(60, 30, 10), seed=SEED, jobs=options.jobs
    )
    shutil.copyfile(trained.path, options.out)
    print(f"Wrote {options.out}. On held-out instances: {trained}")
