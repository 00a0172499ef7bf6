"""Times `hybrid` on TSP-CNN, and counts the answers that survive moving an instance. Give the workspace of
examples/reproduce_paper.py."""

import sys
from pathlib import Path

import numpy as np
from timing import print_header, print_row

from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.cross_validation import CrossValidation
from tspsel.models import Model
from tspsel.problems import Tsp
from tspsel.workspace import Workspace
from tspsel.workspace.encoding import encode_all
from tspsel.workspace.inputs import InputStore
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario

rng = np.random.default_rng(0)


def moved(problem, rounded):
    """Turned, mirrored, scaled, shifted and shuffled, all at once."""
    points = (problem.data @ [1, -1j]) * np.exp(2j * np.pi * rng.random()) * rng.uniform(0.5, 2) + 1e6
    points = rng.permutation(np.column_stack([points.real, points.imag]))
    return Tsp(np.rint(points) if rounded else points, problem.metric)


if __name__ == "__main__":
    model = Model.load("hybrid")
    with Workspace.open(Path(sys.argv[1])) as workspace:
        scenario = load_scenario(workspace, Query(("cnn",), source="labels"))
        evaluation = CrossValidation(workspace, scenario, [model], TrainConfig(seed=41, calibration=False))
        fold = evaluation.folds[model][0]
        upright = evaluation.score_fold(fold, fold.test_rows)["predicted"]
        print_header(f"{len(upright)} test instances of 1,000 cities", "same pick", "mean seconds", "most")
        for title, rounded in (("moved", False), ("moved, then rounded to whole coordinates", True)):
            digests, inputs = evaluation.scenario.digests[fold.test_rows], InputStore()
            problems = ((digest, moved(workspace.instance(digest).tsp, rounded)) for digest in digests)
            for digest, cached in encode_all(model, problems, len(digests), 1):
                inputs.save(digest, cached)
            scores = evaluation.score_fold(fold, fold.test_rows, inputs)
            seconds = scores["prediction_seconds"]
            print_row(
                title,
                f"{np.mean(scores['predicted'] == upright):.0%}",
                f"{seconds.mean():.2f}",
                f"{seconds.max():.2f}",
            )
