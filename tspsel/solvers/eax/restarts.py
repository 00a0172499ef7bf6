"""The outer loop: breed a population until it stalls, cross its best with those of earlier ones, and begin again."""

from collections.abc import Iterator

import numpy as np

from tspsel.jit import kernel
from tspsel.problems import Tsp
from tspsel.solvers.contract import Search
from tspsel.solvers.core.draft import Tour, write
from tspsel.solvers.core.lin_kernighan import new_optimiser
from tspsel.solvers.core.space import Space, tour_length
from tspsel.solvers.core.terrain import Terrain
from tspsel.solvers.eax.generation import breed, new_nursery
from tspsel.solvers.eax.population import Population, enrol, new_population

_NEIGHBOURS = 12
_STRAY_PERCENT = 15
_PATIENCE = {False: 8, True: 4}
"""Generations without a better tour that end the local stage, and the block stage."""
_ELITE = 5
"""Tours that each population leaves to the archive."""
_ARCHIVE = 100
_LARGEST_POPULATION = 600
_MOST_NODES = 2 * 10**7
"""Populations stop growing at this many nodes in all, which is some 400 MB."""


def evolve(problem: Tsp, search: Search, first_count: int, growth: float, children: int, agree: int) -> None:
    breeder = Breeder(Terrain(problem, search, _NEIGHBOURS), children)
    size = breeder.terrain.space.size
    largest = max(first_count, min(_LARGEST_POPULATION, _MOST_NODES // size))
    count, archive = float(first_count), np.empty((0, size), np.int32)
    endings: list[int] = []
    while not agree or endings.count(breeder.terrain.best_length) < agree:
        population = breeder.mature(breeder.found(round(count)))
        lengths, distinct = np.unique(population.length, return_index=True)
        archive = np.concatenate([archive, population.order[distinct[:_ELITE]]])[-min(_ARCHIVE, largest) :]
        if endings:
            # Populations go wrong in different places, so together their best tours often hold the optimum.
            breeder.mature(breeder.gather(archive))
        endings.append(int(lengths[0]))
        count = min(count * growth, largest)


class Breeder:
    def __init__(self, terrain: Terrain, children: int) -> None:
        self.terrain, self.children = terrain, children
        size = terrain.space.size
        self.nursery = new_nursery(size)
        # One link, so 2-opt and Or-opt. Better founders cost more than they save, and are too much alike.
        self.optimiser = new_optimiser(size, breadth=(2,), depth=1)

    def found(self, count: int) -> Population:
        terrain = self.terrain
        population = new_population(count, terrain.space.size)
        for member in range(count):
            tour = Tour(population.order[member], population.position[member])
            for length in terrain.new_tour(self.optimiser, tour, _STRAY_PERCENT):
                terrain.offer(tour.order, length)
            _admit(terrain.space, population, member, tour.order)
        return population

    def gather(self, tours: np.ndarray) -> Population:
        population = new_population(*tours.shape)
        for member, order in enumerate(tours):
            _admit(self.terrain.space, population, member, order)
        return population

    def mature(self, population: Population) -> Population:
        for _ in self.generations(population):
            pass
        return population

    def generations(self, population: Population) -> Iterator[bool]:
        """Breeds until the population stalls. After each generation, yields whether that used blocks."""
        terrain = self.terrain
        ring = np.arange(len(population.length), dtype=np.int32)
        record = population.length.min()
        for in_blocks, patience in _PATIENCE.items():
            stalled = 0
            while stalled < patience:
                breed(
                    terrain.space,
                    terrain.candidates,
                    population,
                    self.nursery,
                    ring,
                    terrain.rng,
                    self.children,
                    in_blocks,
                )
                best = population.length.argmin()
                stalled = 0 if population.length[best] < record else stalled + 1
                record = population.length[best]
                terrain.offer(population.order[best], record)
                yield in_blocks


@kernel
def _admit(space: Space, population: Population, member: int, order: np.ndarray) -> None:
    write(Tour(population.order[member], population.position[member]), 0, order)
    population.length[member] = tour_length(space, order)
    enrol(population, member)
