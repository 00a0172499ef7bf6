"""Instances, and what is known of each: the solvers' runs, a label, or the optimum."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tspsel.formats.feature_tables import Features, fingerprint
from tspsel.models import Model
from tspsel.problems import UNKNOWN_KIND
from tspsel.scenario.limits import PENALTY
from tspsel.scenario.runs import Runs


@dataclass(frozen=True)
class Scenario:
    """Every array has a row for each instance, and every instance has runs of all the solvers. Nothing is filled in."""

    source: str
    """`measured`, `imported`, `labels` or `optima`."""
    solvers: list[str]
    names: np.ndarray
    digests: np.ndarray
    """What identifies each instance's content, and so its cached model inputs."""
    sets: np.ndarray
    """A tuple of the sets that hold each instance, among those that were asked for."""
    has_content: np.ndarray
    """False for an instance that was imported by its name alone."""
    kinds: np.ndarray
    sizes: np.ndarray
    groups: np.ndarray
    """Related instances have the same text here, and stay in one fold."""
    folds: np.ndarray
    """The name of each instance's imported fold. It is None if there is none, and empty if its sets disagree."""
    by_excess: np.ndarray
    """Marks the instances whose costs stand for the excess at the time limit, and not for a time to the optimum."""
    features: np.ndarray
    """The `Features` that the user imported for each instance, or None for one that has none."""
    runs: Runs
    labels: np.ndarray | None = None
    """The name of the best solver, or else `easy` or `hard`."""
    optima: np.ndarray | None = None
    left_out: int = 0
    """How many further instances were asked for, but lack a result."""
    versions: dict[str, str] = field(default_factory=dict)
    """Each solver's version, if tspsel made the runs."""
    machines: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def costs(self) -> np.ndarray:
        """(instances, solvers): PAR10. The next few properties are also means over each solver's runs."""
        return self.runs.mean(self.runs.costs)

    @cached_property
    def spent(self) -> np.ndarray:
        """What the runs cost without their penalties."""
        return self.runs.mean(self.runs.costs / np.where(self.runs.censored, PENALTY, 1))

    @cached_property
    def censored(self) -> np.ndarray:
        return self.runs.mean(self.runs.censored)

    @cached_property
    def solved(self) -> np.ndarray:
        return self.runs.mean(self.runs.solved)

    @cached_property
    def excesses(self) -> np.ndarray:
        return self.runs.mean(self.runs.excesses)

    @cached_property
    def limits(self) -> np.ndarray:
        """(instances,): the limit of the runs on each."""
        return self.runs.mean(self.runs.limits)[:, 0]

    @cached_property
    def winners(self) -> np.ndarray:
        """(instances, solvers): each instance's win, shared among ties. At equal costs, the better solution wins."""
        if self.labels is not None:
            return (self.labels[:, None] == np.array(self.solvers, object)).astype(float)
        best = self.costs == self.costs.min(axis=1, keepdims=True)
        excess = np.where(best, np.nan_to_num(self.excesses, nan=np.inf), np.inf)
        best &= excess == excess.min(axis=1, keepdims=True)
        return best / best.sum(axis=1, keepdims=True)

    @property
    def sole_winners(self) -> np.ndarray:
        """(instances,): the position of the winning solver, or -1 in a tie, as when no solver finished."""
        return np.where(self.winners.max(axis=1) == 1, self.winners.argmax(axis=1), -1)

    @cached_property
    def group_numbers(self) -> np.ndarray:
        """The groups, numbered from 0."""
        return np.unique(self.groups, return_inverse=True)[1]

    @property
    def has_features(self) -> np.ndarray:
        return np.array([features is not None for features in self.features], bool)

    @cached_property
    def feature_names(self) -> list[str]:
        """The imported features that any of the instances has."""
        return list(dict.fromkeys(name for features in filter(None, self.features) for name in features.values))

    def feature_table(self, names: list[str]) -> np.ndarray:
        """(instances, names), with NaN for a missing value."""
        return np.reshape([(each or Features({})).row(names) for each in self.features], (len(self), len(names)))

    @property
    def feature_costs(self) -> tuple[np.ndarray, np.ndarray]:
        """The seconds that each instance's imported features took, and whether computing them solved it."""
        given = [each or Features({}) for each in self.features]
        return np.array([each.seconds for each in given], float), np.array([each.presolved for each in given], bool)

    @property
    def fingerprints(self) -> list[str]:
        """They come from the names, and the imported features or else the costs."""
        costs = self.costs.tolist() if self.runs.unit and self else [[np.inf]] * len(self)
        rows = zip(self.names, self.features, costs, strict=True)
        return [fingerprint(name, features.values.values() if features else own) for name, features, own in rows]

    def in_sets(self, names: Collection[str]) -> np.ndarray:
        return np.array([not set(sets).isdisjoint(names) for sets in self.sets], bool)

    def as_seen_by(self, model: Model) -> Self:
        """A model that takes only imported features must answer without knowing an instance's kind or size."""
        if model.takes_instances:
            return self
        return replace(self, kinds=np.full(len(self), UNKNOWN_KIND, object), sizes=np.ones(len(self), np.int64))

    @property
    def group_count(self) -> int:
        return len(set(self.groups))

    def subset(self, rows: ArrayLike) -> Self:
        """Some of the instances, given by their positions or by a mask."""
        rows = np.arange(len(self))[np.asarray(rows)] if np.size(rows) else np.empty(0, np.intp)
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(self, runs=self.runs.subset(rows), **arrays)

    def leaving_out(self, unusable: np.ndarray) -> Self:
        """Drops the instances of a mask, and counts them as left out."""
        return replace(self.subset(~unusable), left_out=self.left_out + int(unusable.sum()))

    def sample(self, most: int) -> Self:
        return self.subset(sampled_rows(len(self), most))

    def with_shuffled_results(self, rng: np.random.Generator) -> Self:
        other = self.subset(rng.permutation(len(self)))
        return replace(self, runs=other.runs, labels=other.labels, optima=other.optima)


def sampled_rows(count: int, most: int) -> np.ndarray:
    """At most so many rows, in their own order. The draw is random, but the same each time."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
