"""Splits instances so that related ones are never on both sides."""

import logging
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tspsel.workspace import Entry, Workspace

log = logging.getLogger(__name__)


def given_folds(workspace: Workspace, sets: tuple[str, ...], entries: Sequence[Entry]) -> np.ndarray | None:
    """Each instance's imported fold, numbered from 0, if every one has exactly one and they differ."""
    stored = workspace.annotations("fold", *sets)
    folds = [set(stored.get(entry.id, {}).values()) for entry in entries]
    if unclear := sum(len(fold) != 1 for fold in folds):
        if any(folds):
            log.warning("the imported folds are not used, since %d instances have none, or several.", unclear)
        return None
    names, numbers = np.unique([fold.pop() for fold in folds], return_inverse=True)
    if len(set(zip(family_numbers(entries), numbers, strict=True))) > count_families(entries):
        log.warning("the imported folds put related instances on both sides, which can flatter a model.")
    return numbers if len(names) > 1 else None


def family_numbers(entries: Sequence[Entry]) -> np.ndarray:
    """Numbers from 0 that only related instances share."""
    return np.unique([entry.family or entry.digest for entry in entries], return_inverse=True)[1]


def count_families(entries: Sequence[Entry]) -> int:
    return len(set(family_numbers(entries).tolist()))


def stratified_folds(entries: Sequence[Entry], classes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Deals whole families, largest first, each to the fold that has least of its classes."""
    families = defaultdict(list)
    for row, entry in sorted(enumerate(entries), key=lambda pair: pair[1].digest):
        families[entry.family or entry.digest].append(row)
    members = list(families.values())
    shuffled = [members[index] for index in np.random.default_rng(seed).permutation(len(members))]
    folds, held = np.empty(len(entries), np.int64), np.zeros((count, classes.max() + 1))
    for rows in sorted(shuffled, key=len, reverse=True):
        brought = np.bincount(classes[rows], minlength=held.shape[1])
        fold = np.lexsort([held.sum(axis=1), held @ brought])[0]
        folds[rows] = fold
        held[fold] += brought
    return folds
