import math
from dataclasses import dataclass

import numpy as np

from tspsel.generators.contract import Sampler, from_unit_square
from tspsel.problems import Tsp


@dataclass(frozen=True)
class Clustered(Sampler):
    """Cities in Gaussian clusters with centres at random in a square."""

    clusters: int = 0
    """The number of clusters. With 0, it is drawn between 2 and the square root of the size."""
    spread: float = 0.0
    """A cluster's standard deviation as a share of the square's side. With 0, it is drawn so as to leave gaps."""

    def __post_init__(self) -> None:
        self.require(0 <= self.clusters <= 10**6, "clusters must be from 0 to 1000000.")
        self.require(0 <= self.spread <= 1, "spread must be from 0 to 1.")

    def draw(self, size: int, rng: np.random.Generator) -> Tsp:
        clusters = self.clusters or int(rng.integers(2, max(3, math.isqrt(size) + 1)))
        spread = self.spread or rng.uniform(0.03, 0.2) / math.sqrt(clusters)
        centres = rng.random((clusters, 2))[rng.integers(clusters, size=size)]
        points = centres + rng.normal(0, spread, (size, 2))
        return from_unit_square(np.abs((points + 1) % 2 - 1))  # Points outside the square are reflected back in.
