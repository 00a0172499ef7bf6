"""What a generator is asked for, and what it returns."""

import math
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.plugins import Plugin
from tspsel.problems import Tsp
from tspsel.problems.metrics import Metric
from tspsel.problems.tsp import check_size

SIDE = 1_000_000


@dataclass(frozen=True)
class Sizes:
    smallest: int
    largest: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*(\d{1,18})\s*(?:(?:-|\.\.|:)\s*(\d{1,18})\s*)?", text)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
            raise TspselError(
                f"--size must be a number of cities such as 200, or a range such as 100-500, not {text!r}."
            )
        check_size(int(match[2] or match[1]), matrix=False)
        return cls(int(match[1]), int(match[2] or match[1]))

    def draw(self, rng: np.random.Generator) -> int:
        """Even on a log scale, since running times grow by factors."""
        size = math.exp(rng.uniform(math.log(self.smallest), math.log(self.largest + 1)))
        return min(max(int(size), self.smallest), self.largest)


@dataclass(frozen=True)
class Order:
    """What the user asked for. None leaves the choice to the generator."""

    count: int | None = None
    sizes: Sizes | None = None
    seed: int = 0


class Generated(NamedTuple):
    instance: Instance
    family: str | None = None
    """Shared by related instances, which then stay in one fold."""
    optimum: float | None = None


@dataclass(frozen=True)
class Generator(Plugin, ABC):
    role: ClassVar[str] = "generator"

    @abstractmethod
    def generate(self, order: Order) -> Iterator[Generated]:
        """The instances of an order. The same order gives the same instances."""

    def rng(self, order: Order, index: int) -> np.random.Generator:
        """Each instance has its own stream, so that a larger count only adds to a smaller one."""
        return np.random.default_rng([order.seed, index, zlib.crc32(self.name.encode())])

    def instance_name(self, order: Order, index: int, size: int) -> str:
        return f"{self.spec.replace(':', '-')}-n{size}-s{order.seed}-{index:04}"


@dataclass(frozen=True)
class Sampler(Generator):
    """A generator of independent instances."""

    default_sizes: ClassVar[Sizes] = Sizes(50, 500)

    @abstractmethod
    def draw(self, size: int, rng: np.random.Generator) -> Tsp:
        """One instance, with all chance taken from `rng`."""

    def generate(self, order: Order) -> Iterator[Generated]:
        for index in range(order.count or 100):
            rng = self.rng(order, index)
            problem = self.draw((order.sizes or self.default_sizes).draw(rng), rng)
            yield Generated(Instance(problem, self.instance_name(order, index, problem.size)))


def from_unit_square(points: np.ndarray) -> Tsp:
    """Whole coordinates on a fine grid, which every TSPLIB reader takes alike."""
    return Tsp(np.rint(points * SIDE), Metric.EUC_2D)
