"""The tabu search. A block is a stretch of a critical path on one machine.

Only moving an operation to or from an end of a block can shorten the schedule. A move takes the operation `mover` away
from `side`, to just beyond the operation `passed`.
"""

import sys
from typing import NamedTuple

import numpy as np

from tspsel.jit import inline, int64, kernel, step
from tspsel.problems import JobShop
from tspsel.solvers.contract import Search
from tspsel.solvers.core.rng import new_rng, random_below
from tspsel.solvers.tabu.sequences import Sequences, estimate, new_sequences, shift

_TABU_SLOTS = 1 << 14
_PATIENCE = 60
"""After this many moves per operation without improvement, the search returns to the schedule that it kept."""
_RETURNS = 30
"""After this many returns without improvement, the search forgets that schedule and continues from the current one."""
_WORK_BETWEEN_REPORTS = 200_000
_FARTHEST = 30
"""A move passes at most this many operations, since evaluating it takes a step for each."""
_SCORE, _SIDE, _MOVER, _PASSED, _TIES = range(5)
_TABU = 2**61
"""A tabu move gets this plus a random number as its score, so that it is made only if there is no other move."""


class TabuState(NamedTuple):
    tabu_until: np.ndarray
    """Indexed by a hash of two operations: the move number from which the first may precede the second again."""
    tenure: int
    path: np.ndarray
    choice: np.ndarray
    times: np.ndarray
    follows: np.ndarray
    held: np.ndarray


def tabu_search(shop: JobShop, search: Search, moves: int) -> None:
    current, size, rng = new_sequences(shop), shop.size, new_rng(search.seed)
    kept = Sequences(*(array.copy() for array in current))
    state = TabuState(
        tabu_until=np.zeros(_TABU_SLOTS, np.int64),
        tenure=4 + len(shop.machines) // shop.machine_count,
        path=np.empty(size, np.uint32),
        choice=np.empty(5, np.int64),
        times=np.empty(size, np.int64),
        follows=np.zeros(size + 1, np.bool_),
        held=np.empty(size, np.uint32),
    )
    made, stalled, most = 0, 0, sys.maxsize if moves < 0 else moves
    best = record = int(kept.reach[0].max())
    search.report_effort(0)
    search.report(_starts(kept))
    search.report_bound(bound := int(shop.lower_bound(_starts(kept))))
    while made < most and best > bound:
        count = min(most - made, made // 4 + 20, _WORK_BETWEEN_REPORTS // size + 1)
        found = _make_moves(current, kept, state, rng, made, count, record, bound)
        made, stalled, record = made + count, 0 if found < record else stalled + count, found
        if record < best or not stalled:
            search.report_effort(made)
        if record < best:
            best = record
            search.report(_starts(kept))
        if stalled >= _RETURNS * _PATIENCE * size:
            stalled, record = 0, sys.maxsize
        elif stalled % (_PATIENCE * size) < count <= stalled:
            _copy(kept, current)
    search.report_effort(made)


def _starts(sequences: Sequences) -> np.ndarray:
    return (sequences.reach[0] - sequences.duration)[:-1]


@kernel
def _make_moves(
    current: Sequences,
    kept: Sequences,
    state: TabuState,
    rng: np.ndarray,
    made: int,
    count: int,
    record: int,
    bound: int,
) -> int:
    """Makes `count` moves, copies each schedule that beats the record to `kept`, and returns the record."""
    for now in range(made, made + count):
        length, makespan = _critical_path(current, state.path, rng)
        if makespan < record:
            record = makespan
            _copy(current, kept)
        if record <= bound:
            break
        _choose_move(current, state, rng, length, now, record)
        side, mover, passed = state.choice[_SIDE], state.choice[_MOVER], state.choice[_PASSED]
        if side >= 0:
            until = now + state.tenure + random_below(rng, 2 * state.tenure)
            _make_reversal_tabu(current, state, side, mover, passed, until)
            if not shift(current, side, mover, passed, state.follows, state.held):
                state.tabu_until[_slot(side, passed, mover)] = now + state.tenure
    return record


@kernel
def _copy(source: Sequences, target: Sequences) -> None:
    for op in range(len(source.order)):
        target.order[op], target.place[op] = source.order[op], source.place[op]
        for side in range(2):
            target.on_machine[side, op], target.reach[side, op] = source.on_machine[side, op], source.reach[side, op]


@inline
def _critical_path(sequences: Sequences, path: np.ndarray, rng: np.ndarray) -> tuple[int, int]:
    """Fills `path` with a critical path, breaking ties at random. Returns its operation count and the makespan."""
    none, tails = len(sequences.order), sequences.reach[1]
    op, makespan, ties = 0, -1, 0
    for first in range(none):
        if tails[first] >= makespan and sequences.in_job[0, first] == none:
            ties = ties + 1 if tails[first] == makespan else 1
            if random_below(rng, ties) == 0:
                op, makespan = first, tails[first]
    length = 0
    while op != none:
        path[length], length = op, length + 1
        job, machine = int64(sequences.in_job[1, op]), int64(sequences.on_machine[1, op])
        op = job if tails[job] > tails[machine] or (tails[job] == tails[machine] and random_below(rng, 2)) else machine
    return length, makespan


@inline
def _choose_move(sequences: Sequences, state: TabuState, rng: np.ndarray, length: int, now: int, record: int) -> None:
    """Stores the best move in `state.choice`, with a side of -1 if there is none."""
    path, first = state.path, 0
    state.choice[_SCORE], state.choice[_SIDE] = 2 * _TABU, -1
    for last in range(length):
        if last + 1 < length and sequences.on_machine[1, path[last]] == path[last + 1]:
            continue
        for inner in range(first, last):
            # Changes at the very start or end of the critical path cannot shorten it, so they are skipped.
            if last < length - 1 and last - inner <= _FARTHEST:
                _evaluate(sequences, state, rng, 0, path[inner], path[last], now, record)
                if inner < last - 1:
                    _evaluate(sequences, state, rng, 1, path[last], path[inner], now, record)
            if first > 0 and inner - first < _FARTHEST and (inner < last - 1 or last == length - 1):
                _evaluate(sequences, state, rng, 1, path[inner + 1], path[first], now, record)
                if inner > first:
                    _evaluate(sequences, state, rng, 0, path[first], path[inner + 1], now, record)
        first = last + 1


@step
def _evaluate(
    sequences: Sequences, state: TabuState, rng: np.ndarray, side: int, mover: int, passed: int, now: int, record: int
) -> None:
    far, choice = 1 - side, state.choice
    next_in_job = sequences.in_job[far, mover]
    if sequences.reach[far, passed] < sequences.reach[far, next_in_job] - (sequences.duration[next_in_job] - 1):
        return  # The move might create a cycle, since `next_in_job` may lead to the operation passed.
    score = estimate(sequences, side, mover, passed, state.times)
    if score > choice[_SCORE]:
        return
    if score >= record and _is_tabu(sequences, state, side, mover, passed, now):
        score = _TABU + random_below(rng, 1 << 20)
    choice[_TIES] = 1 if score < choice[_SCORE] else choice[_TIES] + (score == choice[_SCORE])
    if score < choice[_SCORE] or (score == choice[_SCORE] and random_below(rng, choice[_TIES]) == 0):
        choice[_SCORE], choice[_SIDE], choice[_MOVER], choice[_PASSED] = score, side, mover, passed


@inline
def _slot(side: int, near: int, far: int) -> int:
    before, after = (int64(far), int64(near)) if side else (int64(near), int64(far))
    return (before * 7919 + after) & (_TABU_SLOTS - 1)


@inline
def _is_tabu(sequences: Sequences, state: TabuState, side: int, mover: int, passed: int, now: int) -> bool:
    while passed != mover:
        if state.tabu_until[_slot(side, passed, mover)] > now:
            return True
        passed = sequences.on_machine[side, passed]
    return False


@inline
def _make_reversal_tabu(sequences: Sequences, state: TabuState, side: int, mover: int, passed: int, until: int) -> None:
    while passed != mover:
        state.tabu_until[_slot(side, mover, passed)] = until
        passed = sequences.on_machine[side, passed]
