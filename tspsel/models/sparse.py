"""Logistic regression that keeps few features. Where many say the same thing, it finds the few that add to it."""

import numpy as np

from tspsel.models.contract import Arrays

PENALTIES = (30.0, 12.0, 2.0)
_FURTHEST = 4
"""Standard deviations beyond which a feature counts as no more extreme."""


def fit(features: np.ndarray, classes: np.ndarray, penalty: float) -> Arrays:
    """Each class against the rest, under this weight on the sum of the slopes' sizes."""
    from sklearn.linear_model import LogisticRegression

    weights = {"centres": features.mean(axis=0), "spreads": features.std(axis=0) + 1e-9}
    standard, labels = _standard(weights, features), classes.argmax(axis=1)
    lines = np.zeros((classes.shape[1], standard.shape[1]))
    for label, line in enumerate(lines):
        members = labels == label
        if members.all() or not members.any():
            line[-1] = 30 if members.any() else -30
        elif label == 1 and len(lines) == 2:
            line[:] = -lines[0]
        else:
            # This solver penalises the intercept too, and scaling it up makes that negligible.
            estimator = LogisticRegression(
                C=1 / penalty, l1_ratio=1, solver="liblinear", intercept_scaling=10, tol=1e-3, random_state=0
            )
            estimator.fit(standard[:, :-1], members)
            line[:] = np.append(estimator.coef_, estimator.intercept_)
    return weights | {"lines": lines}


def predict(weights: Arrays, features: np.ndarray) -> np.ndarray:
    chances = 1 / (1 + np.exp(-np.clip(_standard(weights, features) @ weights["lines"].T, -30, 30)))
    return chances / chances.sum(axis=1, keepdims=True)


def _standard(weights: Arrays, features: np.ndarray) -> np.ndarray:
    """With a last column of ones."""
    scores = np.clip((features - weights["centres"]) / weights["spreads"], -_FURTHEST, _FURTHEST)
    return np.column_stack([scores, np.ones(len(features))])
