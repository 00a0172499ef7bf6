"""Compares several solvers over many instances, as in Demšar (2006). A group of related instances counts once."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from scipy import stats

from tspsel.evaluation.means import Mean
from tspsel.evaluation.significance import paired_p

LEVEL = 0.05


@dataclass(frozen=True)
class Ranking:
    ranks: np.ndarray
    """(groups, solvers): 1 for the lowest mean cost in a group. Solvers that tie share their ranks equally."""

    @classmethod
    def of(cls, costs: np.ndarray, groups: np.ndarray) -> Self:
        return cls(stats.rankdata([np.bincount(groups, column) for column in costs.T], axis=0).T)

    @property
    def means(self) -> np.ndarray:
        return self.ranks.mean(axis=0)

    @property
    def friedman_p(self) -> float:
        """Friedman's test with the correction for ties. SciPy's refuses two solvers."""
        solvers = self.ranks.shape[1]
        centred = self.ranks - (solvers + 1) / 2
        if not centred.any():
            return 1.0
        statistic = (solvers - 1) * np.square(centred.sum(axis=0)).sum() / np.square(centred).sum()
        return float(stats.chi2.sf(statistic, solvers - 1))

    @property
    def is_significant(self) -> bool:
        return self.friedman_p < LEVEL

    @property
    def critical_difference(self) -> float:
        """By Nemenyi's test, two solvers differ if their mean ranks are at least this far apart."""
        count, solvers = self.ranks.shape
        quantile = stats.studentized_range.ppf(1 - LEVEL, solvers, np.inf)
        return float(quantile * np.sqrt(solvers * (solvers + 1) / (12 * count)))

    def cliques(self) -> list[tuple[float, float]]:
        """The lowest and highest mean rank of each largest run of solvers that the tests cannot tell apart."""
        means = np.sort(self.means)
        reach = self.critical_difference if self.is_significant else np.inf
        lasts = np.searchsorted(means, means + reach) - 1
        is_new = np.diff(lasts, prepend=-1) > 0
        return [(means[first], means[last]) for first, last in enumerate(lasts) if last > first and is_new[first]]


class PairwiseTest(NamedTuple):
    better: int
    worse: int
    difference: Mean
    p: float
    corrected_p: float


def pairwise_tests(costs: np.ndarray, groups: np.ndarray, most: int) -> list[PairwiseTest]:
    """Tests each pair among the `most` solvers that have the lowest mean costs."""
    pairs = list(combinations(np.argsort(costs.mean(axis=0), kind="stable")[:most].tolist(), 2))
    differences = [costs[:, worse] - costs[:, better] for better, worse in pairs]
    p_values = [paired_p(difference, groups) for difference in differences]
    return [
        PairwiseTest(*pair, Mean.of(difference, groups), p, corrected)
        for pair, difference, p, corrected in zip(pairs, differences, p_values, holm(p_values), strict=True)
    ]


def holm(p_values: list[float]) -> list[float]:
    """Holm's correction, which bounds the probability of any false finding among all the tests."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)].tolist()
