"""An exact solver: CP-SAT's circuit constraint."""

from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version

import numpy as np

from tspsel.problems import Tsp
from tspsel.solvers.contract import Search, Solver
from tspsel.solvers.reductions import as_matrix, integer_form

_MOST_CITIES = 500
_FINE_ENOUGH = 1e7
"""Real distances are rounded. With this many units to an edge of the tour, a proof is taken to hold."""


@dataclass(frozen=True)
class CpSat(Solver):
    """OR-Tools' CP-SAT, which proves tours optimal. Quick up to about 100 cities."""

    @property
    def version(self) -> str:
        return f"1+ortools{version('ortools')}"

    def unsupported(self, problem: Tsp) -> str | None:
        return (
            f"it has a variable for each pair of cities, and takes at most {_MOST_CITIES}."
            if problem.size > _MOST_CITIES
            else None
        )

    def warm_up(self) -> None:
        import_module("ortools.sat.python.cp_model")

    def solve(self, problem: Tsp, search: Search) -> None:
        from ortools.sat.python import cp_model

        stated, exact = integer_form(as_matrix(problem), 1e13 if problem.integral else 1e10)
        tails, heads = np.nonzero(~np.eye(problem.size, dtype=bool))
        model = cp_model.CpModel()
        taken = [model.new_bool_var("") for _ in tails]
        model.add_circuit(list(zip(tails.tolist(), heads.tolist(), taken, strict=True)))
        model.minimize(cp_model.LinearExpr.weighted_sum(taken, stated.data[tails, heads].astype(np.int64).tolist()))

        def tour_in(values: "cp_model.CpSolver | cp_model.CpSolverSolutionCallback") -> list[int]:
            chosen = np.array(values.response_proto.solution, dtype=bool)
            successors, tour = heads[chosen].tolist(), [0]
            while len(tour) < problem.size:
                tour.append(successors[tour[-1]])
            return tour

        class Reporter(cp_model.CpSolverSolutionCallback):
            def on_solution_callback(self) -> None:
                search.report(tour_in(self))

        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.linearization_level = 2
        solver.parameters.random_seed = search.seed % 2**31
        if exact:
            solver.best_bound_callback = search.report_bound
        if solver.solve(model, Reporter()) == cp_model.OPTIMAL:
            tour = tour_in(solver)
            search.report(tour)
            if exact or (not problem.integral and solver.objective_value >= _FINE_ENOUGH * problem.size):
                search.report_bound(problem.cost(tour))
