"""Every command at a small size, a usual one and ten times that, through the command line and the Python API."""

import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from timing import print_header, print_row, race
from timing import tspsel as command

import tspsel

COUNTS, SIZES = (10, 100, 1000), (50, 1000, 10_000)
STUDY = [
    "generate --size 20-40 --out files --count {count}",
    "import files --workspace other",
    "label --solvers clk,eax --runs 1",
    "dataset",
    "train --model mp-ge --epochs 10",
    "train --model glance",
    "evaluate --model glance",
    "status",
    "report",
    "export",
    "remove --set varied --yes",
    "list",
]
ONE_FILE = {
    "inspect": tspsel.read,
    "select": tspsel.select,
    "predict": tspsel.predict,
    "predict --task hardness": partial(tspsel.predict, task="hardness"),
    "solve --time-limit 1": partial(tspsel.solve, time_limit=1),
}


def cell(seconds, megabytes):
    return f"{seconds:.3g} s, {megabytes:,.0f} MB"


def instances(folder, size, count=1):
    command("generate", "mutated", "--size", size, "--count", count, "--out", f"{size}x{count}", folder=folder)
    return Path(folder, f"{size}x{count}")


def study():
    columns = []
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as folder:
            columns.append([cell(*command(*line.format(count=count).split(), folder=folder)[1:]) for line in STUDY])
    print_header("instances of 20 to 40 cities", *(f"{count:,}" for count in COUNTS))
    for line, *cells in zip(STUDY, *columns, strict=True):
        print_row(f"`{line.partition(' --size')[0].partition(' files')[0].partition(' --set')[0]}`", *cells)


def own_features():
    """Made-up tables of 8 solvers and 50 features, on which the solvers' times depend."""
    lines = {
        "import --runs --features": "import --runs runs.csv --columns a,b,c,d,e,f,g,h --cutoff 100 --features all.csv",
        "train": "train",
        "evaluate --folds 3": "evaluate --folds 3",
        "select --features, one row": "select --features one.csv",
        "select --features, 100 rows": "select --features hundred.csv",
    }
    columns, counts, rng = [], (100, 1000, 10_000), np.random.default_rng(0)
    for count in counts:
        features = pd.DataFrame(rng.normal(size=(count, 50))).add_prefix("x").rename_axis("instance")
        times = np.exp(4 + 2 * features.iloc[:, :8] + rng.normal(size=(count, 8))).set_axis(list("abcdefgh"), axis=1)
        with tempfile.TemporaryDirectory() as folder:
            for name, table in {"runs": times, "all": features, "one": features[:1], "hundred": features[:100]}.items():
                table.to_csv(Path(folder, f"{name}.csv"))
            columns.append([cell(*command(*line.split(), folder=folder)[1:]) for line in lines.values()])
    print_header("instances without files", *(f"{count:,}" for count in counts))
    for line, *cells in zip(lines, *columns, strict=True):
        print_row(f"`{line}`", *cells)


def one_file():
    """Through the API, the time is that of a later call, and the memory is what that call allocates."""
    print_header("cities", *(f"{size:,}{way}" for way in ("", ", API") for size in SIZES))
    with tempfile.TemporaryDirectory() as folder:
        files = [next(instances(folder, size).iterdir()) for size in SIZES]
        for line, function in ONE_FILE.items():
            calls = [cell(race(partial(function, file), rounds=1)[0], allocated(function, file)) for file in files]
            print_row(f"`{line}`", *(cell(*command(*line.split(), file, folder=folder)[1:]) for file in files), *calls)


def allocated(function, file):
    tracemalloc.start()
    function(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def selecting():
    print_header("a whole `select` process", "")
    with tempfile.TemporaryDirectory() as folder:
        usual = instances(folder, 1000)
        ours, theirs = race(
            lambda: command("select", usual, folder=folder),
            lambda: subprocess.run([sys.executable, "-c", "import torch_geometric"], check=True),
            rounds=3,
        )
        print_row("1,000 cities", f"{ours:.2f} s, {ours / theirs:.0%} of importing PyG ({theirs:.1f} s)")
        print_row("100,000 cities", cell(*command("select", instances(folder, 100_000), folder=folder)[1:]))
        files = instances(folder, "100-1000", 1000)
        print_row("a folder of 1,000 files of 100 to 1,000", cell(*command("select", files, folder=folder)[1:]))


def matrices():
    """Of uniform points, whose reference is the best tour of 60 s of `eax` on the points themselves."""
    print_header("`solve --time-limit 5` on a matrix of 10,000 in `.npy`", "", "above the reference")
    points = np.random.default_rng(2027).random((10_000, 2)) * 1e6
    reference = tspsel.solve(points, "eax", time_limit=60).cost
    with tempfile.TemporaryDirectory() as folder:
        for dtype in ("float64", "int32"):
            np.save(Path(folder, "matrix.npy"), cdist(points, points).astype(dtype))
            record, *usage = command("solve", "matrix.npy", "--time-limit", 5, folder=folder)
            print_row(dtype, cell(*usage), f"{record['cost'] / reference - 1:.2%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (study, own_features, one_file, selecting, matrices)}
    for name in sys.argv[1:] or parts:
        parts[name]()
