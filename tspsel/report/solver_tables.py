"""The tables that compare solvers."""

from typing import NamedTuple, Self

import numpy as np

from tspsel.evaluation.contributions import marginal_contributions, shapley_values
from tspsel.evaluation.means import Mean, column_means
from tspsel.evaluation.ranks import Ranking, pairwise_tests
from tspsel.report.table import Column, Table
from tspsel.scenario import Scenario

MOST_TESTED = 10
"""Pairs among more solvers would fill several pages, and their number would leave the corrected tests no power."""


class Contributions(NamedTuple):
    columns: list[int]
    """The solvers in the order of the other fields, which is by falling Shapley value."""
    marginal: list[Mean]
    shapley: list[Mean]

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        marginal, shapley = marginal_contributions(scenario.costs), shapley_values(scenario.costs)
        order, groups = np.argsort(-shapley.mean(axis=0), kind="stable"), scenario.group_numbers
        return cls(order.tolist(), column_means(marginal[:, order], groups), column_means(shapley[:, order], groups))


def solvers(scenario: Scenario) -> Table:
    groups, unit = scenario.group_numbers, scenario.runs.unit
    columns = [
        Column("solver", "solver", scenario.solvers),
        Column("wins_percent", "wins, %", column_means(100 * scenario.winners, groups)),
    ]
    if unit:
        columns.append(Column("par10", f"PAR10 ({unit})", column_means(scenario.costs, groups)))
        columns.append(Column("solved_percent", "solved, %", column_means(100 * scenario.solved, groups)))
    return Table(columns)


def mean_ranks(names: list[str], ranking: Ranking) -> Table:
    order = np.argsort(ranking.means, kind="stable")
    means = column_means(ranking.ranks[:, order], np.arange(len(ranking.ranks)))
    return Table([Column("solver", "solver", [names[column] for column in order]), Column("rank", "mean rank", means)])


def pairwise(scenario: Scenario) -> Table:
    tests, names = pairwise_tests(scenario.costs, scenario.group_numbers, MOST_TESTED), scenario.solvers
    return Table(
        [
            Column("solver", "solver", [names[test.better] for test in tests]),
            Column("against", "against", [names[test.worse] for test in tests]),
            Column("par10_saved", f"PAR10 saved ({scenario.runs.unit})", [test.difference for test in tests]),
            Column("p", "p", [test.p for test in tests]),
            Column("p_holm", "p, Holm", [test.corrected_p for test in tests]),
        ]
    )


def contributions(scenario: Scenario, found: Contributions) -> Table:
    return Table(
        [
            Column("solver", "solver", [scenario.solvers[column] for column in found.columns]),
            Column("marginal_contribution", f"marginal contribution ({scenario.runs.unit})", found.marginal),
            Column("shapley_value", f"Shapley value ({scenario.runs.unit})", found.shapley),
        ]
    )
