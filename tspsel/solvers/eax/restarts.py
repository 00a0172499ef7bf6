"""The outer loop: evolve a population until it stalls, cross its best tours with earlier ones, and restart."""

from collections.abc import Iterator

import numpy as np

from tspsel.jit import kernel
from tspsel.problems import Tsp
from tspsel.solvers.contract import Search
from tspsel.solvers.core.context import SearchContext
from tspsel.solvers.core.distances import Distances, tour_length
from tspsel.solvers.core.lin_kernighan import EFFORT, new_optimiser
from tspsel.solvers.core.segments import Tour, write
from tspsel.solvers.eax.generation import new_buffers, run_generation
from tspsel.solvers.eax.population import Population, add_edges, new_population

_NEIGHBOURS = 12
_SKIP_PERCENT = 15
_PATIENCE = {False: 8, True: 4}
"""How many generations without a better tour end the single-cycle stage (False) and the block stage (True)."""
_ELITE = 5
"""The number of tours that each population adds to the archive."""
_ARCHIVE = 100
_LARGEST_POPULATION = 600
_MOST_NODES = 2 * 10**7
"""Populations stop growing at this many nodes in all, which is some 400 MB."""
_STEPS_PER_EXCHANGE = 6
"""An exchange of the local search, with its share of building the tour, takes about as long as this many steps."""
_STEPS_PER_EFFORT = 4
"""This many steps take about as long as an exchange of `clk`, so that the two solvers' efforts roughly compare."""
_EFFORT_BETWEEN_REPORTS = 25_000
"""A few milliseconds. A small problem's generation is quicker than a report, so not every one is reported."""


def run_with_restarts(problem: Tsp, search: Search, first_count: int, growth: float, children: int, agree: int) -> None:
    algorithm = GeneticAlgorithm(SearchContext(problem, search, _NEIGHBOURS), children)
    size = algorithm.context.distances.size
    largest = max(first_count, min(_LARGEST_POPULATION, _MOST_NODES // size))
    count, archive = float(first_count), np.empty((0, size), np.int32)
    final_lengths: list[int] = []
    while not agree or final_lengths.count(algorithm.context.best_length) < agree:
        population = algorithm.evolve(algorithm.initialise(round(count)))
        lengths, distinct = np.unique(population.length, return_index=True)
        archive = np.concatenate([archive, population.order[distinct[:_ELITE]]])[-min(_ARCHIVE, largest) :]
        if final_lengths:
            # Populations go wrong in different places, so together their best tours often hold the optimum.
            algorithm.evolve(algorithm.population_of(archive))
        final_lengths.append(int(lengths[0]))
        count = min(count * growth, largest)
    search.report_effort(algorithm.effort)


class GeneticAlgorithm:
    def __init__(self, context: SearchContext, children: int) -> None:
        self.context, self.children = context, children
        size = context.distances.size
        self.buffers = new_buffers(size)
        # Depth 1 means 2-opt and Or-opt. Better starting tours cost more than they save, and are too much alike.
        self.optimiser = new_optimiser(size, breadth=(2,), depth=1)
        self._crossover_steps = self._next_report = 0

    @property
    def effort(self) -> int:
        """The work of the local search and of the crossovers so far."""
        return (_STEPS_PER_EXCHANGE * int(self.optimiser.counters[EFFORT]) + self._crossover_steps) // _STEPS_PER_EFFORT

    def initialise(self, count: int) -> Population:
        context = self.context
        population = new_population(count, context.distances.size)
        for member in range(count):
            tour = Tour(population.order[member], population.position[member])
            for length in context.new_tour(self.optimiser, tour, _SKIP_PERCENT):
                self._report(tour.order, length)
            _set_member(context.distances, population, member, tour.order)
        return population

    def population_of(self, tours: np.ndarray) -> Population:
        population = new_population(*tours.shape)
        for member, order in enumerate(tours):
            _set_member(self.context.distances, population, member, order)
        return population

    def evolve(self, population: Population) -> Population:
        for _ in self.generations(population):
            pass
        return population

    def generations(self, population: Population) -> Iterator[bool]:
        """Runs generations until the population stalls. After each one, yields whether it used blocks."""
        distances, candidates, rng = self.context.distances, self.context.candidates, self.context.rng
        mates = np.arange(len(population.length), dtype=np.int32)
        record = population.length.min()
        for in_blocks, patience in _PATIENCE.items():
            stalled = 0
            while stalled < patience:
                self._crossover_steps += run_generation(
                    distances, candidates, population, self.buffers, mates, rng, self.children, in_blocks
                )
                best = population.length.argmin()
                stalled = 0 if population.length[best] < record else stalled + 1
                record = population.length[best]
                self._report(population.order[best], record)
                yield in_blocks

    def _report(self, order: np.ndarray, length: int) -> None:
        """Reports a better tour with its exact effort. Between tours, the effort is kept current to about 1%."""
        effort = self.effort
        if length < self.context.best_length or effort >= self._next_report:
            self._next_report = effort + max(_EFFORT_BETWEEN_REPORTS, effort // 100)
            self.context.report_effort(effort)
            self.context.report_if_better(order, length)


@kernel
def _set_member(distances: Distances, population: Population, member: int, order: np.ndarray) -> None:
    write(Tour(population.order[member], population.position[member]), 0, order)
    population.length[member] = tour_length(distances, order)
    add_edges(population, member)
