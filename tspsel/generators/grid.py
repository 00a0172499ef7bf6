import math
from dataclasses import dataclass

import numpy as np

from tspsel.generators.contract import SIDE, Sampler
from tspsel.problems import Tsp


@dataclass(frozen=True)
class Grid(Sampler):
    """Cities on or near some of the points of a lattice, where many distances tie or nearly do."""

    fill: float = 0.0
    """The share of lattice points that hold a city. With 0, it is drawn between 0.3 and 0.9."""
    jitter: float = 0.0
    """The standard deviation of a city's offset from its point, as a share of the lattice's step."""
    dimensions: int = 2

    def __post_init__(self) -> None:
        self.require(self.fill == 0 or 0.001 <= self.fill <= 1, "fill must be 0, or from 0.001 to 1.")
        self.require(0 <= self.jitter <= 1, "jitter must be from 0 to 1.")
        self.require(self.dimensions in (2, 3), "dimensions must be 2 or 3.")

    def draw(self, size: int, rng: np.random.Generator) -> Tsp:
        points = size / (self.fill or rng.uniform(0.3, 0.9))
        side = math.ceil(math.sqrt(points) if self.dimensions == 2 else math.cbrt(points))
        layer = [side] * (self.dimensions - 1)
        shape = math.ceil(points / math.prod(layer)), *layer
        cities = np.column_stack(np.unravel_index(rng.choice(math.prod(shape), size, replace=False), shape))
        if not self.jitter:
            return Tsp(cities * (SIDE // side), f"EUC_{self.dimensions}D")
        moved = cities + rng.normal(0, self.jitter, cities.shape)
        moved -= moved.min(axis=0)
        return Tsp(np.rint(moved * (SIDE / max(moved.max(), 1))), f"EUC_{self.dimensions}D")
