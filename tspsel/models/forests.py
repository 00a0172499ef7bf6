"""Forests that scikit-learn grows and plain arrays hold, so that asking one needs only NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tspsel.models.contract import Arrays, Outputs
from tspsel.models.trend import fit_trend, trend_at


def tabulate(inputs: Sequence[Arrays], width: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The table of inputs that hold `features` and a `size`, and those sizes. Short rows end in NaN."""
    table = np.full((len(inputs), width or max(len(example["features"]) for example in inputs)), np.nan)
    for row, example in zip(table, inputs, strict=True):
        row[: len(example["features"])] = example["features"][: len(row)]
    return table, np.array([example["size"] for example in inputs])


def grow(estimator: Any, features: np.ndarray, sizes: np.ndarray, targets: Outputs, rows: np.ndarray) -> Arrays:
    """Fits a forest regressor to all targets at once, on `rows`, which may repeat.

    Splits look at the logs of values, so that no one slow run decides them. Leaves then hold the plain means of
    the examples that fall into them, each counted once, which is what an expected cost needs.
    """
    trend = fit_trend(sizes, targets.values)
    relative = targets.values / trend_at(trend, sizes)
    shares = [targets.classes, *([] if targets.cut_off is None else [targets.cut_off])]
    logs = np.log(relative)
    scaled = logs / (np.sqrt(2 * logs.var(axis=0).sum()) or 1.0)  # As much variance as two even classes have.
    estimator.fit(features[rows], np.hstack([*shares, scaled])[rows])
    forest = as_arrays(estimator, features, np.hstack([targets.classes, relative, *shares[1:]]))
    return forest | {"trend": trend, "classes": np.array(targets.classes.shape[1])}


def as_arrays(estimator: Any, features: np.ndarray, columns: np.ndarray) -> Arrays:
    """A fitted forest, whose leaves hold the means of these examples' columns."""
    trees = [member.tree_ for member in estimator.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])
    children = np.concatenate([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
    forest = {
        "roots": roots[:-1],
        "children": np.where(children < 0, -1, children + roots[:-1].repeat(np.diff(roots))[:, None]).astype(np.int32),
        "features": np.concatenate([tree.feature for tree in trees]).astype(np.int16),
        "thresholds": np.concatenate([tree.threshold for tree in trees]),
    }
    leaves = _leaves(forest, features).ravel()
    sums = np.column_stack([np.bincount(leaves, column.repeat(len(trees)), roots[-1]) for column in columns.T])
    means = sums / np.maximum(np.bincount(leaves, minlength=roots[-1]), 1)[:, None]
    return forest | {"means": means.astype(np.float32)}


def leaf_means(forest: Arrays, features: np.ndarray) -> np.ndarray:
    return forest["means"][_leaves(forest, features)].mean(axis=1, dtype=np.float64)


def consult(forest: Arrays, features: np.ndarray, sizes: np.ndarray) -> Outputs:
    means = leaf_means(forest, features)
    classes, relative, cut_off = np.split(means, np.cumsum([forest["classes"], forest["trend"].shape[1]]), axis=1)
    return Outputs(classes, relative * trend_at(forest["trend"], sizes), cut_off if cut_off.size else None)


def _leaves(forest: Arrays, features: np.ndarray) -> np.ndarray:
    """(examples, trees). Trees compare in single precision, as they did when they were grown."""
    nodes, features = np.tile(forest["roots"], (len(features), 1)), features.astype(np.float32)
    while (inner := np.nonzero(forest["children"][nodes, 0] >= 0))[0].size:
        here = nodes[inner]
        above = features[inner[0], forest["features"][here]] > forest["thresholds"][here]
        nodes[inner] = forest["children"][here, above.astype(np.intp)]
        if (nodes[inner] <= here).any():
            raise IndexError("a tree leads back to one of its nodes")
    return nodes
