"""Builds the model inputs of a workspace's instances, once each."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import chain, islice

import numpy as np

from tspsel.models import Model
from tspsel.problems import Problem, example_problem
from tspsel.progress import progress
from tspsel.running.parallel import in_parallel
from tspsel.workspace.cache import Cached
from tspsel.workspace.inputs import Examples, InputStore
from tspsel.workspace.store import Workspace

log = logging.getLogger(__name__)
_TRIAL = 4
_WORTH_WORKERS = 10.0
"""With fewer seconds of work than this, starting other processes does not pay."""


def build_inputs(
    workspace: Workspace, model: Model, digests: Sequence[str] | np.ndarray, jobs: int = 1
) -> tuple[np.ndarray, Examples]:
    """Returns a mask of the instances that the model can take, and the inputs of those. A note counts the others."""
    store = InputStore.of(workspace.folder, model)
    ready = store.ready_for(model)
    missing = [digest for digest in digests if digest not in ready]
    refusals: Counter[str] = Counter()

    def to_encode() -> Iterator[tuple[str, Problem]]:
        for digest in missing:
            problem = workspace.instance(digest).problem
            if reason := model.refusal(problem):
                refusals[reason] += 1
            elif store.holds(digest):
                store.mark_ready(model, digest)
            else:
                yield digest, problem

    for digest, cached in encode_all(model, to_encode(), len(missing), jobs):
        store.save(digest, cached)
        store.mark_ready(model, digest)
    for reason, count in refusals.items():
        log.warning("%s leaves out %d instances: %s.", model.name, count, reason)
    ready = store.ready_for(model) if missing else ready
    taken = np.array([digest in ready for digest in digests], bool)
    return taken, Examples(store, [digest for digest in digests if digest in ready], model)


def encode_all(
    model: Model, problems: Iterable[tuple[str, Problem]], count: int, jobs: int
) -> Iterator[tuple[str, Cached]]:
    """Yields the inputs in any order. The first few show whether the rest are worth spreading over the cores."""
    calls = ((digest, (model, problem)) for digest, problem in problems)
    with progress(f"inputs of {model.name}", total=count, unit=" instances") as bar:
        first = list(in_parallel(_encode, islice(calls, _TRIAL), 1))
        slow = count * sum(cached.seconds for _, cached in first) > _WORTH_WORKERS * _TRIAL
        with closing(in_parallel(_encode, calls, jobs if slow else 1)) as rest:
            for result in chain(first, rest):
                bar.update()
                yield result


def _encode(model: Model, problem: Problem) -> Cached:
    _warm_up(model, problem.kind)
    began = time.process_time()
    return Cached(model.input_of(problem), time.process_time() - began)


@cache
def _warm_up(model: Model, kind: str) -> None:
    """Imports and compilation are not timed, just as for solvers."""
    if not model.refusal(problem := example_problem(kind)):
        model.input_of(problem)
