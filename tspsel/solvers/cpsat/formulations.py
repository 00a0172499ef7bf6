"""A CP-SAT model for each kind of problem."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from ortools.sat.python import cp_model

from tspsel.problems import JobShop, Problem, Tsp
from tspsel.solvers.reductions import as_matrix, integer_form

_UNITS_FOR_PROOF = 1e7
"""Real distances are rounded. A proof is accepted if the tour's mean edge is at least this many whole units long."""


class Formulation(ABC):
    parameters: ClassVar[dict[str, Any]]
    problem: Problem
    """The problem as CP-SAT sees it, with whole costs."""
    exact = True
    """Whether the whole costs are the costs that the user gave."""
    scale = 1.0
    """The approximate factor from the user's costs to the whole costs."""

    @abstractmethod
    def model(self, floor: int, ceiling: int | None) -> cp_model.CpModel:
        """A model of the solutions that cost at most `ceiling`. It is known that none costs less than `floor`."""

    @abstractmethod
    def solution(self, values: np.ndarray) -> np.ndarray:
        """Builds a solution from the values of the model's variables."""

    def proves(self, optimum: float) -> bool:
        """Whether an optimum of this model, with the given cost, is also optimal for the user's problem."""
        return True


class Circuit(Formulation):
    parameters: ClassVar = {"linearization_level": 2}
    problem: Tsp

    def __init__(self, given: Tsp) -> None:
        matrix, self.real = as_matrix(given), not given.integral
        self.problem, self.exact = integer_form(matrix, 1e13 if given.integral else 1e10)
        self.scale = float(np.median(self.problem.data) / (np.median(matrix.data) or 1.0))
        self.tails, self.heads = np.nonzero(~np.eye(given.size, dtype=bool))

    def model(self, floor: int, ceiling: int | None) -> cp_model.CpModel:
        model = cp_model.CpModel()
        taken = [model.new_bool_var("") for _ in self.tails]
        model.add_circuit(list(zip(self.tails.tolist(), self.heads.tolist(), taken, strict=True)))
        weights = self.problem.data[self.tails, self.heads].astype(np.int64).tolist()
        model.minimize(cp_model.LinearExpr.weighted_sum(taken, weights))
        if ceiling is not None:
            model.proto.objective.domain.extend([floor, ceiling])
        return model

    def solution(self, values: np.ndarray) -> np.ndarray:
        successors, tour = self.heads[values.astype(bool)].tolist(), [0]
        while len(tour) < self.problem.size:
            tour.append(successors[tour[-1]])
        return np.array(tour)

    def proves(self, optimum: float) -> bool:
        return self.exact or (self.real and optimum >= _UNITS_FOR_PROOF * self.problem.size)


class Intervals(Formulation):
    # A linear relaxation says almost nothing about a job shop, and proofs are several times faster without it.
    parameters: ClassVar = {"linearization_level": 0}
    problem: JobShop

    def __init__(self, shop: JobShop) -> None:
        self.problem = shop

    def model(self, floor: int, ceiling: int | None) -> cp_model.CpModel:
        shop, model, queues = self.problem, cp_model.CpModel(), defaultdict(list)
        horizon = int(shop.durations.sum()) if ceiling is None else ceiling
        starts = [model.new_int_var(0, horizon, "") for _ in range(shop.size)]
        makespan, steps = model.new_int_var(floor, horizon, ""), shop.machines.shape[1]
        for op, (machine, duration) in enumerate(zip(*shop.data.reshape(2, -1).tolist(), strict=True)):
            queues[machine].append(model.new_fixed_size_interval_var(starts[op], duration, ""))
            model.add(starts[op] + duration <= (starts[op + 1] if (op + 1) % steps else makespan))
        for queue in queues.values():
            model.add_no_overlap(queue)
        model.minimize(makespan)
        return model

    def solution(self, values: np.ndarray) -> np.ndarray:
        return values[: self.problem.size]


FORMULATIONS: dict[str, Callable[[Any], Formulation]] = {"tsp": Circuit, "atsp": Circuit, "jssp": Intervals}
