"""One generation. Each tour is crossed with the next in a random order, and is replaced by their best child."""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, int64, kernel, step
from tspsel.solvers.core.candidates import Candidates
from tspsel.solvers.core.distances import Distances
from tspsel.solvers.core.rng import shuffle
from tspsel.solvers.eax.blocks import Blocks, choose_block, cycle_size, link_cycles, new_blocks
from tspsel.solvers.eax.cycles import Cycles, find_cycles, new_cycles
from tspsel.solvers.eax.offspring import Offspring, cycle_gain, entropy_loss, make_child, new_offspring, undo
from tspsel.solvers.eax.population import Population, count_edge, follow_links, relink
from tspsel.solvers.eax.subtours import Subtours, new_subtours

_LEAST_LOSS = 1e-9
"""The entropy loss charged to a child that loses none, so that such children rank first, in order of gain."""
_NODES_PER_STEP = 16
"""Passes over whole tours are quick, so this many of their nodes count as one step of effort."""


class CrossoverBuffers(NamedTuple):
    """Working arrays that every crossover reuses, since kernels cannot allocate."""

    cycles: Cycles
    blocks: Blocks
    subtours: Subtours
    offspring: Offspring
    gains: np.ndarray
    centres: np.ndarray
    best_changes: np.ndarray


def new_buffers(size: int) -> CrossoverBuffers:
    offspring = new_offspring(size)
    return CrossoverBuffers(
        cycles=new_cycles(size),
        blocks=new_blocks(size),
        subtours=new_subtours(size),
        offspring=offspring,
        gains=np.empty(size, np.int64),
        centres=np.empty(size, np.int32),
        best_changes=np.empty_like(offspring.changes),
    )


@kernel
def run_generation(
    distances: Distances,
    candidates: Candidates,
    population: Population,
    buffers: CrossoverBuffers,
    mates: np.ndarray,
    rng: np.ndarray,
    children: int,
    in_blocks: bool,
) -> int:
    """Runs one generation, with E-sets of single cycles or of blocks, and returns its effort in steps.

    It shuffles `mates` to pair the members.
    """
    shuffle(rng, mates, len(mates))
    effort = 0
    for place in range(len(mates)):
        a, b = int64(mates[place - 1]), int64(mates[place])
        gain, changed, steps = _best_child(distances, candidates, population, buffers, a, b, rng, children, in_blocks)
        effort += steps
        if gain > 0:
            _replace(population, a, buffers.best_changes, changed, gain)
    return effort


@inline
def _best_child(
    distances: Distances,
    candidates: Candidates,
    population: Population,
    buffers: CrossoverBuffers,
    a: int,
    b: int,
    rng: np.ndarray,
    children: int,
    in_blocks: bool,
) -> tuple[int, int, int]:
    """Finds the child with most gain per edge entropy lost. Returns its gain, its number of changes, and the effort."""
    cycles, centres, changes = buffers.cycles, buffers.centres, buffers.offspring.changes
    links = population.links[a]
    count = find_cycles(cycles, links, population.links[b], rng, distances.size if in_blocks else children)
    steps = 1 + distances.size // _NODES_PER_STEP + cycles.starts[count]
    for cycle in range(count):
        buffers.gains[cycle], centres[cycle] = cycle_gain(distances, cycles, cycle), cycle
    if in_blocks and count > 1:
        link_cycles(buffers.blocks, cycles, count, population.position[a])
        _largest_first(cycles, centres, count, children)
    best_score, best_gain, best_changed = 0.0, 0, 0
    for child in range(min(count, children)):
        e_set = centres[child : child + 1]
        if in_blocks and count > 1:
            e_set = buffers.blocks.e_set[: choose_block(buffers.blocks, cycles, count, centres[child], rng)]
        gain = 0
        for cycle in e_set:
            gain += buffers.gains[cycle]
        if gain <= 0:  # Merging sub-tours seldom gains anything, so this child is hopeless.
            continue
        gain, changed, searched = make_child(
            distances, candidates, population, a, cycles, e_set, gain, buffers.subtours, buffers.offspring
        )
        steps += changed + searched
        is_copy_of_b = population.length[a] - gain == population.length[b]
        if gain > 0 and not is_copy_of_b:
            score = gain / max(entropy_loss(population, a, changes, changed), _LEAST_LOSS)
            if score > best_score:
                best_score, best_gain, best_changed = score, gain, changed
                for row in range(changed):
                    for column in range(3):
                        buffers.best_changes[row, column] = changes[row, column]
        undo(links, changes, changed)
    return best_gain, best_changed, steps


@inline
def _largest_first(cycles: Cycles, centres: np.ndarray, count: int, wanted: int) -> None:
    for place in range(min(wanted, count)):
        largest = place
        for other in range(place + 1, count):
            if cycle_size(cycles, centres[other]) > cycle_size(cycles, centres[largest]):
                largest = other
        centres[place], centres[largest] = centres[largest], centres[place]


@step
def _replace(population: Population, member: int, changes: np.ndarray, changed: int, gain: int) -> None:
    for row in range(changed):
        node, old, new = changes[row, 0], changes[row, 1], changes[row, 2]
        relink(population.links[member], node, old, new)
        if node < old:
            count_edge(population, node, old, -1)
        if node < new:
            count_edge(population, node, new, 1)
    population.length[member] -= gain
    follow_links(population, member)
