"""Searches windows of cost, lowest first. An empty window proves a bound, so a bad guess cannot hide the optimum."""

import math

import numpy as np
from ortools.sat.python import cp_model

from tspsel.problems import Problem
from tspsel.solvers.contract import Guess, Search
from tspsel.solvers.cpsat.formulations import FORMULATIONS, Formulation

_GREATEST = 2**53


def search_in_windows(problem: Problem, search: Search, start: np.ndarray | None, guess: Guess | None) -> None:
    formulation = FORMULATIONS[problem.kind](problem)
    last = None if start is None else int(formulation.problem.cost(start)) - 1
    floor, best = 0, start
    for ceiling in [*(c for c in _ceilings(guess, formulation.scale) if last is None or c < last), last]:
        if ceiling is not None and ceiling < floor:
            continue
        status, found = _search(formulation, search, floor, ceiling)
        if status == cp_model.OPTIMAL:
            best = found
            break
        if status != cp_model.INFEASIBLE or ceiling is None:
            return
        floor = ceiling + 1
        if formulation.exact:
            search.report_bound(floor)
    if best is not None:
        search.report(best)
        if formulation.proves(formulation.problem.cost(best)):
            search.report_bound(problem.cost(best))


def _ceilings(guess: Guess | None, scale: float) -> list[int]:
    if guess is None:
        return []
    margin = max(guess.high - guess.cost, abs(guess.cost) / 100)
    costs = scale * guess.high, scale * (guess.high + 4 * margin)
    return [math.ceil(cost) for cost in costs if 0 <= cost < _GREATEST]


def _search(
    formulation: Formulation, search: Search, floor: int, ceiling: int | None
) -> tuple[object, np.ndarray | None]:
    class Reporter(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self) -> None:
            search.report(formulation.solution(np.array(self.response_proto.solution)))

    solver = cp_model.CpSolver()
    for name, value in ({"num_workers": 1, "random_seed": search.seed % 2**31} | formulation.parameters).items():
        setattr(solver.parameters, name, value)
    if formulation.exact:  # This search proves nothing about solutions above the ceiling.
        greatest = _GREATEST if ceiling is None else ceiling + 1
        solver.best_bound_callback = lambda bound: search.report_bound(min(bound, greatest))
    status = solver.solve(formulation.model(floor, ceiling), Reporter())
    values = np.array(solver.response_proto.solution)
    return status, formulation.solution(values) if status == cp_model.OPTIMAL else None
