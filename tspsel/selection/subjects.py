"""What a model is asked about: an instance, its imported features, or both."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.formats.feature_tables import FeatureRow, Features, parse_features
from tspsel.formats.files import errors_in
from tspsel.formats.names import NameIndex
from tspsel.formats.results import INSTANCE_TITLES, read_results
from tspsel.formats.tables import format_table
from tspsel.problems import Problem
from tspsel.wording import option


class Subject(NamedTuple):
    name: str
    instance: Instance | None = None
    features: Features | None = None

    @classmethod
    def of(cls, instance: Instance, features: Features | None = None) -> Self:
        return cls(instance.name, instance, features)

    @property
    def problem(self) -> Problem | None:
        return self.instance.problem if self.instance else None


class FeatureTable:
    """The features that `select` or `predict` was given: none, one row as a mapping, or a file or data frame."""

    def __init__(self, source: Any) -> None:
        self.rows: list[FeatureRow] = []
        if isinstance(source, Mapping) or (hasattr(source, "items") and not hasattr(source, "columns")):
            with errors_in("the features"):
                self.rows, _ = parse_features(
                    format_table(zip(*({"instance": "row 1"} | dict(source)).items(), strict=True))
                )
        elif source is not None:
            with errors_in(Path(source) if isinstance(source, str | os.PathLike) else "the data frame of features"):
                self.rows, _ = read_results(_named(source), lambda text: parse_features(text, needs_names=False))
        self._names = NameIndex()
        for number, row in enumerate(self.rows, 1):
            self._names.add(number, row.instance)

    def subjects(self) -> list[Subject]:
        """Without a table, there is one subject about which nothing is known."""
        return [Subject(row.instance, None, row.features) for row in self.rows] or [Subject("any instance")]

    def only_row(self) -> Subject:
        if len(self.rows) > 1:
            raise TspselError(f"{option('features')} has {len(self.rows)} instances. Give the row of one.")
        return self.subjects()[0]

    def with_instance(self, instance: Instance, path: str | None = None) -> Subject:
        """A row belongs to an instance if its name ends the instance's path. A lone row needs no name."""
        if not self.rows or (len(self.rows) == 1 and (path is None or self.rows[0].instance == "row 1")):
            return Subject.of(instance, self.rows[0].features if self.rows else None)
        parts = Path(path or instance.name).parts
        for name in (*("/".join(parts[start:]) for start in range(len(parts))), instance.name):
            if number := self._names.find(name):
                return Subject.of(instance, self.rows[number - 1].features)
        raise TspselError(f"{option('features')} has no row for {instance.name}. Add one, or correct its name.")


def _named(table: Any) -> Any:
    """Rows of a pandas frame that have only numbers may be asked about too."""
    is_named = not hasattr(table, "rename_axis") or not set(INSTANCE_TITLES).isdisjoint([*table, *table.index.names])
    return table if is_named else table.rename_axis("instance")
