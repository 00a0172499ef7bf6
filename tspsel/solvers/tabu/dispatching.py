"""Builds a first schedule, in which a free machine takes the waiting operation whose job has most work remaining."""

from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, kernel, step
from tspsel.problems import JobShop


class Heaps(NamedTuple):
    """Binary heaps of (key, item) rows, with the least row first, side by side in one table."""

    rows: np.ndarray
    starts: np.ndarray
    counts: np.ndarray


def _new_heaps(capacities: np.ndarray) -> Heaps:
    starts = np.cumsum(capacities) - capacities
    return Heaps(np.empty((capacities.sum(), 2), np.int64), starts, np.zeros_like(starts))


def most_work_remaining(shop: JobShop) -> np.ndarray:
    """Returns the operations, numbered job by job, in the order in which they start."""
    machines, order = shop.dense_machines.ravel(), np.empty(shop.size, np.uint32)
    events, queues = _new_heaps(np.array([len(shop.machines) + shop.machine_count])), _new_heaps(np.bincount(machines))
    durations, work_left, steps = shop.durations.flatten(), shop.work_left.ravel(), shop.machines.shape[1]
    _simulate(machines, durations, work_left, steps, events, queues, np.zeros(shop.machine_count, np.bool_), order)
    return order


@kernel
def _simulate(
    machines: np.ndarray,
    durations: np.ndarray,
    work_left: np.ndarray,
    steps: int,
    events: Heaps,
    queues: Heaps,
    busy: np.ndarray,
    order: np.ndarray,
) -> None:
    """Fills `order` by a discrete-event simulation, in which operations arrive and machines become free.

    Machines are numbered after the operations, so that a machine chooses only when every operation that arrives at the
    same moment is in its queue.
    """
    size, started = len(order), 0
    for first in range(0, size, steps):
        _push(events, 0, 0, first)
    while started < size:
        now, event = _pop(events, 0)
        if event < size:
            machine = machines[event]
            _push(queues, machine, -work_left[event], event)
            if not busy[machine]:
                busy[machine] = True
                _push(events, 0, now, size + machine)
        elif queues.counts[event - size]:
            _, op = _pop(queues, event - size)
            order[started], started = op, started + 1
            _push(events, 0, now + durations[op], event)
            if (op + 1) % steps:
                _push(events, 0, now + durations[op], op + 1)
        else:
            busy[event - size] = False


@inline
def _precedes(rows: np.ndarray, place: int, key: int, item: int) -> bool:
    return rows[place, 0] < key or (rows[place, 0] == key and rows[place, 1] < item)


@step
def _push(heaps: Heaps, heap: int, key: int, item: int) -> None:
    rows, place = heaps.rows[heaps.starts[heap] :], heaps.counts[heap]
    heaps.counts[heap] += 1
    while place > 0:
        parent = (place - 1) // 2
        if _precedes(rows, parent, key, item):
            break
        rows[place, 0], rows[place, 1], place = rows[parent, 0], rows[parent, 1], parent
    rows[place, 0], rows[place, 1] = key, item


@step
def _pop(heaps: Heaps, heap: int) -> tuple[int, int]:
    heaps.counts[heap] -= 1
    rows, count, place = heaps.rows[heaps.starts[heap] :], heaps.counts[heap], 0
    least, key, item = (rows[0, 0], rows[0, 1]), rows[count, 0], rows[count, 1]
    while 2 * place + 1 < count:
        child = 2 * place + 1
        if child + 1 < count and _precedes(rows, child + 1, rows[child, 0], rows[child, 1]):
            child += 1
        if not _precedes(rows, child, key, item):
            break
        rows[place, 0], rows[place, 1], place = rows[child, 0], rows[child, 1], child
    rows[place, 0], rows[place, 1] = key, item
    return least
