import math
from dataclasses import dataclass

import numpy as np

from tspsel.generators.contract import SIDE, Sampler
from tspsel.problems import Tsp


@dataclass(frozen=True)
class Grid(Sampler):
    """Cities on some of the points of a square lattice, where many distances tie."""

    fill: float = 0.0
    """The share of lattice points taken. 0 draws one from 0.3 to 0.9."""

    def __post_init__(self) -> None:
        self.require(self.fill == 0 or 0.001 <= self.fill <= 1, "fill must be 0, or from 0.001 to 1.")

    def draw(self, size: int, rng: np.random.Generator) -> Tsp:
        points = size / (self.fill or rng.uniform(0.3, 0.9))
        columns = math.ceil(math.sqrt(points))
        taken = rng.choice(columns * math.ceil(points / columns), size, replace=False)
        return Tsp(np.column_stack(np.divmod(taken, columns)) * (SIDE // columns), "EUC_2D")
