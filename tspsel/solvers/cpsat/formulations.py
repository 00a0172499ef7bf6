"""Problems in CP-SAT's terms."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from ortools.sat.python import cp_model

from tspsel.problems import JobShop, Problem, Tsp
from tspsel.solvers.reductions import as_matrix, integer_form

_UNITS_FOR_PROOF = 1e7
"""Real distances are rounded. With this many units to an edge of the tour, a proof is taken to hold."""


class Formulation(ABC):
    parameters: ClassVar[dict[str, Any]]
    problem: Problem
    """With whole costs."""
    exact = True
    """Whether those are the costs that the user gave."""
    scale = 1.0
    """Roughly, one of the user's units in ours."""

    @abstractmethod
    def model(self, floor: int, ceiling: int | None) -> cp_model.CpModel:
        """Minimises among the solutions that cost at most `ceiling`. None costs less than `floor`."""

    @abstractmethod
    def solution(self, values: np.ndarray) -> np.ndarray:
        """From the values of the model's variables."""

    def proves(self, optimum: float) -> bool:
        """Whether a solution that is optimal here, at this cost, is so for the user."""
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
    # A linear relaxation tells next to nothing about a job shop, and without it proofs come several times sooner.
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
