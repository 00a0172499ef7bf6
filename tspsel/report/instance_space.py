"""Places instances by their features, finds the features that tell winners apart, and explains those features."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tspsel.features.glossary import explain
from tspsel.formats.writing import write_table
from tspsel.report.overview import Overview
from tspsel.report.table import Column, Table

_NAMED_ON_AXIS, _MOST_IMPORTANT = 3, 12


@dataclass(frozen=True)
class InstanceSpace:
    study: Overview

    @cached_property
    def _filled(self) -> np.ndarray:
        features = self.study.features.replace([np.inf, -np.inf], np.nan)
        return features.fillna(features.median()).fillna(0).to_numpy()

    @cached_property
    def _standardised(self) -> np.ndarray:
        """Outliers are clipped, or one odd instance would get a component to itself."""
        scores = np.clip((self._filled - self._filled.mean(axis=0)) / (self._filled.std(axis=0) + 1e-9), -4, 4)
        return scores - scores.mean(axis=0)

    @cached_property
    def _components(self) -> np.ndarray:
        directions = np.linalg.eigh(self._standardised.T @ self._standardised)[1][:, ::-1]
        return np.pad(directions, [(0, 0), (0, 1)])[:, :2]  # There may be only one feature.

    @cached_property
    def places(self) -> np.ndarray:
        """(instances, 2): the first two principal components of the standardised features."""
        return self._standardised @ self._components

    @property
    def variance_shares(self) -> np.ndarray:
        return self.places.var(axis=0) / (self._standardised.var(axis=0).sum() or 1.0)

    @property
    def leading_features(self) -> list[list[str]]:
        """For each component, the features that weigh most in it."""
        names = self.study.features.columns
        return [list(names[np.argsort(-np.abs(weights))[:_NAMED_ON_AXIS]]) for weights in self._components.T]

    @cached_property
    def set_names(self) -> list[str]:
        """An instance that several sets hold has one name for them together."""
        return [" + ".join(self.study.sets[record.id]) for record in self.study.described]

    @cached_property
    def importances(self) -> dict[str, float]:
        """The most important features first, as percentages. It is empty unless two solvers or more have wins."""
        from sklearn.ensemble import ExtraTreesClassifier

        if (winners := self.study.winners) is None or len(set(winners) - {-1}) < 2:
            return {}
        forest = ExtraTreesClassifier(200, min_samples_leaf=2, random_state=0).fit(
            self._filled[winners >= 0], winners[winners >= 0]
        )
        shares, names = forest.feature_importances_, self.study.features.columns
        return {names[column]: 100 * shares[column] for column in np.argsort(-shares)[:_MOST_IMPORTANT].tolist()}

    def glossary(self) -> Table:
        """Each feature that a figure names."""
        first, second = self.leading_features
        names = list(dict.fromkeys([*self.importances, *first, *second]))
        ours = self.study.described_by
        meanings = [explain(name, *ours) if ours else "From your own table." for name in names]
        columns = [Column("feature", "feature", names), Column("meaning", "meaning", meanings, wraps=True)]
        if self.importances:
            columns.append(Column("importance_percent", "importance, %", list(map(self.importances.get, names))))
        return Table(columns)

    def write_features(self, path: Path) -> None:
        study = self.study
        columns: dict[str, list] = {
            "instance": [record.name for record in study.described],
            "set": self.set_names,
            "size": [record.known_size for record in study.described],
        }
        if study.shown and study.winners is not None:
            columns["winner"] = [[*study.shown.solvers, None][column] for column in study.winners]
        columns["component_1"], columns["component_2"] = self.places.T.tolist()
        rows = zip(*columns.values(), *study.features.to_numpy().T.tolist(), strict=True)
        write_table(path, [*columns, *study.features.columns], rows)
