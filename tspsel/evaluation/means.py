"""Means over instances, with their intervals."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from tspsel.evaluation.scores import InstanceScores
from tspsel.evaluation.significance import bootstrap_interval


class Mean(NamedTuple):
    """A mean, and the ends of its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: np.ndarray, groups: np.ndarray) -> Self:
        return cls(float(values.mean()), *bootstrap_interval(values, groups))

    def times(self, factor: float) -> Self:
        return type(self)(*(factor * number for number in self))


def column_means(table: np.ndarray, groups: np.ndarray) -> list[Mean]:
    return [Mean.of(column, groups) for column in table.T]


def score_means(scores: InstanceScores, names: Iterable[str], groups: np.ndarray) -> dict[str, Mean]:
    """Skips the names that `scores` lacks."""
    return {name: Mean.of(scores[name].to_numpy(), groups) for name in names if name in scores}
