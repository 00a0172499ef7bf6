from dataclasses import dataclass

import numpy as np

from tspsel.generators.contract import Sampler, from_unit_square
from tspsel.problems import Tsp


@dataclass(frozen=True)
class Uniform(Sampler):
    """Cities spread evenly at random over a square."""

    def draw(self, size: int, rng: np.random.Generator) -> Tsp:
        return from_unit_square(rng.random((size, 2)))
