"""What a generator is asked for, and what it returns."""

import math
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats import Instance
from tspsel.plugins import Plugin
from tspsel.problems import Problem, Tsp
from tspsel.problems.cities import check_size
from tspsel.problems.metrics import Metric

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


class Arena(Protocol):
    """The fitness function and checkpoint of a generator that breeds instances."""

    name: str
    two_sided: bool
    """Whether there is both a solver to be easy for and one to be hard for."""

    def costs(self, problems: Sequence[Tsp], seeds: Sequence[int], *, thorough: bool = False) -> np.ndarray:
        """(problems, 2): the mean penalised cost for the easy and the hard solver; 1 for none, NaN after a crash.

        With `thorough`, more time is spent on making sure that the runs' target is the optimum.
        """

    def show(self, done: float, ratio: float) -> None: ...

    def load(self) -> dict[str, np.ndarray] | None:
        """What was last saved for the same order."""

    def save(self, state: dict[str, np.ndarray]) -> None: ...


@dataclass(frozen=True)
class Order:
    """What the user asked for. None leaves the choice to the generator."""

    count: int | None = None
    sizes: Sizes | None = None
    seed: int = 0
    path: Path | None = None
    arena: Arena | None = None


class Generated(NamedTuple):
    instance: Instance
    family: str | None = None
    """Shared by related instances, which then stay in one fold."""
    optimum: float | None = None
    ratio: float | None = None
    """What breeding achieved."""


@dataclass(frozen=True)
class Generator(Plugin, ABC):
    role: ClassVar[str] = "generator"
    takes_path: ClassVar[bool] = False
    takes_arena: ClassVar[bool] = False

    @abstractmethod
    def generate(self, order: Order) -> Iterator[Generated]:
        """The instances of an order. The same order gives the same instances."""

    def rng(self, order: Order, index: int) -> np.random.Generator:
        """Each instance has its own stream, so that a larger count only adds to a smaller one."""
        return np.random.default_rng([order.seed, index, zlib.crc32(self.name.encode())])


@dataclass(frozen=True)
class Sampler(Generator):
    """A generator of independent instances."""

    default_sizes: ClassVar[Sizes] = Sizes(50, 500)

    @abstractmethod
    def draw(self, size: int, rng: np.random.Generator) -> Problem:
        """One instance, with all chance taken from `rng`."""

    def generate(self, order: Order) -> Iterator[Generated]:
        for index in range(order.count or 100):
            rng = self.rng(order, index)
            size = (order.sizes or self.default_sizes).draw(rng)
            name = f"{self.spec.replace(':', '-')}-n{size}-s{order.seed}-{index:04}"
            yield Generated(Instance(self.draw(size, rng), name))


def from_unit_square(points: np.ndarray) -> Tsp:
    """Whole coordinates on a fine grid, which every TSPLIB reader takes alike."""
    return Tsp(np.rint(points * SIDE), Metric.EUC_2D)
