"""Hill climbing over instances, towards ones that are easy for one solver, hard for another, or both."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tspsel.formats import Instance
from tspsel.generators.contract import Arena, Generated, Generator, Order, Sizes, from_unit_square
from tspsel.generators.mutations import mutate

_CONFIRMING = 4
"""How many times more runs a promising child gets. Few runs pick out lucky children as often as good ones."""
_FINAL_RUNS = 50


@dataclass(frozen=True)
class Evolved(Generator):
    """Instances bred to be --easy for one solver, --hard for another, or both."""

    takes_arena: ClassVar[bool] = True

    steps: int = 200
    """Mutations tried on each instance."""
    minutes: float = 0.0
    """If above 0, go on for this long in all, instead of for `steps`."""
    runs: int = 3
    """Runs of each solver in a child's first trial."""

    def __post_init__(self) -> None:
        self.require(self.steps >= 1 and self.minutes >= 0, "steps must be at least 1, and minutes at least 0.")
        self.require(1 <= self.runs <= 1000, "runs must be from 1 to 1000.")

    def generate(self, order: Order) -> Iterator[Generated]:
        assert order.arena
        arena, sizes = order.arena, order.sizes or Sizes(100, 100)
        streams = [self.rng(order, index) for index in range(order.count or 4)]
        ancestors = [rng.random((sizes.draw(rng), 2)) for rng in streams]
        lines = _Lines(arena, ancestors, self.runs, order.seed)
        while (done := lines.seconds / 60 / self.minutes if self.minutes else lines.step / self.steps) < 1:
            arena.show(done, float(np.median(_ratios(lines.costs))))
            lines.advance()
        # Seeds that played no part in the selection, so that luck in it is not reported as structure.
        seeds = range(2**30, 2**30 + _FINAL_RUNS)
        ratios = _ratios(arena.costs(list(map(from_unit_square, lines.points)), seeds, thorough=True))
        if not arena.two_sided:
            ratios /= _ratios(arena.costs(list(map(from_unit_square, ancestors)), seeds, thorough=True))
        for index, (points, ancestor, ratio) in enumerate(zip(lines.points, ancestors, ratios.tolist(), strict=True)):
            name = f"evolved-{arena.name}-n{len(points)}-s{order.seed}-{index:04}"
            yield Generated(Instance(from_unit_square(points), name), from_unit_square(ancestor).digest, ratio=ratio)


def _ratios(costs: np.ndarray) -> np.ndarray:
    return costs[:, 1] / costs[:, 0]


class _Lines:
    """A line of descent for each ancestor. All advance together, which keeps every core busy."""

    def __init__(self, arena: Arena, ancestors: list[np.ndarray], runs: int, seed: int) -> None:
        self.arena, self.runs, self.seed = arena, runs, seed
        self.points, self.step, self.seconds = list(ancestors), 0, 0.0
        if state := arena.load():
            self.points = np.split(state["points"], np.cumsum([len(points) for points in ancestors])[:-1])
            self.costs, self.counts = state["costs"], state["counts"]
            self.step, self.seconds = int(state["step"]), float(state["seconds"])
        else:
            self.costs = self._measure(self.points, _CONFIRMING * runs, np.random.default_rng(seed))
            self.counts = np.full(len(ancestors), _CONFIRMING * runs)

    def advance(self) -> None:
        began, rng = time.monotonic(), np.random.default_rng([self.seed, self.step + 1])
        children = [mutate(points, rng) for points in self.points]
        promising = np.flatnonzero(_ratios(self._measure(children, self.runs, rng)) > _ratios(self.costs))
        # The child is judged on new runs alone, and its parent gets more as well, lest a lucky one rule for ever.
        runs = _CONFIRMING * self.runs
        contenders = [children[line] for line in promising] + [self.points[line] for line in promising]
        for line, child, parent in zip(promising, *np.split(self._measure(contenders, runs, rng), 2), strict=True):
            if np.isfinite(parent).all():
                self.counts[line] += runs
                self.costs[line] += (parent - self.costs[line]) * runs / self.counts[line]
            if child[1] / child[0] >= _ratios(self.costs)[line]:
                self.points[line], self.costs[line], self.counts[line] = children[line], child, runs
        self.step, self.seconds = self.step + 1, self.seconds + time.monotonic() - began
        state = {"points": np.concatenate(self.points), "costs": self.costs, "counts": self.counts}
        self.arena.save(state | {"step": np.array(self.step), "seconds": np.array(self.seconds)})

    def _measure(self, candidates: list[np.ndarray], runs: int, rng: np.random.Generator) -> np.ndarray:
        return self.arena.costs(list(map(from_unit_square, candidates)), rng.integers(2**30, size=runs).tolist())
