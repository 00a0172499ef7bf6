"""The contract checks that every built-in plugin passes. Call them from the tests of your own.

Each takes an installed plugin's spec, such as `eax:population=50`, and raises AssertionError at the first breach.
"""

import itertools
import math
import tempfile
from pathlib import Path

import numpy as np

from tspsel.formats.arrays import read_arrays, write_arrays
from tspsel.generators import Generator, Order, Sizes
from tspsel.models import Model, Outputs, Training
from tspsel.problems import Problem, Tsp
from tspsel.running import Job, Pool, Status
from tspsel.solvers import Solver


def awkward_problems() -> dict[str, Tsp]:
    """Small problems of every kind that has tripped up a solver."""
    rng = np.random.default_rng(0)
    points, weights = rng.random((11, 2)), rng.random((11, 11))
    places = np.rint(1000 * points)
    no_road = np.where(rng.random((11, 11)) < 0.2, 1e9, np.rint(100 * weights))
    return {
        **{f"{size} cities": Tsp(places[:size], "EUC_2D") for size in (1, 2, 3, 4, 5, 9)},
        **{metric: Tsp(places, metric) for metric in ("EUC_2D", "CEIL_2D", "ATT", "MAN_2D", "MAX_2D")},
        "three dimensions": Tsp(np.rint(1000 * weights[:, :3]), "EUC_3D"),
        "GEO": Tsp(np.round(80 * points - 40, 2), "GEO"),
        "across the date line": Tsp(
            np.column_stack([10 * points[:, 0], (10 * points[:, 1] + 355) % 360 - 180]), "GREAT_CIRCLE"
        ),
        "all at one place": Tsp(np.full((11, 2), 7), "EUC_2D"),
        "duplicates": Tsp(places[[0, 1, 2, 3, 4, 5, 6, 7, 0, 0, 0, 3]], "EUC_2D"),
        "on a line": Tsp(places[:, [0, 0]], "EUC_2D"),
        "unit square": Tsp(points, "EXACT_2D"),
        "coordinates of 1e9": Tsp(np.rint(1e9 * points), "EUC_2D"),
        "far from the origin": Tsp(places + 1e12, "EUC_2D"),
        "symmetric matrix": Tsp(np.rint(100 * (weights + weights.T)), "EXPLICIT"),
        "float matrix": Tsp(weights + weights.T, "EXPLICIT"),
        "asymmetric matrix": Tsp(np.rint(100 * weights), "EXPLICIT"),
        "asymmetric, 3 cities": Tsp([[0, 9, 1], [1, 0, 9], [9, 1, 0]], "EXPLICIT"),
        "asymmetric, 4 cities": Tsp(np.rint(100 * weights[:4, :4]), "EXPLICIT"),
        "missing roads": Tsp(no_road, "EXPLICIT"),
        "negative weights": Tsp(np.rint(100 * weights) - 50, "EXPLICIT"),
    }


def true_optimum(problem: Tsp) -> float:
    """By dynamic programming over subsets, which shares nothing with any solver."""
    distance = problem.matrix().tolist()
    others = range(1, problem.size)
    paths = {(frozenset([city]), city): distance[0][city] for city in others}
    for count in range(2, problem.size):
        for cities in map(frozenset, itertools.combinations(others, count)):
            for last in cities:
                before = cities - {last}
                paths[cities, last] = min(paths[before, city] + distance[city][last] for city in before)
    return min((paths[frozenset(others), last] + distance[last][0] for last in others), default=0.0)


def check_solver(spec: str, *, optimal: bool = True, seeded: bool = True, time_limit: float = 5.0) -> None:
    """Valid tours and true bounds on every awkward problem that the solver says it applies to.

    With `optimal` it must find each optimum. With `seeded`, one seed must give one search.
    """
    solver = Solver.load(spec)
    with Pool(1) as pool:
        for name, problem in awkward_problems().items():
            optimum = true_optimum(problem)
            result = pool.run(Job(problem, solver, 1, time_limit, optimum if optimal else math.inf))
            if result.status is Status.NOT_APPLICABLE:
                _expect(solver.unsupported(problem), f"{spec} on {name}: `unsupported` must give one answer")
                continue
            _expect(
                result.status is Status.SOLVED,
                f"{spec} on {name}: {result.status} at {result.cost}, not {optimum}. {result.message}",
            )
            _expect(
                result.bound is None or result.bound <= optimum + 1e-9,
                f"{spec} on {name}: the bound {result.bound} is false",
            )
        problem = Tsp(np.random.default_rng(1).integers(10_000, size=(40, 2)), "EUC_2D")
        if seeded and not solver.unsupported(problem):
            first, second = ([point.cost for point in pool.run(Job(problem, solver, 1, 0.3)).trace] for _ in range(2))
            common = min(len(first), len(second))
            _expect(first[:common] == second[:common], f"{spec} searched in two ways from one seed")


def check_model(spec: str, *, epochs: int = 30) -> None:
    """The model tells clustered from uniform instances, survives storage, and answers each input on its own."""
    model, rng = Model.load(spec), np.random.default_rng(0)
    labels = np.arange(60) % 2
    problems = [
        Tsp.from_array(rng.random((size, 2)) + label * 30 * rng.integers(2, size=(size, 2)))
        for label, size in zip(labels, rng.integers(30, 60, len(labels)), strict=True)
    ]
    inputs = [model.encode(problem) for problem in problems]
    classes = np.eye(3)[labels]  # The third solver never wins.
    for values in (10.0 - 9 * classes, classes[:, :0]):
        weights = model.fit(
            inputs[:40], Outputs(classes, values)[list(range(40))], Training(np.arange(40) < 8, epochs=epochs)
        )
        with tempfile.TemporaryDirectory() as folder:
            write_arrays(Path(folder, "model.npz"), weights, {})
            weights = read_arrays(Path(folder, "model.npz"))[0]
        together, alone = model.predict(weights, inputs[40:]), model.predict(weights, inputs[40:41])
        _expect(together.classes.shape == (20, 3), f"{spec} must give a probability for each class")
        _expect(together.values.shape in ((20, 0), (20, values.shape[1])), f"{spec} must give all values, or none")
        _expect(np.allclose(together.classes.sum(axis=1), 1), f"the probabilities of {spec} must sum to 1")
        _expect(
            (together.classes.argmax(axis=1) == labels[40:]).mean() >= 0.85,
            f"{spec} did not learn an easy task",
        )
        _expect(
            np.allclose(alone.classes, together.classes[:1], atol=1e-5),
            f"the answer of {spec} depends on its batch",
        )
    for name, problem in awkward_problems().items():
        if not model.unsupported(problem):
            _expect(
                np.isfinite(model.predict(weights, [model.encode(problem)]).classes).all(),
                f"{spec} has no answer for {name}",
            )


def check_generator(spec: str) -> None:
    """The count and sizes asked for, distinct instances, and the same ones from the same seed."""
    generator = Generator.load(spec)

    def digests(count: int, seed: int) -> list[str]:
        made = [item.instance for item in generator.generate(Order(count, Sizes(20, 30), seed))]
        _expect(all(20 <= _extent(instance.problem) <= 30 for instance in made), f"{spec} ignores the sizes")
        _expect(
            len({instance.name for instance in made}) == len(made) == count,
            f"{spec} must give {count} distinct names",
        )
        return [instance.problem.digest for instance in made]

    first = digests(4, seed=1)
    _expect(first == digests(4, seed=1), f"{spec} gives different instances from one seed")
    _expect(len({*first, *digests(4, seed=2)}) == 8, f"{spec} repeats instances")


def _extent(problem: Problem) -> int:
    return problem.size if isinstance(problem, Tsp) else len(problem.machines)


def _expect(condition: object, breach: str) -> None:
    if not condition:
        raise AssertionError(breach)
