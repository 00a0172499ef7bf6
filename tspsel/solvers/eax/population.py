"""The tours of a population, and how often each edge occurs among them."""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, int64, step


class Population(NamedTuple):
    order: np.ndarray
    position: np.ndarray
    links: np.ndarray
    """(tours, nodes, 2): each node's two neighbours, the lower first, so that equal pairs are equal bytes."""
    length: np.ndarray
    partners: np.ndarray
    """(slots, nodes, 2): a higher-numbered neighbour, and how many tours have that edge. Most slots stay unused."""
    degree: np.ndarray
    """The number of slots of `partners` that each node uses."""
    entropy: np.ndarray
    """An edge's contribution to the population's entropy, indexed by the number of tours that have it."""


def new_population(count: int, size: int) -> Population:
    shares = np.arange(1, count + 3) / count
    return Population(
        order=np.empty((count, size), np.int32),
        position=np.empty((count, size), np.int32),
        links=np.empty((count, size, 2), np.int32),
        length=np.empty(count, np.int64),
        partners=np.empty((2 * count + 2, size, 2), np.int32),
        degree=np.zeros(size, np.int32),
        entropy=np.concatenate([[0.0], -shares * np.log(shares)]),
    )


@step
def add_edges(population: Population, member: int) -> None:
    """Derives a member's links from its order, and counts its edges."""
    order, links = population.order[member], population.links[member]
    before, node = order[-2], order[-1]
    for after in order:
        links[node, 0], links[node, 1] = min(before, after), max(before, after)
        count_edge(population, node, after, 1)
        before, node = node, after


@inline
def edge_count(population: Population, a: int, b: int) -> int:
    low, high = min(a, b), max(a, b)
    for slot in range(population.degree[low]):
        if population.partners[slot, low, 0] == high:
            return population.partners[slot, low, 1]
    return 0


@step
def count_edge(population: Population, a: int, b: int, change: int) -> None:
    low, high = min(a, b), max(a, b)
    partners, degree = population.partners, population.degree[low]
    for slot in range(degree):
        if partners[slot, low, 0] == high:
            partners[slot, low, 1] += change
            if partners[slot, low, 1] == 0:
                partners[slot, low, 0] = partners[degree - 1, low, 0]
                partners[slot, low, 1] = partners[degree - 1, low, 1]
                population.degree[low] -= 1
            return
    partners[degree, low, 0], partners[degree, low, 1] = high, change
    population.degree[low] += 1


@inline
def linked(links: np.ndarray, a: int, b: int) -> bool:
    return (links[a, 0] == b) | (links[a, 1] == b)


@inline
def relink(links: np.ndarray, node: int, old: int, new: int) -> None:
    kept = links[node, 0] + links[node, 1] - old
    links[node, 0], links[node, 1] = min(kept, new), max(kept, new)


@step
def follow_links(population: Population, member: int) -> None:
    """Derives a member's order and positions from its links."""
    order, position, links = population.order[member], population.position[member], population.links[member]
    before, node = int64(links[0, 0]), 0
    for place in range(len(order)):
        order[place], position[node] = node, place
        before, node = node, links[node, 0] + links[node, 1] - before
