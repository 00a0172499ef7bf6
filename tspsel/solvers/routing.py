"""The routing library of OR-Tools."""

import math
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version

import numpy as np

from tspsel.problems import Tsp
from tspsel.solvers.contract import Search, Solver
from tspsel.solvers.reductions import as_matrix, integer_form

_MOST_CITIES = 5000


@dataclass(frozen=True)
class Routing(Solver):
    """OR-Tools' routing solver with guided local search."""

    @property
    def version(self) -> str:
        return f"1+ortools{version('ortools')}"

    def unsupported(self, problem: Tsp) -> str | None:
        if problem.size > _MOST_CITIES:
            return f"it needs all distances at once, and takes at most {_MOST_CITIES:,} cities."
        return None

    def warm_up(self) -> None:
        import_module("ortools.constraint_solver.pywrapcp")

    def solve(self, problem: Tsp, search: Search) -> None:
        from ortools.constraint_solver import pywrapcp, routing_enums_pb2

        matrix = integer_form(as_matrix(problem), 1e12).problem.data.astype(np.int64)  # OR-Tools reads floats as zeros.
        # The search is deterministic, so the seed chooses the depot.
        depot = int(np.random.default_rng(search.seed).integers(problem.size))
        manager = pywrapcp.RoutingIndexManager(problem.size, 1, depot)
        model = pywrapcp.RoutingModel(manager)
        model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(matrix.tolist()))
        best = math.inf

        def report_if_better() -> None:
            nonlocal best
            if (cost := model.CostVar().Min()) < best:
                best, stops = cost, [model.Start(0)]
                while len(stops) < problem.size:
                    stops.append(model.NextVar(stops[-1]).Value())
                search.report([manager.IndexToNode(stop) for stop in stops])

        model.AddAtSolutionCallback(report_if_better)
        parameters = pywrapcp.DefaultRoutingSearchParameters()
        parameters.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
        parameters.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
        model.SolveWithParameters(parameters)
