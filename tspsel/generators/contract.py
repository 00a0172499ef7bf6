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
from tspsel.wording import option

SIDE = 1_000_000


@dataclass(frozen=True)
class Sizes:
    """A range of sizes that includes both ends. It counts cities, or the jobs of a job shop."""

    smallest: int
    largest: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*(\d{1,18})\s*(?:(?:-|\.\.|:)\s*(\d{1,18})\s*)?", text)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
            raise TspselError(
                f"{option('size')} must be a number of cities such as 200, or a range such as 100-500, not {text!r}."
            )
        check_size(int(match[2] or match[1]), matrix=False)
        return cls(int(match[1]), int(match[2] or match[1]))

    def draw(self, rng: np.random.Generator) -> int:
        """Draws a size uniformly on a log scale, since running times grow by factors."""
        size = math.exp(rng.uniform(math.log(self.smallest), math.log(self.largest + 1)))
        return min(max(int(size), self.smallest), self.largest)


class FitnessEvaluator(Protocol):
    """The fitness function and the checkpoint of a generator that evolves instances."""

    name: str
    """Names the solvers that are measured, for use in the names of instances."""
    two_sided: bool
    """Whether instances should be both easy for one solver and hard for another."""

    def costs(self, problems: Sequence[Tsp], seeds: Sequence[int], *, thorough: bool = False) -> np.ndarray:
        """The (problems, 2) mean penalised costs of the easy and the hard solver, with one run for each seed.

        A cost is 1 if there is no such solver, and NaN after a crash. With `thorough`, more time is spent on making
        sure that the target of the runs is the optimum.
        """

    def show(self, done: float, ratio: float) -> None:
        """Reports the share of the work that is done, and the current ratio of hard to easy cost."""

    def load(self) -> dict[str, np.ndarray] | None:
        """The state that `save` last stored for the same order, or None."""

    def save(self, state: dict[str, np.ndarray]) -> None: ...


@dataclass(frozen=True)
class Order:
    """What the user asked for. None leaves the choice to the generator."""

    count: int | None = None
    """How many instances to make."""
    sizes: Sizes | None = None
    """The range of their sizes."""
    seed: int = 0
    path: Path | None = None
    """The file or folder to read, for a generator that sets `takes_path`."""
    arena: FitnessEvaluator | None = None
    """Measures solvers on candidate instances, for a generator that sets `takes_arena`."""


class Generated(NamedTuple):
    instance: Instance
    family: str | None = None
    """The name of a group of related instances, which cross-validation keeps in one fold."""
    optimum: float | None = None
    """The optimal cost, if it is known."""
    ratio: float | None = None
    """For an evolved instance, the ratio of hard to easy cost. With one solver, it is relative to the first parent."""


@dataclass(frozen=True)
class Generator(Plugin, ABC):
    """A source of instances. Subclass it as a frozen dataclass, and define `generate`."""

    role: ClassVar[str] = "generator"
    takes_path: ClassVar[bool] = False
    """Whether the user must name a file or folder, which arrives as `Order.path`."""
    takes_arena: ClassVar[bool] = False
    """Whether the user must name an easy or a hard solver, which `Order.arena` then measures."""

    @abstractmethod
    def generate(self, order: Order) -> Iterator[Generated]:
        """Yields the instances, each with a different name. The same order must give the same instances."""

    def rng(self, order: Order, index: int) -> np.random.Generator:
        """The random stream of the instance at `index`. With one stream each, a larger count only adds instances."""
        return np.random.default_rng([order.seed, index, zlib.crc32(self.name.encode())])


@dataclass(frozen=True)
class Sampler(Generator):
    """A generator of independent instances. A subclass defines only `draw`, and `generate` does the rest."""

    default_sizes: ClassVar[Sizes] = Sizes(50, 500)
    """The sizes to draw from if the user gives none."""

    @abstractmethod
    def draw(self, size: int, rng: np.random.Generator) -> Problem:
        """One problem with `size` cities or jobs. All random numbers must come from `rng`."""

    def generate(self, order: Order) -> Iterator[Generated]:
        for index in range(order.count or 100):
            rng = self.rng(order, index)
            size = (order.sizes or self.default_sizes).draw(rng)
            name = f"{self.spec.replace(':', '-')}-n{size}-s{order.seed}-{index:04}"
            yield Generated(Instance(self.draw(size, rng), name))


def from_unit_square(points: np.ndarray) -> Tsp:
    """Scales points to whole coordinates on a fine grid, so that all TSPLIB readers find the same distances."""
    return Tsp(np.rint(points * SIDE), Metric.EUC_2D)
