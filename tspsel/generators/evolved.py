"""Hill climbing over instances, towards ones that are easy for one solver, hard for another, or both."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tspsel.formats import Instance
from tspsel.generators.contract import FitnessEvaluator, Generated, Generator, Order, Sizes, from_unit_square
from tspsel.generators.mutations import mutate

_RETEST_FACTOR = 4
"""A promising child is tested again with this many times the runs, since a few runs often favour a lucky child."""
_FINAL_RUNS = 50


@dataclass(frozen=True)
class Evolved(Generator):
    """Instances evolved to be easy for one solver, hard for another, or both."""

    takes_arena: ClassVar[bool] = True

    steps: int = 200
    """Mutations tried on each instance."""
    minutes: float = 0.0
    """If above 0, the whole evolution lasts this many minutes, and `steps` is ignored."""
    runs: int = 3
    """Runs of each solver in a child's first trial."""

    def __post_init__(self) -> None:
        self.require(self.steps >= 1 and self.minutes >= 0, "steps must be at least 1, and minutes at least 0.")
        self.require(1 <= self.runs <= 1000, "runs must be from 1 to 1000.")

    def generate(self, order: Order) -> Iterator[Generated]:
        assert order.arena
        fitness, sizes = order.arena, order.sizes or Sizes(100, 100)
        rngs = [self.rng(order, index) for index in range(order.count or 4)]
        initial = [rng.random((sizes.draw(rng), 2)) for rng in rngs]
        climbers = _HillClimbers(fitness, initial, self.runs, order.seed)
        while (done := climbers.seconds / 60 / self.minutes if self.minutes else climbers.step / self.steps) < 1:
            fitness.show(done, float(np.median(_ratios(climbers.costs))))
            climbers.advance()
        # These seeds played no part in the selection, so lucky runs cannot inflate the ratios that we report.
        seeds = range(2**30, 2**30 + _FINAL_RUNS)
        ratios = _ratios(fitness.costs(list(map(from_unit_square, climbers.points)), seeds, thorough=True))
        if not fitness.two_sided:
            ratios /= _ratios(fitness.costs(list(map(from_unit_square, initial)), seeds, thorough=True))
        for index, (points, start, ratio) in enumerate(zip(climbers.points, initial, ratios.tolist(), strict=True)):
            name = f"evolved-{fitness.name}-n{len(points)}-s{order.seed}-{index:04}"
            yield Generated(Instance(from_unit_square(points), name), from_unit_square(start).digest, ratio=ratio)


def _ratios(costs: np.ndarray) -> np.ndarray:
    return costs[:, 1] / costs[:, 0]


class _HillClimbers:
    """One hill climber for each initial instance. They all step together, which keeps every core busy."""

    def __init__(self, fitness: FitnessEvaluator, initial: list[np.ndarray], runs: int, seed: int) -> None:
        self.fitness, self.runs, self.seed = fitness, runs, seed
        self.points, self.step, self.seconds = list(initial), 0, 0.0
        if state := fitness.load():
            self.points = np.split(state["points"], np.cumsum([len(points) for points in initial])[:-1])
            self.costs, self.counts = state["costs"], state["counts"]
            self.step, self.seconds = int(state["step"]), float(state["seconds"])
        else:
            self.costs = self._measure(self.points, _RETEST_FACTOR * runs, np.random.default_rng(seed))
            self.counts = np.full(len(initial), _RETEST_FACTOR * runs)

    def advance(self) -> None:
        began, rng = time.monotonic(), np.random.default_rng([self.seed, self.step + 1])
        children = [mutate(points, rng) for points in self.points]
        promising = np.flatnonzero(_ratios(self._measure(children, self.runs, rng)) > _ratios(self.costs))
        # A child is judged on new runs alone. Its parent gets more runs too, or a lucky parent would never be replaced.
        runs = _RETEST_FACTOR * self.runs
        candidates = [children[index] for index in promising] + [self.points[index] for index in promising]
        for index, child, parent in zip(promising, *np.split(self._measure(candidates, runs, rng), 2), strict=True):
            if np.isfinite(parent).all():
                self.counts[index] += runs
                self.costs[index] += (parent - self.costs[index]) * runs / self.counts[index]
            if child[1] / child[0] >= _ratios(self.costs)[index]:
                self.points[index], self.costs[index], self.counts[index] = children[index], child, runs
        self.step, self.seconds = self.step + 1, self.seconds + time.monotonic() - began
        state = {"points": np.concatenate(self.points), "costs": self.costs, "counts": self.counts}
        self.fitness.save(state | {"step": np.array(self.step), "seconds": np.array(self.seconds)})

    def _measure(self, candidates: list[np.ndarray], runs: int, rng: np.random.Generator) -> np.ndarray:
        return self.fitness.costs(list(map(from_unit_square, candidates)), rng.integers(2**30, size=runs).tolist())
