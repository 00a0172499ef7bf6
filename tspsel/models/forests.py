"""Forests that are fitted by scikit-learn and stored as plain arrays, so that prediction needs only NumPy."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tspsel.models.contract import Arrays, Outputs
from tspsel.models.trend import fit_trend, trend_at


def tabulate(inputs: Sequence[Arrays], width: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Stacks the inputs' `features` into a table, with NaN after short rows. Also returns each input's `size`."""
    table = np.full((len(inputs), width or max(len(example["features"]) for example in inputs)), np.nan)
    for row, example in zip(table, inputs, strict=True):
        row[: len(example["features"])] = example["features"][: len(row)]
    return table, np.array([example["size"] for example in inputs])


def medians(table: np.ndarray) -> np.ndarray:
    """Each column's median over the values that are not missing, or 0 if all are."""
    return np.nanmedian(np.where(np.isnan(table).all(axis=0), 0, table), axis=0)


def fit(
    estimator: Any,
    features: np.ndarray,
    sizes: np.ndarray,
    targets: Outputs,
    rows: np.ndarray,
    more: Sequence[Any] = (),
) -> Arrays:
    """Fits a forest regressor to all targets at once, on `rows`, which may repeat. `more` are trees that join it.

    Splits are chosen on the logs of the values, so that a single slow run cannot decide them. An expected cost needs
    plain means, however, so each leaf then stores the mean of its examples, with each example counted once.
    """
    trend = fit_trend(sizes, targets.values)
    relative = targets.values / trend_at(trend, sizes)
    shares = [targets.classes, *([] if targets.cut_off is None else [targets.cut_off])]
    logs = np.log(relative)
    scaled = logs / (np.sqrt(2 * logs.var(axis=0).sum()) or 1.0)  # The variance of two balanced classes.
    estimator.fit(features[rows], np.hstack([*shares, scaled])[rows])
    estimator.estimators_ += more
    forest = as_arrays(estimator, features, np.hstack([targets.classes, relative, *shares[1:]]))
    return forest | {"trend": trend, "classes": np.array(targets.classes.shape[1])}


def as_arrays(estimator: Any, features: np.ndarray, columns: np.ndarray) -> Arrays:
    """Converts a fitted forest to arrays. Each leaf stores the means of `columns` over the examples that reach it."""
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


def predict(forest: Arrays, features: np.ndarray, sizes: np.ndarray) -> Outputs:
    means = leaf_means(forest, features)
    classes, relative, censored = np.split(means, np.cumsum([forest["classes"], forest["trend"].shape[1]]), axis=1)
    return Outputs(classes, relative * trend_at(forest["trend"], sizes), censored if censored.size else None)


def leaf_members(forest: Arrays, features: np.ndarray, rows: np.ndarray) -> Arrays:
    """The training `rows` that reach each node, sorted by node."""
    leaves = _leaves(forest, features)
    ends = np.cumsum(np.bincount(leaves.ravel(), minlength=len(forest["children"])))
    members = rows[np.argsort(leaves, axis=None) // leaves.shape[1]]
    return {"members": members.astype(np.int32), "member_starts": np.append(0, ends).astype(np.int32)}


def member_weights(forest: Arrays, features: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """For each example, the weight of each of `count` training rows in the forest's prediction."""
    members, starts = forest["members"], forest["member_starts"]
    for leaves in _leaves(forest, features):
        sizes = starts[leaves + 1] - starts[leaves]
        places = np.arange(sizes.sum()) + (starts[leaves] - np.cumsum(sizes) + sizes).repeat(sizes)
        yield np.bincount(members[places], (1 / sizes).repeat(sizes), count) / len(leaves)


def _leaves(forest: Arrays, features: np.ndarray) -> np.ndarray:
    """The (examples, trees) leaves that are reached. Features are compared in single precision, as in fitting."""
    nodes, features = np.tile(forest["roots"], (len(features), 1)), features.astype(np.float32)
    while (inner := np.nonzero(forest["children"][nodes, 0] >= 0))[0].size:
        here = nodes[inner]
        above = features[inner[0], forest["features"][here]] > forest["thresholds"][here]
        nodes[inner] = forest["children"][here, above.astype(np.intp)]
        if (nodes[inner] <= here).any():
            raise IndexError("a tree leads back to one of its nodes")
    return nodes
