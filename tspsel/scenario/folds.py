"""Splits instances into folds, so that related instances are never on both sides."""

import logging
from collections import defaultdict

import numpy as np

from tspsel.scenario.scenario import Scenario

log = logging.getLogger(__name__)
DEFAULT_FOLDS = 10


def imported_folds(scenario: Scenario) -> np.ndarray | None:
    """Each instance's imported fold, numbered from 0. None unless each instance has one, and there are two or more."""
    if unclear := sum(not fold for fold in scenario.folds):
        if any(fold is not None for fold in scenario.folds):
            log.warning("the imported folds are not used, since %d instances have none, or several.", unclear)
        return None
    names = sorted(set(scenario.folds), key=lambda name: (len(name) if name.isdecimal() else np.inf, name))
    numbers = np.array(list(map(names.index, scenario.folds)))
    if len(set(zip(scenario.groups, numbers, strict=True))) > scenario.group_count:
        log.warning("the imported folds put related instances on both sides, which can flatter a model.")
    return numbers if len(names) > 1 else None


def stratified_folds(scenario: Scenario, classes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Deals out whole groups, the largest first. Each goes to the fold that has fewest instances of its classes."""
    groups = defaultdict(list)
    # The digest of an instance without a file depends on its set's name, and the folds must not.
    for row in np.argsort(np.where(scenario.has_content, scenario.digests, scenario.names), kind="stable").tolist():
        groups[scenario.groups[row]].append(row)
    members = list(groups.values())
    shuffled = [members[index] for index in np.random.default_rng(seed).permutation(len(members))]
    folds, held = np.empty(len(scenario), np.int64), np.zeros((count, classes.max() + 1))
    for rows in sorted(shuffled, key=len, reverse=True):
        brought = np.bincount(classes[rows], minlength=held.shape[1])
        fold = np.lexsort([held.sum(axis=1), held @ brought])[0]
        folds[rows] = fold
        held[fold] += brought
    return folds
