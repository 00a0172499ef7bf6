"""Builds one child of parent A by swapping in the edges of an E-set, and merging the sub-tours that this leaves.

The child is built in A's links and undone afterwards, so nothing is copied.
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, int64, step
from tspsel.solvers.core.candidates import Candidates
from tspsel.solvers.core.distances import Distances, distance
from tspsel.solvers.eax.cycles import Cycles
from tspsel.solvers.eax.population import Population, edge_count, linked, relink
from tspsel.solvers.eax.subtours import Subtours, cut_edge, join_ports, label_subtours, segment_at, segment_span


class Offspring(NamedTuple):
    changes: np.ndarray
    """Rows of (node, old neighbour, new neighbour), in the order made."""
    members: np.ndarray
    inside: np.ndarray
    """Marks the members of the sub-tour being merged."""


def new_offspring(size: int) -> Offspring:
    return Offspring(np.empty((4 * size, 3), np.int32), np.empty(size, np.int32), np.zeros(size, np.bool_))


@inline
def cycle_gain(distances: Distances, cycles: Cycles, cycle: int) -> int:
    nodes, start, end = cycles.nodes, cycles.starts[cycle], cycles.starts[cycle + 1]
    gain, before = 0, nodes[end - 1]
    for index in range(start, end, 2):
        gain += distance(distances, nodes[index], nodes[index + 1]) - distance(distances, before, nodes[index])
        before = nodes[index + 1]
    return gain


@step
def make_child(
    distances: Distances,
    candidates: Candidates,
    population: Population,
    member: int,
    cycles: Cycles,
    e_set: np.ndarray,
    gain: int,
    subtours: Subtours,
    offspring: Offspring,
) -> tuple[int, int, int]:
    """Turns a member into its child. `gain` is that of the E-set alone.

    Returns the final gain, the number of changes, and the number of nodes that were searched for a merge.
    If merging uses up the gain, this returns a gain of 0 and leaves the remaining sub-tours unmerged.
    """
    links, order, position = population.links[member], population.order[member], population.position[member]
    changed = searched = 0
    for cycle in e_set:
        changed = _swap_in(cycles, cycle, links, position, subtours, offspring, changed)
    cuts = changed // 2
    for remaining in range(label_subtours(subtours, cuts, distances.size), 1, -1):
        smallest = 0
        for label in range(remaining):
            smallest = label if subtours.sizes[label] < subtours.sizes[smallest] else smallest
        members = offspring.members[: _gather(subtours, cuts, order, smallest, offspring)]
        searched += len(members)
        cost, a, a_next, b, b_next = _cheapest_merge(distances, candidates, links, members, offspring.inside, gain)
        for node in members:
            offspring.inside[node] = False
        if cost >= gain:
            return 0, changed, searched
        gain -= cost
        changed = _change(links, offspring, changed, a, a_next, b)
        changed = _change(links, offspring, changed, b, b_next, a)
        changed = _change(links, offspring, changed, a_next, a, b_next)
        changed = _change(links, offspring, changed, b_next, b, a_next)
        _relabel(subtours, cuts, smallest, subtours.label[segment_at(subtours, cuts, position[b])], remaining - 1)
    return gain, changed, searched


@inline
def undo(links: np.ndarray, changes: np.ndarray, changed: int) -> None:
    for row in range(changed - 1, -1, -1):
        relink(links, changes[row, 0], changes[row, 2], changes[row, 1])


@inline
def _change(links: np.ndarray, offspring: Offspring, row: int, node: int, old: int, new: int) -> int:
    relink(links, node, old, new)
    offspring.changes[row, 0], offspring.changes[row, 1], offspring.changes[row, 2] = node, old, new
    return row + 1


@inline
def _swap_in(
    cycles: Cycles,
    cycle: int,
    links: np.ndarray,
    position: np.ndarray,
    subtours: Subtours,
    offspring: Offspring,
    row: int,
) -> int:
    nodes, start, end = cycles.nodes, cycles.starts[cycle], cycles.starts[cycle + 1]
    before = nodes[end - 1]
    first_port = last_port = -1
    for index in range(start, end, 2):
        a, b = nodes[index], nodes[index + 1]
        port = cut_edge(subtours, position, row // 2, a, b)
        if index == start:
            first_port = port
        else:
            join_ports(subtours, last_port, port)
        row = _change(links, offspring, row, a, b, before)
        row = _change(links, offspring, row, b, a, nodes[index + 2 if index + 2 < end else start])
        before, last_port = b, port ^ 1
    join_ports(subtours, last_port, first_port)
    return row


@inline
def _gather(subtours: Subtours, cuts: int, order: np.ndarray, label: int, offspring: Offspring) -> int:
    count, size = 0, len(order)
    for segment in range(cuts):
        if subtours.label[segment] == label:
            start, end = segment_span(subtours, cuts, size, segment)
            for position in range(start, end):
                node = order[position - size if position >= size else position]
                offspring.members[count] = node
                offspring.inside[node] = True
                count += 1
    return count


@inline
def _cheapest_merge(
    distances: Distances,
    candidates: Candidates,
    links: np.ndarray,
    members: np.ndarray,
    inside: np.ndarray,
    affordable: int,
) -> tuple[int, int, int, int, int]:
    """The cheapest way to trade an edge (a, a') inside and an edge (b, b') outside for (a, b) and (a', b')."""
    best = (affordable, -1, -1, -1, -1)
    for a in members:
        low, high = distance(distances, a, links[a, 0]), distance(distances, a, links[a, 1])
        for column in range(candidates.nodes.shape[1]):
            bridge = candidates.lengths[a, column]
            # A merge adds two edges. We look for it only from the edge that accounts for at most half of its cost.
            if 2 * (bridge - max(low, high)) >= best[0]:
                break
            b = candidates.nodes[a, column]
            if inside[b]:
                continue
            for b_side in range(2):
                b_next = links[b, b_side]
                opened = bridge - distance(distances, b, b_next)
                for a_side in range(2):
                    a_next = links[a, a_side]
                    cost = opened - (high if a_side else low) + distance(distances, a_next, b_next)
                    if cost < best[0]:
                        best = (cost, int64(a), int64(a_next), int64(b), int64(b_next))
    return best


@inline
def _relabel(subtours: Subtours, cuts: int, merged: int, into: int, last: int) -> None:
    """Merges one label into another, and gives the freed label to the last sub-tour."""
    subtours.sizes[into] += subtours.sizes[merged]
    subtours.sizes[merged] = subtours.sizes[last]
    for segment in range(cuts):
        label = into if subtours.label[segment] == merged else subtours.label[segment]
        subtours.label[segment] = merged if label == last else label


@step
def entropy_loss(population: Population, member: int, changes: np.ndarray, changed: int) -> float:
    """The edge entropy that the population would lose if a member were replaced by the child now in its links."""
    entropy, links, position = population.entropy, population.links[member], population.position[member]
    loss = 0.0
    for row in range(changed):
        node, old, new = changes[row, 0], changes[row, 1], changes[row, 2]
        # Each edge is counted from its lower end. A merge may undo an earlier change, and then neither counts.
        if (node < old) & _in_parent(position, node, old) & ~linked(links, node, old):
            count = edge_count(population, node, old)
            loss += entropy[count] - entropy[count - 1]
        if (node < new) & ~_in_parent(position, node, new) & linked(links, node, new):
            count = edge_count(population, node, new)
            loss += entropy[count] - entropy[count + 1]
    return loss


@inline
def _in_parent(position: np.ndarray, a: int, b: int) -> bool:
    apart = abs(position[a] - position[b])
    return (apart == 1) | (apart == len(position) - 1)
