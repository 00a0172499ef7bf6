"""Model inputs for the instances of a workspace, each built once."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice

import numpy as np

from tspsel.models import Model
from tspsel.problems import JobShop, Problem, Tsp
from tspsel.running.parallel import in_parallel
from tspsel.study.progress import progress
from tspsel.workspace import Entry, Workspace
from tspsel.workspace.cache import Cached
from tspsel.workspace.inputs import InputStore

log = logging.getLogger(__name__)
_TRIAL = 4
_WORTH_WORKERS = 10.0
"""Seconds of work below which starting other processes does not pay."""


def model_inputs(workspace: Workspace, model: Model, entries: Sequence[Entry], jobs: int = 1) -> list[int]:
    """Caches the inputs, and returns the positions of those that the model can take. The others get a note."""
    store = InputStore.of(workspace.folder, model)
    ready = store.ready_for(model)
    missing = [entry for entry in entries if entry.digest not in ready]
    refusals: Counter[str] = Counter()

    def to_encode() -> Iterator[tuple[str, Problem]]:
        for entry in missing:
            problem = workspace.instance(entry).problem
            if reason := model.refusal(problem):
                refusals[reason] += 1
            elif store.holds(entry.digest):
                store.mark_ready(model, entry.digest)
            else:
                yield entry.digest, problem

    for digest, cached in encode_all(model, to_encode(), len(missing), jobs):
        store.save(digest, cached)
        store.mark_ready(model, digest)
    for reason, count in refusals.items():
        log.warning("%s leaves out %d instances: %s.", model.name, count, reason)
    ready = store.ready_for(model) if missing else ready
    return [row for row, entry in enumerate(entries) if entry.digest in ready]


def encode_all(
    model: Model, problems: Iterable[tuple[str, Problem]], count: int, jobs: int
) -> Iterator[tuple[str, Cached]]:
    """In any order. The first few show whether the rest are worth spreading over the cores."""
    calls = ((digest, (model, problem)) for digest, problem in problems)
    with progress(f"inputs of {model.name}", total=count, unit=" instances") as bar:
        first = list(in_parallel(_encode, islice(calls, _TRIAL), 1))
        slow = count * sum(cached.seconds for _, cached in first) > _WORTH_WORKERS * _TRIAL
        for result in chain(first, in_parallel(_encode, calls, jobs if slow else 1)):
            bar.update()
            yield result


def _encode(model: Model, problem: Problem) -> Cached:
    _warm_up(model, problem.kind)
    began = time.process_time()
    return Cached(model.input_of(problem), time.process_time() - began)


@cache
def _warm_up(model: Model, kind: str) -> None:
    """Imports and compilation stay off the clock, as they do for solvers."""
    if not model.refusal(problem := small_problem(kind)):
        model.input_of(problem)


def small_problem(kind: str) -> Problem:
    rng = np.random.default_rng(0)
    if kind == "jssp":
        return JobShop(rng.random((6, 6)).argsort(axis=1), rng.integers(1, 99, (6, 6)))
    return Tsp.from_array(rng.random((30, 2 if kind == "tsp" else 30)))
