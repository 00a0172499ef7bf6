"""Times `hybrid` on TSP-CNN, and counts the answers that survive moving an instance. Give the workspace of
examples/reproduce_paper.py."""

import sys
from pathlib import Path

import numpy as np
from timing import print_header, print_row

from tspsel.models import Model
from tspsel.problems import Tsp
from tspsel.study.course import Recipe
from tspsel.study.evaluation import cross_validate
from tspsel.study.inputs import encode_all
from tspsel.study.performance import Question
from tspsel.workspace import Workspace
from tspsel.workspace.inputs import InputStore

rng = np.random.default_rng(0)


def moved(problem, rounded):
    """Turned, mirrored, scaled, shifted and shuffled, all at once."""
    points = (problem.data @ [1, -1j]) * np.exp(2j * np.pi * rng.random()) * rng.uniform(0.5, 2) + 1e6
    points = rng.permutation(np.column_stack([points.real, points.imag]))
    return Tsp(np.rint(points) if rounded else points, problem.metric)


if __name__ == "__main__":
    model = Model.load("hybrid")
    with Workspace.open(Path(sys.argv[1])) as workspace:
        evaluation = cross_validate(workspace, [model], Recipe(Question(("cnn",)), "labels", seed=41, calibrate=False))
        fold, course = evaluation.folds(model)[0], evaluation.course
        upright = evaluation.judge(fold, fold.test_rows)["predicted"]
        print_header(f"{len(upright)} test instances of 1,000 cities", "same pick", "mean seconds", "most")
        for title, rounded in (("moved", False), ("moved, then rounded to whole coordinates", True)):
            entries, inputs = [course.table.entries[row] for row in fold.test_rows], InputStore()
            problems = ((entry.digest, moved(workspace.instance(entry).tsp, rounded)) for entry in entries)
            for digest, cached in encode_all(model, problems, len(entries), 1):
                inputs.save(digest, cached)
            verdicts = evaluation.judge(fold, fold.test_rows, inputs)
            seconds = verdicts["prediction_seconds"]
            print_row(
                title,
                f"{np.mean(verdicts['predicted'] == upright):.0%}",
                f"{seconds.mean():.2f}",
                f"{seconds.max():.2f}",
            )
