"""Short probing runs of the built-in heuristics. They count steps, not seconds, so all machines get the same result."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tspsel.problems import Tsp
from tspsel.solvers import Search
from tspsel.solvers.core.clusters import find_clusters
from tspsel.solvers.core.context import SearchContext
from tspsel.solvers.core.lin_kernighan import EFFORT, new_optimiser
from tspsel.solvers.core.segments import Tour
from tspsel.solvers.eax.restarts import GeneticAlgorithm
from tspsel.solvers.in_process import ignore

_NEIGHBOURS, _CHILDREN = 12, 30
_POPULATION = 32
_SNAPSHOTS = (4, 10, 20)
_DESCENT_CITIES = 1500
"""Descents are repeated until they have covered this many cities, up to 20 times."""


class Probes(NamedTuple):
    """The results of the probing runs. An excess is a tour's relative length above that of `best`."""

    best: np.ndarray
    """The best tour of one EAX population."""
    snapshots: list[np.ndarray]
    """The population's tours at the start and after a few generations, while they still differ."""
    excesses: list[np.ndarray]
    generations: int
    block_generations: int
    descents: dict[str, tuple[np.ndarray, np.ndarray]]
    """For `clk` and `lkcc`: the edge exchanges per city, and the excess, of each Lin-Kernighan descent."""


def probe(problem: Tsp) -> Probes:
    context = SearchContext(problem, Search(0, 1.0, None, ignore, ignore, ignore), _NEIGHBOURS)
    algorithm = GeneticAlgorithm(context, _CHILDREN)
    population = algorithm.initialise(_POPULATION)
    generations, stages = algorithm.generations(population), list[bool]()
    snapshots, lengths = [], []
    for generation in (0, *_SNAPSHOTS):
        stages += islice(generations, generation - len(stages))
        snapshots.append(np.array(list(map(context.cities, population.order))))
        lengths.append(population.length.copy())
    stages += generations
    best, shortest = context.cities(population.order[population.length.argmin()]), population.length.min()

    def excess(lengths: ArrayLike) -> np.ndarray:
        return (np.array(lengths) - shortest) / (context.distances.scale * max(problem.cost(best), 1))

    descents = {name: _descents(context, problem.size, compensated=name == "lkcc") for name in ("clk", "lkcc")}
    outcomes = {name: (efforts, excess(ends)) for name, (efforts, ends) in descents.items()}
    return Probes(best, snapshots, list(map(excess, lengths)), len(stages), sum(stages), outcomes)


def _descents(context: SearchContext, cities: int, compensated: bool) -> tuple[np.ndarray, list[int]]:
    size = context.distances.size
    optimiser = new_optimiser(size, (5, 3, 2), 25, find_clusters(context.candidates) if compensated else None)
    tour, efforts, lengths = Tour(np.empty(size, np.int32), np.empty(size, np.int32)), [0], []
    for _ in range(min(max(_DESCENT_CITIES // cities, 1), 20)):
        lengths.append(min(context.new_tour(optimiser, tour, skip_percent=15)))
        efforts.append(optimiser.counters[EFFORT])
    return np.diff(efforts) / cities, lengths
