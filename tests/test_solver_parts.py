"""Checks the compiled parts of the heuristics against simple, slow implementations."""

from collections import Counter

import numpy as np
import pytest
from conftest import random_problem
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

from tspsel.jit import kernel
from tspsel.problems import Tsp
from tspsel.solvers import Search
from tspsel.solvers.core.clusters import cluster_distance, find_clusters
from tspsel.solvers.core.construction import construct_tour
from tspsel.solvers.core.context import SearchContext
from tspsel.solvers.core.distances import cities_of
from tspsel.solvers.core.lin_kernighan import GAINED, descend, new_optimiser
from tspsel.solvers.core.segments import Tour
from tspsel.solvers.eax.generation import run_generation
from tspsel.solvers.eax.restarts import GeneticAlgorithm

RNG = np.random.default_rng(0)
PROBLEMS = {
    "plane": random_problem(150),
    "ties": Tsp(RNG.permutation(np.indices((11, 11)).reshape(2, -1).T) * 10, "MAN_2D"),
    "asymmetric": Tsp(RNG.integers(100, size=(60, 60)), "EXPLICIT"),
}


def context_of(problem, neighbours=10):
    """Returns a search context, and the problem with its cities renumbered as they are in that context."""
    reports = []
    context = SearchContext(problem, Search(0, 1, None, reports.append, lambda _: None, lambda _: None), neighbours)
    return context, problem.subset(reports[0])


def true_length(context, problem, order):
    fixed_edges = context.distances.size - problem.size
    return problem.cost(cities_of(context.distances, order)) - fixed_edges * context.distances.prohibitive


@pytest.mark.parametrize("name", PROBLEMS)
def test_lin_kernighan_gains_what_it_says(name):
    context, problem = context_of(PROBLEMS[name])
    size = context.distances.size
    optimiser, tour = new_optimiser(size, (5, 3), 25), Tour(*np.empty((2, size), np.int32))
    length = construct_tour(
        context.distances, context.candidates, optimiser, tour, context.rng, 50, np.empty((size, 2), np.int32)
    )
    while not descend(context.distances, context.candidates, optimiser, tour, 1):
        assert true_length(context, problem, tour.order) == length - optimiser.counters[GAINED]
        assert tour.position[tour.order].tolist() == list(range(size))
    assert optimiser.counters[GAINED] > 0


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize("name", PROBLEMS)
def test_crossover_keeps_tours_lengths_and_edge_counts_true(name, in_blocks):
    context, problem = context_of(PROBLEMS[name])
    algorithm = GeneticAlgorithm(context, children=30)
    population = algorithm.initialise(12)
    before = population.length.copy()
    for _ in range(6):
        buffers, mates = algorithm.buffers, np.arange(12, dtype=np.int32)
        run_generation(context.distances, context.candidates, population, buffers, mates, context.rng, 30, in_blocks)
        assert [true_length(context, problem, order) for order in population.order] == population.length.tolist()
        edges = Counter(
            tuple(sorted(edge))
            for order in population.order.tolist()
            for edge in zip(order, order[1:] + order[:1], strict=True)
        )
        counted = {
            (low, high): count
            for low, slots in enumerate(population.degree)
            for high, count in population.partners[:slots, low].tolist()
        }
        assert counted == edges
    assert (population.length <= before).all()
    assert name == "ties" or (population.length < before).any()


def test_candidates_hold_the_nearest_city_of_every_quadrant():
    blobs = RNG.random((6, 2)).repeat(30, axis=0) + RNG.normal(0, 0.005, (180, 2))
    context, problem = context_of(Tsp(blobs, "EXACT_2D"))
    for city, row in enumerate(context.candidates.nodes.tolist()):
        offsets = problem.data - problem.data[city]
        nearest = {tuple(offsets[other] > 0): other for other in np.argsort(-np.hypot(*offsets.T))[:-1]}
        assert set(nearest.values()) <= set(row)
        assert len(set(row) - {city}) == len(row)
    assert (np.diff(context.candidates.lengths) >= 0).all()


@kernel
def between(clusters, a, b):
    return cluster_distance(clusters, a, b)


def test_cluster_distance_is_the_longest_edge_on_the_tree_path():
    context, problem = context_of(random_problem(50))
    matrix, clusters = problem.matrix(), find_clusters(context.candidates)
    previous = shortest_path(minimum_spanning_tree(matrix), directed=False, return_predecessors=True)[1]
    for a, b in np.ndindex(50, 50):
        longest, node = 0, b
        while node != a:
            longest, node = max(longest, matrix[node, previous[a, node]]), previous[a, node]
        assert between(clusters, a, b) == longest
