"""Problems that are tables of random whole numbers, by default as the cost-prediction paper draws them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tspsel.generators.contract import Sampler, Sizes
from tspsel.problems import JobShop, Tsp
from tspsel.problems.cities import check_size
from tspsel.problems.jobshop import check_operations


@dataclass(frozen=True)
class _Table(Sampler):
    low: int = 1
    high: int = 99

    def __post_init__(self) -> None:
        self.require(0 <= self.low <= self.high <= 10**9, "low and high must be in order, from 0 to 1000000000.")

    def _numbers(self, rows: int, columns: int, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(self.low, self.high, (rows, columns), endpoint=True)


@dataclass(frozen=True)
class Atsp(_Table):
    """Asymmetric distances drawn uniformly from `low` to `high`."""

    default_sizes: ClassVar[Sizes] = Sizes(30, 30)

    def draw(self, size: int, rng: np.random.Generator) -> Tsp:
        check_size(size, matrix=True)
        return Tsp(self._numbers(size, size, rng), "EXPLICIT")


@dataclass(frozen=True)
class Jssp(_Table):
    """Job shops in which each job visits every machine once, in random order. The size is the number of jobs."""

    default_sizes: ClassVar[Sizes] = Sizes(10, 10)

    machines: int = 0
    """The number of machines. With 0, there are as many machines as jobs."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.machines == 0 or self.machines >= 2, "machines must be 0 or at least 2.")

    def draw(self, size: int, rng: np.random.Generator) -> JobShop:
        machines = self.machines or max(size, 2)
        check_operations(size * machines)
        orders = rng.permuted(np.tile(np.arange(machines), (size, 1)), axis=1)
        return JobShop(orders, self._numbers(size, machines, rng))
