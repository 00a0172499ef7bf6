"""The order of operations on each machine, and the longest paths that follow from that order.

Every array is kept for two sides. Side 0 looks back to the start of the schedule, and side 1 forward to its end. Each
move is therefore written once, and its mirror image comes from swapping the sides.
"""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, kernel, step
from tspsel.problems import JobShop
from tspsel.solvers.tabu.dispatching import most_work_remaining


class Sequences(NamedTuple):
    """Operations are numbered job by job. An extra operation of no duration stands for a missing neighbour."""

    duration: np.ndarray
    in_job: np.ndarray
    """(2, operations + 1): the job predecessor and successor. `on_machine` holds the same for machines."""
    on_machine: np.ndarray
    reach: np.ndarray
    """(2, operations + 1): the head and the tail, or longest path from each side, including the operation itself."""
    order: np.ndarray
    """All operations in topological order. `place` holds each operation's index in it."""
    place: np.ndarray


def new_sequences(shop: JobShop) -> Sequences:
    """Returns the sequences of the schedule that dispatching by most work remaining gives."""
    size, steps = shop.size, shop.machines.shape[1]
    in_job = np.full((2, size + 1), size, np.uint32)
    inner = np.flatnonzero(np.arange(size) % steps)
    in_job[0, inner], in_job[1, inner - 1] = inner - 1, inner
    sequences = Sequences(
        np.append(shop.durations, 0),
        in_job,
        np.full((2, size + 1), size, np.uint32),
        np.zeros((2, size + 1), np.int64),
        most_work_remaining(shop),
        np.empty(size, np.int64),
    )
    _link_in_order(sequences, shop.dense_machines.ravel(), np.full(shop.machine_count, size, np.uint32))
    return sequences


@kernel
def _link_in_order(sequences: Sequences, machine: np.ndarray, last: np.ndarray) -> None:
    """Links the operations on each machine as in `sequences.order`. `last` tracks each machine's latest operation."""
    for place, op in enumerate(sequences.order):
        _link(sequences, 0, last[machine[op]], op)
        sequences.place[op], last[machine[op]] = place, op
    measure(sequences, 0, len(sequences.order) - 1)


@inline
def _link(sequences: Sequences, side: int, near: int, far: int) -> None:
    sequences.on_machine[1 - side, near], sequences.on_machine[side, far] = far, near


@step
def measure(sequences: Sequences, first: int, last: int) -> None:
    """Updates the longest paths after the order has changed between the places `first` and `last`."""
    for place in range(first, len(sequences.order)):
        _extend(sequences, 0, sequences.order[place])
    for place in range(last, -1, -1):
        _extend(sequences, 1, sequences.order[place])


@inline
def _extend(sequences: Sequences, side: int, op: int) -> None:
    reach = sequences.reach
    longest = max(reach[side, sequences.in_job[side, op]], reach[side, sequences.on_machine[side, op]])
    reach[side, op] = longest + sequences.duration[op]


@inline
def estimate(sequences: Sequences, side: int, mover: int, passed: int, scratch: np.ndarray) -> int:
    """Estimates the makespan after a move, as the longest path through the operations that would change places."""
    _, in_job, on_machine, reach, _, _ = sequences
    far, op, ready = 1 - side, mover, reach[side, on_machine[side, mover]]
    while op != passed:
        op = on_machine[far, op]
        scratch[op] = max(ready, reach[side, in_job[side, op]])
        ready = scratch[op] + sequences.duration[op]
    after = max(reach[far, on_machine[far, passed]], reach[far, in_job[far, mover]]) + sequences.duration[mover]
    longest = max(ready, reach[side, in_job[side, mover]]) + after
    while op != mover:
        after = max(after, reach[far, in_job[far, op]]) + sequences.duration[op]
        longest, op = max(longest, scratch[op] + after), on_machine[side, op]
    return longest


@step
def shift(sequences: Sequences, side: int, mover: int, passed: int, follows: np.ndarray, held: np.ndarray) -> bool:
    """Moves `mover` away from `side` to just beyond `passed`, or returns False if that would create a cycle.

    `follows` and `held` are buffers. `follows` must be all false, and is left that way.
    """
    _, in_job, on_machine, _, order, place = sequences
    far, heading, start, end = 1 - side, 1 - 2 * side, place[mover], place[passed]
    # Operations that depend on the mover, other than through its machine, must move with it in the order.
    follows[mover], held[0], count = True, mover, 1
    for spot in range(start + heading, end + heading, heading):
        op = order[spot]
        if follows[in_job[side, op]] or (follows[on_machine[side, op]] and on_machine[side, op] != mover):
            follows[op], held[count], count = True, op, count + 1
    possible = not follows[passed]
    if possible:
        _link(sequences, side, on_machine[side, mover], on_machine[far, mover])
        _link(sequences, side, mover, on_machine[far, passed])
        _link(sequences, side, passed, mover)
        free = start
        for spot in range(start, end + heading, heading):
            op = order[spot]
            if not follows[op]:
                order[free], place[op], free = op, free, free + heading
        for op in held[:count]:
            order[free], place[op], free = op, free, free + heading
        measure(sequences, min(start, end), max(start, end))
    for op in held[:count]:
        follows[op] = False
    return possible
