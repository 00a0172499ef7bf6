from dataclasses import dataclass

import numpy as np

from tspsel.errors import unknown
from tspsel.generators.contract import Sampler, from_unit_square
from tspsel.generators.mutations import OPERATORS, mutate
from tspsel.problems import Tsp


@dataclass(frozen=True)
class Mutated(Sampler):
    """Uniform cities reshaped by explosions, projections, grids and other mutations."""

    steps: int = 30
    operators: str = "all"
    """The names of the mutation operators to use, joined by `+`."""

    def __post_init__(self) -> None:
        self.require(1 <= self.steps <= 100_000, "steps must be from 1 to 100000.")
        for name in self._names:
            if name not in OPERATORS:
                raise unknown("operator", name, OPERATORS)

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple(OPERATORS if self.operators == "all" else self.operators.lower().split("+"))

    def draw(self, size: int, rng: np.random.Generator) -> Tsp:
        points = rng.random((size, 2))
        for _ in range(self.steps):
            points = mutate(points, rng, self._names)
        return from_unit_square(points)
