"""Chooses the instances that each fit of an evaluation learns from, and those that it is scored on."""

import logging
from typing import NamedTuple

import numpy as np

from tspsel.errors import TspselError
from tspsel.evaluation.config import TrainConfig
from tspsel.evaluation.splits import TEST, draw_folds
from tspsel.scenario import Scenario
from tspsel.scenario.folds import DEFAULT_FOLDS, imported_folds
from tspsel.wording import option

log = logging.getLogger(__name__)


class FoldRows(NamedTuple):
    training: np.ndarray
    test: np.ndarray


def fold_rows(scenario: Scenario, roles: np.ndarray | None, config: TrainConfig) -> list[FoldRows]:
    """No instance is tested twice. `roles` is what `split_roles` gives."""
    if config.test_sets:
        is_tested = scenario.in_sets(config.test_sets)
        folds = [_holding_out(scenario, is_tested, is_tested, " and ".join(config.test_sets))]
    elif config.leave_one_set_out:
        firsts = np.array([sets[0] for sets in scenario.sets], object)
        if len(names := sorted(set(firsts))) < 2:
            raise TspselError(f"{option('leave_one_set_out')} needs two sets or more that have results.")
        folds = [_holding_out(scenario, scenario.in_sets([name]), firsts == name, name) for name in names]
    else:
        numbers = _fold_numbers(scenario, config) if roles is None else np.where(roles == TEST, 0, -1)
        tests = (numbers == number for number in np.unique(numbers[numbers >= 0]))
        folds = [FoldRows(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
    return [fold._replace(training=_thinned(scenario, fold.training, config)) for fold in folds]


def _holding_out(scenario: Scenario, is_member: np.ndarray, is_tested: np.ndarray, name: str) -> FoldRows:
    if not is_tested.any():
        raise TspselError(f"no instance of {name} has results that can be scored. Label it as the training sets were.")
    is_related = np.isin(scenario.group_numbers, scenario.group_numbers[is_member])
    in_others = np.array([len(sets) > 1 for sets in scenario.sets])
    if shared := (is_related & (in_others | ~is_member)).sum():
        log.warning(
            "%d instances of other sets are also in %s, or related to some, and are not learned from.", shared, name
        )
    if len(set(scenario.groups[~is_related])) < 2:
        raise TspselError(f"there are too few instances outside {name} to learn from. Give another {option('set')}.")
    learned, given = (scenario.subset(rows).feature_names for rows in (~is_related, is_tested))
    if learned and given and not set(learned) & set(given):
        raise TspselError(
            f"{name} has other features ({given[0]}, ...) than the training sets ({learned[0]}, ...). Rename them."
        )
    return FoldRows(np.flatnonzero(~is_related), np.flatnonzero(is_tested))


def _fold_numbers(scenario: Scenario, config: TrainConfig) -> np.ndarray:
    count, groups = config.folds, scenario.group_count
    if (imported := imported_folds(scenario)) is not None:
        if count in (None, imported.max() + 1):
            return imported
        log.warning(f"{option('folds', count)} replaces the {imported.max() + 1} folds that were imported.")
    if count and count > groups:
        raise TspselError(f"{option('folds', count)} is more than the {groups} unrelated instances. Use fewer.")
    return draw_folds(scenario, config, count or min(DEFAULT_FOLDS, groups))


def _thinned(scenario: Scenario, rows: np.ndarray, config: TrainConfig) -> np.ndarray:
    """Whole groups are kept, and those of a smaller share are among those of a larger one."""
    groups = scenario.group_numbers[rows]
    order = np.random.default_rng(config.seed).permutation(np.unique(groups))
    return rows[np.isin(groups, order[: max(round(config.training_share * len(order)), 2)])]
