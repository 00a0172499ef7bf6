"""The two ways to score solvers and plans on a scenario: by the time to the optimum, or by the excess at a limit."""

import logging
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from tspsel.errors import TspselError
from tspsel.portfolio.simulation import PlanTable, excess_alone, simulate, simulate_excess
from tspsel.running.plans import Plan, solvers_of
from tspsel.scenario import Scenario
from tspsel.scenario.limits import excess_as_cost
from tspsel.wording import command, option

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TimeToTarget:
    metric = "par10"

    def restrict(self, scenario: Scenario) -> Scenario:
        """The instances that can be scored in this way."""
        return scenario

    def limit_on(self, scenario: Scenario, row: int) -> float | None:
        """The limit that a plan for this instance should aim at."""
        return scenario.limits[row] if scenario.by_excess[row] else None

    def solver_costs(self, scenario: Scenario) -> np.ndarray:
        """(instances, solvers)"""
        return scenario.costs

    def plan_cost(self, scenario: Scenario, row: int, plan: Plan, delay: float, features: float = 0.0) -> float:
        """The cost of a plan that starts after `delay` seconds of prediction, and the seconds of imported `features`.

        As in ASlib, the features' time also counts towards the limit.
        """
        if len(used := solvers_of(plan)) == 1 and not features:
            return float(scenario.costs[row, scenario.solvers.index(used[0])] + delay)
        if limit := self.limit_on(scenario, row):
            return excess_as_cost(ExcessAtLimit(limit).plan_cost(scenario, row, plan, features), limit) + delay
        return float(simulate(scenario.runs, row, PlanTable.of(plan, scenario.solvers), start=features)[0] + delay)


@dataclass(frozen=True)
class ExcessAtLimit:
    limit: float
    metric = "excess"

    def restrict(self, scenario: Scenario) -> Scenario:
        if not scenario.runs.traces:
            raise TspselError(f"{option('time_limit')} needs the traces of timed runs. {command('label')} makes them.")
        short = (scenario.limits < self.limit * (1 - 1e-9)) & (scenario.solved < 1).any(axis=1)
        if short.any():
            log.warning(
                f"{short.sum()} instances have unsolved runs shorter than {self.limit:g} s, and leaving them out "
                f"flatters every solver. {command('label', time_limit=self.limit)} makes longer ones."
            )
        return scenario.leaving_out(short)

    def limit_on(self, scenario: Scenario, row: int) -> float:
        return self.limit

    def solver_costs(self, scenario: Scenario) -> np.ndarray:
        return excess_alone(scenario.runs, np.array([self.limit]))[:, 0]

    def plan_cost(self, scenario: Scenario, row: int, plan: Plan, delay: float, features: float = 0.0) -> float:
        plans = PlanTable.of(plan, scenario.solvers)
        return float(simulate_excess(scenario.runs, row, plans, np.array([self.limit - delay - features]))[0, 0])


Objective: TypeAlias = TimeToTarget | ExcessAtLimit
