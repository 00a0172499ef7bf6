"""The base of models that learn from a table of named features."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from tspsel.models.contract import Arrays, Model


@dataclass(frozen=True)
class FeatureModel(Model):
    """Each input has a `size`, and a row of `features` in which the imported ones come first."""

    imported: bool = field(default=False, kw_only=True)
    """Whether to add the features that the user imported to the model's own."""

    @property
    def takes_features(self) -> bool:
        return self.imported

    def with_features(self, example: Arrays, features: np.ndarray) -> Arrays:
        return super().with_features(example, features) | {"features": np.append(features, example["features"])}

    @abstractmethod
    def feature_names(self, kind: str) -> list[str]:
        """The names of the model's own features, for a kind of problem such as `tsp` or `jssp`."""
