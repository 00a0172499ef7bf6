"""Reproduces Song, Bliek and Zhang, "Geometrically Invariant and Equivariant Graph Neural Networks for TSP Algorithm
Selection and Hardness Prediction": Tables 1 to 6, the feature importances and the t-SNE figure.

DATA_DIR is the folder `data` of github.com/lurenyi233/GE_GI_GNN_TSP. It takes about two hours on two cores, and
carries on where it was stopped.

The folds, the seed and the 150 epochs are the paper's. Without --full, these differ:
- Adam starts at 0.003 and decays, and the four geometric networks aggregate by maximum on the ISA tasks.
- Networks on TSP-CNN have width 16, not 32, and the four baselines get 6 epochs there.
- The CNN has a quarter of the channels, 64 pixels a side, and 3 epochs on TSP-CNN or 15 on hardness.
"""

import argparse
import os
from dataclasses import dataclass, replace
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Folds run side by side, each on one core.

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from tspsel import Study, TspselError
from tspsel.cli.output import show_notes
from tspsel.evaluation.comparison import compare
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.cross_validation import CrossValidation
from tspsel.evaluation.rotation import rotated_inputs
from tspsel.models import Model
from tspsel.running import cores_for
from tspsel.selection.tasks import HARDNESS, SELECT
from tspsel.workspace import Workspace
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario

SEED, EPOCHS = 41, 150
TITLES = {"isa": "ISA selection", "clk": "CLK hardness", "lkcc": "LKCC hardness", "cnn": "TSP-CNN"}
ISA_LABELS = {
    "isa": {
        "lkcc": ["CLKeasy", "CLKhard", "LKCCeasy", "hardCLK-easyLKCC", "random"],
        "clk": ["LKCChard", "easyCLK-hardLKCC"],
    },
    "clk": {"easy": ["CLKeasy", "easyCLK-hardLKCC"], "hard": ["CLKhard", "hardCLK-easyLKCC"]},
    "lkcc": {"easy": ["LKCCeasy", "hardCLK-easyLKCC"], "hard": ["LKCChard", "easyCLK-hardLKCC"]},
}
BASELINES = ["gcn", "gine", "pointnet", "dgcnn"]
GEOMETRIC = ["gine-gi", "mp-gi", "gine-ge", "mp-ge"]
PUBLISHED = {  # Accuracy in the order of TITLES.
    "rf": (95.94, 98.82, 97.50, 73.30),
    "rf:features=top15": (87.22, 97.76, 87.24, 73.40),
    "rf:features=mst": (87.82, 98.29, 95.66, 73.90),
    "rf:features=knn": (74.21, 96.45, 70.53, 72.80),
    "cnn:channels=points+mst+knn": (None, None, None, 70.50),
    "cnn:channels=points+mst": (None, None, None, 72.00),
    "cnn:channels=points": (None, 77.50, 92.37, 71.80),
    "gcn": (97.52, 85.79, 92.63, 71.80),
    "gine": (98.65, 97.11, 95.13, 72.10),
    "pointnet": (99.33, 91.71, 95.92, 68.60),
    "dgcnn": (99.03, 93.68, 95.66, 64.10),
    "gine-gi": (98.87, 99.61, 97.76, 74.30),
    "mp-gi": (99.25, 97.89, 97.63, 74.20),
    "gine-ge": (99.48, 98.82, 98.29, 73.80),
    "mp-ge": (99.17, 98.95, 96.97, 75.40),
}
PUBLISHED_WITHOUT_ENCODING = {
    "gine-gi": (98.68, 97.11),
    "mp-gi": (98.82, 96.97),
    "gine-ge": (98.55, 97.76),
    "mp-ge": (99.08, 97.24),
}


@dataclass
class Reproduction:
    workspace: Workspace
    options: argparse.Namespace

    def protocol(self, name, task):
        """A model's parameters and epochs."""
        family = name.partition(":")[0]
        if family in ("rf", "hybrid"):
            return name, None
        if self.options.full:
            size = "resolution=512" if family == "cnn" else f"hidden={32 if task == 'cnn' else 16}"
            return f"{name}:{size}:rate=0.001:decay=none", self.options.epochs or EPOCHS
        if family == "cnn":
            return f"{name}:hidden=8", self.options.epochs or (3 if task == "cnn" else 15)
        by_maximum = name.removesuffix(":encoding=none") in GEOMETRIC and task != "cnn"
        epochs = 6 if family in BASELINES and task == "cnn" else EPOCHS
        return f"{name}:hidden=16{':aggregation=max' if by_maximum else ''}", self.options.epochs or epochs

    def evaluate(self, name, task, seed=SEED):
        """Returns the evaluation and its model."""
        spec, epochs = self.protocol(name, task)
        options, model, selects = self.options, Model.load(spec), task in ("isa", "cnn")
        config = TrainConfig(
            SELECT if selects else HARDNESS, epochs=epochs, seed=seed, jobs=cores_for(options.jobs),
            device=options.device, folds=options.folds or (10 if selects else 5), calibration=False,
        )  # fmt: skip
        scenario = load_scenario(self.workspace, Query((task,), source="labels", task=config.task))
        return CrossValidation(self.workspace, scenario, [model], config), model

    def record(self, name, task, seed=SEED):
        evaluation, model = self.evaluate(name, task, seed)
        return compare(evaluation, {name: evaluation.scores(model)})[0]

    def accuracy(self, name, task):
        if name == "hybrid":
            means = [100 * self.record(name, task, SEED + more)["accuracy"] for more in range(3)]
            return f"{np.mean(means):.2f} (seeds: {', '.join(f'{mean:.2f}' for mean in means)})"
        record = self.record(name, task)
        return f"{100 * record['accuracy']:.2f} ± {100 * record['accuracy_std']:.2f}"

    def beside_paper(self, name, task):
        published = published_accuracy(name, task)
        return [self.accuracy(name, task), f"{published:.2f}" if published else ""]


def turned_inputs(evaluation, model, angle):
    config = replace(evaluation.config, rotate=True, angle=angle)
    return rotated_inputs(evaluation.workspace, evaluation.scenario, model, config)


def published_accuracy(name, task):
    return PUBLISHED[name][list(TITLES).index(task)] if name in PUBLISHED else None


def import_tasks(study, data):
    """A set for each task, with its labels. Models never see the folder names that the labels come from."""
    isa, cnn, present = data / "tsp-instances from ISA", data / "tsp-instances from CNN", study.status().sets
    for task in (task for task in ISA_LABELS if task not in present):
        folders = {isa / folder: label for label, folders in ISA_LABELS[task].items() for folder in folders}
        rows = [(file.relative_to(isa), label) for folder, label in folders.items() for file in folder.glob("*.tsp")]
        study.import_(list(folders), set=task, labels=pd.DataFrame(rows, columns=["instance", "label"]))
    if "cnn" not in present:
        table = pd.read_csv(cnn / "sophisticated_1000_folds.csv")
        winners = np.where(table["EAX.PAR10"] < table["LKH.PAR10"], "eax", "lkh")
        study.import_(cnn / "TSP", set="cnn", labels=table[["Path", "Fold"]].assign(label=winners))


def accuracy_table(paper, tasks, names=None):
    ours = ["hybrid"] if tasks == ["cnn"] else ["mp-ge:readout=full", "hybrid"]
    names = names or [*(name for name in PUBLISHED if published_accuracy(name, tasks[0])), *ours]
    yield ["model", *(cell for task in tasks for cell in (TITLES[task], "paper"))]
    for name in names:
        yield [f"`{name}`", *(cell for task in tasks for cell in paper.beside_paper(name, task))]


def encoding_table(paper):
    tasks = ("clk", "lkcc")
    yield ["model", *(cell for task in tasks for cell in (f"{TITLES[task]}, none", "paper", "with RWPE", "paper"))]
    for name, published in PUBLISHED_WITHOUT_ENCODING.items():
        row = [f"`{name}`"]
        for task, figure in zip(tasks, published, strict=True):
            row += [paper.accuracy(f"{name}:encoding=none", task), f"{figure:.2f}", *paper.beside_paper(name, task)]
        yield row


def rotation_table(paper):
    angles = (0, 45, 90, 180)
    yield ["model", *(f"{side}, {angle}°" for side in ("training", "test") for angle in angles)]
    for name in BASELINES + GEOMETRIC:
        evaluation, model = paper.evaluate(name, "clk")
        turned, folds = [turned_inputs(evaluation, model, angle) for angle in angles], evaluation.folds[model]
        training = [
            np.mean([evaluation.score_fold(fold, fold.training_rows, inputs)["accuracy"].mean() for fold in folds])
            for inputs in turned
        ]
        test = [
            pd.concat(evaluation.score_fold(fold, fold.test_rows, inputs) for fold in folds)["accuracy"].mean()
            for inputs in turned
        ]
        yield [f"`{name}`", *(f"{100 * accuracy:.2f}" for accuracy in training + test)]


def draw_importances(paper):
    figure = Figure((11, 6), layout="constrained")
    for task, axes in zip(TITLES, figure.subplots(2, 2).flat, strict=True):
        evaluation, model = paper.evaluate("rf", task)
        folds = [model.importances(evaluation.fit_of(fold).weights) for fold in evaluation.folds[model]]
        means = {name: np.mean([fold[name] for fold in folds]) for name in folds[0]}
        names = sorted(means, key=means.get)[-10:]
        axes.barh(names, [means[name] for name in names])
        axes.set(title=TITLES[task], xlabel="share of the impurity removed")
    return figure


def draw_embeddings(paper):
    """One map for each model, of a fold's test instances before and after a turn, so that places compare."""
    figure = Figure((12, 4.2), layout="constrained")
    for name, axes in zip(("gine", "gine-gi", "gine-ge"), figure.subplots(1, 3), strict=True):
        evaluation, model = paper.evaluate(name, "clk")
        fold = evaluation.folds[model][0]
        turned = (turned_inputs(evaluation, model, angle) for angle in (0, 45))
        digests = evaluation.scenario.digests[fold.test_rows]
        examples = [inputs.load(digest).arrays for inputs in turned for digest in digests]
        embeddings = model.embed(evaluation.fit_of(fold).weights, examples)
        places = TSNE(perplexity=min(30, len(examples) / 3), random_state=SEED).fit_transform(embeddings)
        before, after = np.split(places, 2)
        hard = evaluation.scenario.labels[fold.test_rows] == "hard"
        for label, rows, colour in (("easy", ~hard, "C0"), ("hard", hard, "C1")):
            axes.scatter(*before[rows].T, s=45, facecolors="none", edgecolors=colour, label=label)
            axes.scatter(*after[rows].T, s=7, color=colour, label=f"{label}, turned by 45°")
        axes.set(title=name, xticks=[], yticks=[])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


TABLES = {
    "1": ("Selection on TSP-ISA", lambda paper: accuracy_table(paper, ["isa"])),
    "2": ("Selection on TSP-CNN", lambda paper: accuracy_table(paper, ["cnn"])),
    "3": ("Hardness", lambda paper: accuracy_table(paper, ["clk", "lkcc"])),
    "4": ("GINE made geometric", lambda paper: accuracy_table(paper, list(TITLES), ["gine", "gine-gi", "gine-ge"])),
    "5": ("The random-walk encoding", encoding_table),
    "6": ("CLK hardness on rotated instances", rotation_table),
}
FIGURES = {"importances": draw_importances, "tsne": draw_embeddings}


def produce(paper, part):
    out = paper.options.out
    if part in FIGURES:
        FIGURES[part](paper).savefig(out / f"{part}.png", dpi=80)
        return
    title, table = TABLES[part]
    header, *rows = table(paper)
    lines = ["| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows)]
    text = "\n".join([f"### Table {part}: {title}", "", *lines, ""])
    (out / f"table{part}.md").write_text(text)
    print(text, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("--out", type=Path, default=Path("paper-results"), help="for tables, figures and a workspace")
    parser.add_argument("--only", nargs="+", choices=[*TABLES, *FIGURES], default=[*TABLES, *FIGURES])
    parser.add_argument("--full", action="store_true", help="the authors' own settings, which need a GPU")
    parser.add_argument("--epochs", type=int, help="for a quick look")
    parser.add_argument("--folds", type=int, help="for a quick look")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if not all((options.data / f"tsp-instances from {name}").is_dir() for name in ("ISA", "CNN")):
        parser.error(f"{options.data} must hold the folders 'tsp-instances from ISA' and 'tsp-instances from CNN'.")
    show_notes()
    try:
        import_tasks(Study(options.out / "workspace"), options.data)
        with Workspace.open(options.out / "workspace") as workspace:
            for part in options.only:
                produce(Reproduction(workspace, options), part)
    except TspselError as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
