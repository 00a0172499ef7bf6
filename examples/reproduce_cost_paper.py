"""Reproduces Wang, Payberah and Vlassov, "Graph Representation Learning with Graph Transformers in Neural
Combinatorial Optimization": Tables I and II and the plot of attention heads, with `bounded` beside them.

The paper trains ten seeds for 3,000 epochs on a GPU. It carries on where it was stopped.
"""

import argparse
import os
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Models are fitted side by side, each on one core.

import numpy as np
from matplotlib.figure import Figure
from recipes import Batch, prepare

from tspsel import Study
from tspsel.cli.output import show_notes
from tspsel.running import cores_for
from tspsel.wording import figure
from tspsel.workspace import Workspace

SETS = {"TSP-30": ("atsp", 30), "TSP-40": ("atsp", 40), "JSSP 9x9": ("jssp", 9), "JSSP 10x10": ("jssp", 10)}
TABLES = {  # The paper's test MSE.
    "I": (
        ("TSP-30", "TSP-40"),
        {
            "matrix-cnn": (474, 356),
            "gcn": (521, 390),
            "gat": (521, 390),
            "gatv2": (521, 390),
            "gine": (179, 145),
            "gps": (186, 147),
            "gps:encoding=lappe": (181, 143),
            "gps:encoding=rwse": (189, 149),
            "gps:encoding=lappe+rwse": (179, 167),
        },
    ),
    "II": (
        ("JSSP 9x9", "JSSP 10x10"),
        {
            "matrix-cnn": (2979, 2945),
            "gcn": (1215, 1194),
            "gin": (1184, 1189),
            "sage": (1096, 1122),
            "gat": (1175, 1197),
            "gatv2": (1110, 1073),
            "gps:local=gcn": (1196, 970),
            "gps:encoding=lappe:local=gcn": (1141, 970),
            "gps:encoding=rwse:local=gcn": (1051, 944),
            "gps:encoding=lappe+rwse:local=gcn": (1042, 940),
        },
    ),
}
HEADS = (1, 2, 4, 8)


def results(workspace, options, name, specs):
    """Each model's scores on a set's test instances, as a record for each seed."""
    kind, size = SETS[name]
    count = options.largest if name == "JSSP 10x10" and options.largest else options.count
    set_name, jobs, found = f"{name}, {count}", cores_for(options.jobs), {spec: [] for spec in specs}
    if set_name not in workspace.sets() or any(record.optimum is None for record in workspace.records(set_name)):
        prepare(workspace, set_name, Batch(kind, count, str(size), 1, "cpsat:hint=true", 3600), jobs)
    models = [spec if spec == "bounded" else f"{spec}:hidden={options.hidden}" for spec in specs]
    for seed in range(options.seeds):
        scores = Study(workspace.folder).evaluate(
            models, task="cost", set=set_name, split=(50, 30, 20), epochs=options.epochs, seed=seed,
            calibration=False, jobs=jobs, device=options.device,
        )  # fmt: skip
        for spec, record in zip(specs, scores.to_dict("records"), strict=True):
            found[spec].append(record)
    return found


def cell(seeds, score="mse"):
    means = [record[score] for record in seeds]
    return f"{figure(np.mean(means))} ± {figure(np.std(means))}" if len(means) > 1 else figure(means[0])


def table(workspace, options, number):
    names, published = TABLES[number]
    specs = [spec for spec in [*published, "bounded"] if not options.models or spec in options.models]
    if not specs:
        return
    columns = [results(workspace, options, name, specs) for name in names]
    yield ["test MSE", *(title for name in names for title in (name, "paper"))]
    yield ["---"] * (1 + 2 * len(names))
    yield ["the mean", *(text for column in columns for text in (cell(column[specs[0]], "baseline_mse"), ""))]
    for spec in specs:
        figures = [f"{mse:,}" for mse in published[spec]] if spec in published else [""] * len(names)
        pairs = zip((cell(column[spec]) for column in columns), figures, strict=True)
        yield [f"`{spec}`", *(text for pair in pairs for text in pair)]
    if "bounded" in specs:
        yield ["its 90% interval holds", *(text for c in columns for text in (cell(c["bounded"], "coverage"), ""))]


def draw_heads(workspace, options):
    networks = ("gat", "gatv2", "gps:local=gcn")
    found = results(workspace, options, "JSSP 9x9", [f"{name}:heads={count}" for name in networks for count in HEADS])
    drawing = Figure((9, 3), layout="constrained")
    for name, axes in zip(networks, drawing.subplots(1, 3, sharey=True), strict=True):
        errors = [[record["mse"] for record in found[f"{name}:heads={count}"]] for count in HEADS]
        if options.seeds > 2:
            axes.violinplot(errors, range(len(HEADS)))
        axes.plot(errors, "o", color="C0")
        axes.set(title=name, xlabel="attention heads", xticks=range(len(HEADS)), xticklabels=HEADS)
    drawing.axes[0].set_ylabel("test MSE on JSSP 9x9")
    drawing.savefig(options.out / "heads.png", dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("cost-results"), help="for tables, the plot and a workspace")
    parser.add_argument("--only", nargs="+", choices=[*TABLES, "heads"], default=[*TABLES, "heads"])
    rows = {"bounded", *(spec for _, published in TABLES.values() for spec in published)}
    parser.add_argument("--models", nargs="+", choices=rows, metavar="MODEL", help="only these rows of the tables")
    parser.add_argument("--count", type=int, default=10_000, help="instances in a set")
    parser.add_argument("--largest", type=int, help="instances of 10x10; the paper has 100,000")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--hidden", type=int, default=16, help="the width of the networks")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    show_notes()
    with Workspace.open(options.out / "workspace", create=True) as workspace:
        for part in options.only:
            if part == "heads":
                draw_heads(workspace, options)
            else:
                text = "".join(f"| {' | '.join(row)} |\n" for row in table(workspace, options, part))
                (options.out / f"table{part}.md").write_text(text)
                print(text, flush=True)


if __name__ == "__main__":
    main()
