"""Checks on TSP-CNN that no model's single pick costs more than always running EAX plus the time to predict.

    python benchmarks/picks.py WORKSPACE [MODEL...]

Every model has its default settings. The networks take hours, and it carries on where it was stopped.
"""

import sys

from timing import print_header, print_row, tsp_cnn_study

MODELS = ["hybrid", "glance", "rf", "mp-ge", "gine-ge", "mp-gi", "gine-gi", "gine", "gcn", "pointnet", "cnn", "dgcnn"]

if __name__ == "__main__":
    study = tsp_cnn_study(sys.argv[1])
    print_header("model", "accuracy", "pick, s", "less prediction, s", "always EAX, s", "plan, s")
    for model in sys.argv[2:] or MODELS:
        (result,) = study.evaluate(model, set="cnn", source="imported").itertuples()
        costs = result.pick_par10, result.pick_par10 - result.prediction_seconds, result.sbs_par10, result.par10
        print_row(f"`{model}`", f"{result.accuracy:.1%}", *(f"{cost:.2f}" for cost in costs))
