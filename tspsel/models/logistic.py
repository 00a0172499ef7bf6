"""Logistic regression with an L1 penalty, which picks a few useful features from many that are correlated."""

import numpy as np

from tspsel.models.contract import Arrays

PENALTIES = (30.0, 12.0, 2.0)
_MAX_Z_SCORE = 4
"""Standardised features are clipped to this many standard deviations."""


def fit(features: np.ndarray, classes: np.ndarray, penalty: float) -> Arrays:
    """Fits each class against the rest. `penalty` is the weight of the coefficients' L1 norm."""
    from sklearn.linear_model import LogisticRegression

    weights = {"centres": features.mean(axis=0), "spreads": features.std(axis=0) + 1e-9}
    standard, labels = _standardised(weights, features), classes.argmax(axis=1)
    coefficients = np.zeros((classes.shape[1], standard.shape[1]))
    for label, row in enumerate(coefficients):
        members = labels == label
        if members.all() or not members.any():
            row[-1] = 30 if members.any() else -30
        elif label == 1 and len(coefficients) == 2:
            row[:] = -coefficients[0]
        else:
            # liblinear penalises the intercept too. Scaling the intercept up makes that penalty negligible.
            estimator = LogisticRegression(
                C=1 / penalty, l1_ratio=1, solver="liblinear", intercept_scaling=10, tol=1e-3, random_state=0
            )
            estimator.fit(standard[:, :-1], members)
            row[:] = np.append(estimator.coef_, estimator.intercept_)
    return weights | {"lines": coefficients}


def predict(weights: Arrays, features: np.ndarray) -> np.ndarray:
    probabilities = 1 / (1 + np.exp(-np.clip(_standardised(weights, features) @ weights["lines"].T, -30, 30)))
    return probabilities / probabilities.sum(axis=1, keepdims=True)


def _standardised(weights: Arrays, features: np.ndarray) -> np.ndarray:
    """Clipped z-scores, with a last column of ones for the intercept."""
    scores = np.clip((features - weights["centres"]) / weights["spreads"], -_MAX_Z_SCORE, _MAX_Z_SCORE)
    return np.column_stack([scores, np.ones(len(features))])
