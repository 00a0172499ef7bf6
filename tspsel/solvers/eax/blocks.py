"""The block2 strategy, which builds E-sets of many AB-cycles that still leave few sub-tours.

Along parent A, a sub-tour can open wherever a dropped edge is followed by a kept edge that B lacks, or the reverse. We
therefore build a graph in which two cycles are neighbours if their edges follow each other on A. A tabu search then
looks for a set of cycles around one large central cycle that has a small cut in this graph. The set of all cycles has
the smallest cut, but its child is just parent B, so a set may hold at most half of the differing edges.
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, step
from tspsel.solvers.core.rng import random_below
from tspsel.solvers.eax.cycles import Cycles

_PATIENCE = 20
_LONGEST_TABU = 10


class Blocks(NamedTuple):
    owner: np.ndarray
    """At each position of A, the index in `Cycles.nodes` of the edge that starts there, or -1."""
    cycle_at: np.ndarray
    neighbours: np.ndarray
    """Aligned with `Cycles.nodes`: for each A-edge, the cycles of the differing edges before and after it."""
    boundary: np.ndarray
    """How many of a cycle's neighbours are other cycles."""
    touching: np.ndarray
    """How many of a cycle's neighbours are in the set."""
    chosen: np.ndarray
    tabu_until: np.ndarray
    e_set: np.ndarray


def new_blocks(size: int) -> Blocks:
    return Blocks(*(np.empty(2 * size, np.int32) for _ in Blocks._fields))


@step
def link_cycles(blocks: Blocks, cycles: Cycles, count: int, position: np.ndarray) -> None:
    """Builds the graph. `cycles` must hold all of the parents' differing edges."""
    owner, size = blocks.owner, len(position)
    owner[:size] = -1
    for cycle in range(count):
        blocks.boundary[cycle] = 0
        for index in range(cycles.starts[cycle], cycles.starts[cycle + 1], 2):
            first, second = position[cycles.nodes[index]], position[cycles.nodes[index + 1]]
            owner[min(first, second) if abs(first - second) == 1 else size - 1] = index
            blocks.cycle_at[index] = cycle
    edges = 0
    for place in range(size):
        owner[edges] = owner[place]
        edges += owner[place] >= 0
    before = owner[edges - 1]
    for index in owner[:edges]:
        earlier, later = blocks.cycle_at[before], blocks.cycle_at[index]
        blocks.neighbours[before + 1], blocks.neighbours[index] = later, earlier
        blocks.boundary[earlier] += earlier != later
        blocks.boundary[later] += earlier != later
        before = index


@inline
def cycle_size(cycles: Cycles, cycle: int) -> int:
    return cycles.starts[cycle + 1] - cycles.starts[cycle]


@step
def choose_block(blocks: Blocks, cycles: Cycles, count: int, centre: int, rng: np.ndarray) -> int:
    """Chooses a set of cycles around `centre`, stores it in `blocks.e_set`, and returns its size."""
    blocks.touching[:count] = 0
    blocks.chosen[:count] = 0
    blocks.tabu_until[:count] = 0
    room = cycles.starts[count] // 2 - cycle_size(cycles, centre)
    cut = _toggle(blocks, cycles, centre)
    for cycle in blocks.neighbours[cycles.starts[centre] : cycles.starts[centre + 1]]:
        if blocks.tabu_until[cycle] == 0 and cycle_size(cycles, cycle) < min(cycle_size(cycles, centre), room + 1):
            blocks.tabu_until[cycle] = -1  # Marks the cycle as seen, so that each neighbour is drawn only once.
            if random_below(rng, 2):
                cut += _toggle(blocks, cycles, cycle)
                room -= cycle_size(cycles, cycle)
    least, size = cut, _record(blocks, count)
    moves = last_improvement = 0
    while moves < last_improvement + _PATIENCE and least > 2:  # Only the set of all cycles cuts less than 2.
        moves += 1
        cycle = _best_toggle(blocks, cycles, count, centre, room, moves, least - cut, rng)
        if cycle >= 0:
            cut += _toggle(blocks, cycles, cycle)
            room -= cycle_size(cycles, cycle) * (2 * blocks.chosen[cycle] - 1)
            blocks.tabu_until[cycle] = moves + 1 + random_below(rng, _LONGEST_TABU)
            if cut < least:
                least, size, last_improvement = cut, _record(blocks, count), moves
    return size


@inline
def _cut_change(blocks: Blocks, cycle: int) -> int:
    return (blocks.boundary[cycle] - 2 * blocks.touching[cycle]) * (1 - 2 * blocks.chosen[cycle])


@inline
def _best_toggle(
    blocks: Blocks, cycles: Cycles, count: int, centre: int, room: int, move: int, record_change: int, rng: np.ndarray
) -> int:
    """Finds the cycle whose addition or removal gives the smallest cut. A tabu one counts only if it sets a record."""
    best, least, ties = -1, 2**31, 0
    for cycle in range(count):
        may_enter = blocks.touching[cycle] > 0 and cycle_size(cycles, cycle) <= room
        if cycle == centre or not (blocks.chosen[cycle] or may_enter):
            continue
        change = _cut_change(blocks, cycle)
        if change <= least and (blocks.tabu_until[cycle] < move or change < record_change):
            ties = ties + 1 if change == least else 1
            if random_below(rng, ties) == 0:
                best, least = cycle, change
    return best


@inline
def _toggle(blocks: Blocks, cycles: Cycles, cycle: int) -> int:
    change = _cut_change(blocks, cycle)
    blocks.chosen[cycle] ^= 1
    for other in blocks.neighbours[cycles.starts[cycle] : cycles.starts[cycle + 1]]:
        blocks.touching[other] += (2 * blocks.chosen[cycle] - 1) * (other != cycle)
    return change


@inline
def _record(blocks: Blocks, count: int) -> int:
    size = 0
    for cycle in range(count):
        blocks.e_set[size] = cycle
        size += blocks.chosen[cycle]
    return size
