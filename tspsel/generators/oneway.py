from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tspsel.generators.clustered import Clustered
from tspsel.generators.contract import Sampler, Sizes
from tspsel.generators.uniform import Uniform
from tspsel.problems import Tsp
from tspsel.problems.cities import check_size


@dataclass(frozen=True)
class OneWay(Sampler):
    """Asymmetric distances as on roads: straight lines between uniform or clustered cities, plus random detours."""

    default_sizes: ClassVar[Sizes] = Sizes(20, 200)

    detour: float = 0.0
    """The longest detour, as a multiple of the straight distance. With 0, it is drawn between 0.05 and 5."""

    def __post_init__(self) -> None:
        self.require(0 <= self.detour <= 1000, "detour must be from 0 to 1000.")

    def draw(self, size: int, rng: np.random.Generator) -> Tsp:
        check_size(size, matrix=True)
        straight = (Uniform() if rng.integers(2) else Clustered()).draw(size, rng).matrix()
        detour = self.detour or 0.05 * 100 ** rng.random()
        return Tsp(np.rint(straight * (1 + detour * rng.random((size, size)))), "EXPLICIT")
