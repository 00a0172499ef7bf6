"""The contract checks that every built-in plugin passes. Call them from the tests of your own plugin.

Each check takes the spec of an installed plugin, such as `eax:population=50`, and raises AssertionError if it fails.
"""

import itertools
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tspsel.formats.arrays import read_arrays, write_arrays
from tspsel.generators import Generator, Order, Sizes
from tspsel.models import Arrays, Model, Outputs, Training
from tspsel.problems import JobShop, Problem, Tsp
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
    """The optimal tour's cost, by dynamic programming over subsets. It shares no code with any solver."""
    distance = problem.matrix().tolist()
    others = range(1, problem.size)
    paths = {(frozenset([city]), city): distance[0][city] for city in others}
    for count in range(2, problem.size):
        for cities in map(frozenset, itertools.combinations(others, count)):
            for last in cities:
                before = cities - {last}
                paths[cities, last] = min(paths[before, city] + distance[city][last] for city in before)
    return min((paths[frozenset(others), last] + distance[last][0] for last in others), default=0.0)


def awkward_shops() -> dict[str, JobShop]:
    machines, durations = [[0, 1, 2], [2, 0, 1], [1, 2, 0]], np.array([[5, 9, 2], [7, 1, 8], [3, 6, 4]])
    return {
        "three jobs": JobShop(machines, durations),
        "one operation": JobShop([[0]], [[5]]),
        "one job": JobShop(machines[:1], durations[:1]),
        "one machine": JobShop([[4], [4], [4]], durations[:, :1]),
        "a flow shop": JobShop([[0, 1, 2]] * 3, durations),
        "durations of 0": JobShop(machines, durations * (durations > 4)),
        "no work at all": JobShop(machines, 0 * durations),
        "returns to a machine": JobShop([[0, 9, 0], [9, 9, 0], [0, 0, 9]], durations),
        "durations of 1e9": JobShop(machines, 2 * 10**8 * durations),
    }


def true_makespan(shop: JobShop) -> int:
    """The optimal makespan, found by trying every order in which the jobs can take turns."""
    machines, durations = shop.machines.tolist(), shop.durations.tolist()

    def least(done: list[int], ready: list[int], free: dict[int, int]) -> int:
        ends = []
        for job in (job for job, step in enumerate(done) if step < len(machines[job])):
            machine = machines[job][done[job]]
            end = max(ready[job], free.get(machine, 0)) + durations[job][done[job]]
            after = [*done[:job], done[job] + 1, *done[job + 1 :]], [*ready[:job], end, *ready[job + 1 :]]
            ends.append(least(*after, free | {machine: end}))
        return min(ends, default=max(ready))

    return least([0] * len(machines), [0] * len(machines), {})


def check_solver(spec: str, *, optimal: bool = True, seeded: bool = True, time_limit: float = 5.0) -> None:
    """Checks that a solver gives valid solutions and true bounds on every awkward problem that it accepts.

    Args:
        spec: The solver's name, with any parameters.
        optimal: Whether the solver must also find the optimum of each problem.
        seeded: Whether two runs with the same seed must find the same sequence of costs.
        time_limit: The seconds allowed for each problem.
    """
    solver = Solver.load(spec)
    with Pool(1) as pool:
        for name, problem in _all_awkward().items():
            optimum = true_makespan(problem) if isinstance(problem, JobShop) else true_optimum(problem)
            result = pool.run(Job(problem, solver, 1, time_limit, optimum if optimal else math.inf))
            case = f"{spec} on {name}"
            if result.status is Status.NOT_APPLICABLE:
                _expect(solver.refusal(problem), f"{case}: `unsupported` must give the same answer every time")
                continue
            outcome = f"{result.status} at {result.cost}, not {optimum}. {result.message}"
            _expect(result.status is Status.SOLVED, f"{case}: {outcome}")
            bound = result.bound
            _expect(bound is None or bound <= optimum + 1e-9, f"{case}: the bound {bound} is false")
        rng = np.random.default_rng(1)
        larger = Tsp(rng.integers(10_000, size=(40, 2)), "EUC_2D"), _random_shop(8, rng)
        for problem in (problem for problem in larger if seeded and not solver.refusal(problem)):
            first, second = ([point.cost for point in pool.run(Job(problem, solver, 1, 0.3)).trace] for _ in range(2))
            common = min(len(first), len(second))
            _expect(first[:common] == second[:common], f"{spec} searched differently in two runs with the same seed")


def check_model(spec: str, *, epochs: int = 30, tasks: Sequence[str] = ()) -> None:
    """Checks that a model learns easy tasks, works from stored weights, and predicts each input independently.

    Args:
        spec: The model's name, with any parameters.
        epochs: The number of epochs in each fit.
        tasks: The tasks to check. By default, these are all of the model's `tasks`.
    """
    model = Model.load(spec)
    if {"select", "hardness"} & set(tasks or model.tasks):
        _check_classes(model, epochs)
    if "cost" in (tasks or model.tasks):
        _check_costs(model.for_task("cost"), epochs)


def _check_classes(model: Model, epochs: int) -> None:
    """The model must tell clustered from uniform cities. Cost models may ignore edge costs, so they get job shops."""
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    problems: list[Problem] = [
        Tsp.from_array(rng.random((size, 2)) + label * 30 * rng.integers(2, size=(size, 2)))
        for label, size in zip(labels, rng.integers(30, 60, len(labels)), strict=True)
    ]
    if "cost" in model.tasks and not model.refusal(_random_shop(5, rng)):
        problems = [_random_shop(5, rng, least=1 + 90 * label) for label in labels.tolist()]
    classes = np.eye(3)[labels]  # The third solver never wins.
    for values in (10.0 - 9 * classes, classes[:, :0]):
        outputs = _fit_and_predict(model, problems, Outputs(classes, values), epochs)
        _expect(outputs.classes.shape == (20, 3), f"{model.spec} must give a probability for each class")
        _expect(outputs.values.shape in ((20, 0), (20, values.shape[1])), f"{model.spec} must give all values, or none")
        _expect(np.allclose(outputs.classes.sum(axis=1), 1), f"the probabilities of {model.spec} must sum to 1")
        right = outputs.classes.argmax(axis=1) == labels[40:]
        _expect(right.mean() >= 0.85, f"{model.spec} did not learn an easy task")


def _check_costs(model: Model, epochs: int) -> None:
    """The predicted cost must follow the scale of an instance."""
    rng = np.random.default_rng(0)
    shapes = [rng.integers(90, 100, (9, 9)) for _ in range(6)]
    costs = np.array([true_optimum(Tsp(shape, "EXPLICIT")) for shape in shapes] * 10) * (scales := np.arange(1, 61))
    problems = [Tsp(shape * scale, "EXPLICIT") for shape, scale in zip(shapes * 10, scales, strict=True)]
    outputs = _fit_and_predict(model, problems, Outputs(np.empty((60, 0)), costs[:, None]), epochs)
    _expect(np.allclose(outputs.values[:, 0], costs[40:], rtol=0.05), f"{model.spec} did not learn an easy cost")


def _input_of(model: Model, problem: Problem) -> Arrays:
    """A model that takes imported features is given the spread of the problem's numbers, and a missing value."""
    example = model.input_of(problem)
    return model.with_features(example, np.array([problem.data.std(), np.nan])) if model.takes_features else example


def _fit_and_predict(model: Model, problems: Sequence[Problem], targets: Outputs, epochs: int) -> Outputs:
    """Fits the model to the first 40 problems, and returns its predictions for the rest."""
    inputs = [_input_of(model, problem) for problem in problems]
    weights = _stored(model.fit(inputs[:40], targets[list(range(40))], Training(np.arange(40) < 8, epochs=epochs)))

    def answers(examples: Sequence[Arrays]) -> np.ndarray:
        outputs = model.predict(weights, examples)
        return np.hstack([outputs.classes, outputs.values])

    alike = np.allclose(answers(inputs[40:41]), answers(inputs[40:])[:1], atol=1e-5)
    _expect(alike, f"the answer of {model.spec} depends on its batch")
    for name, problem in _all_awkward().items():
        if not model.refusal(problem):
            _expect(np.isfinite(answers([_input_of(model, problem)])).all(), f"{model.spec} has no answer for {name}")
    return model.predict(weights, inputs[40:])


def _stored(weights: Arrays) -> Arrays:
    with tempfile.TemporaryDirectory() as folder:
        write_arrays(Path(folder, "model.npz"), weights, {})
        return read_arrays(Path(folder, "model.npz"))[0]


def _all_awkward() -> dict[str, Tsp | JobShop]:
    return {**awkward_problems(), **awkward_shops()}


def _random_shop(size: int, rng: np.random.Generator, least: int = 1) -> JobShop:
    return JobShop(rng.random((size, size)).argsort(axis=1), rng.integers(least, 100, (size, size)))


def check_generator(spec: str) -> None:
    """Checks that a generator gives distinct instances of the requested count and sizes, and repeats them for a seed.

    Args:
        spec: The generator's name, with any parameters.
    """
    generator = Generator.load(spec)

    def digests(count: int, seed: int) -> list[str]:
        made = [item.instance for item in generator.generate(Order(count, Sizes(20, 30), seed))]
        _expect(all(20 <= _requested_size(instance.problem) <= 30 for instance in made), f"{spec} ignores the sizes")
        names = {instance.name for instance in made}
        _expect(len(names) == len(made) == count, f"{spec} must give {count} distinct names")
        return [instance.problem.digest for instance in made]

    first = digests(4, seed=1)
    _expect(first == digests(4, seed=1), f"{spec} gives different instances from one seed")
    _expect(len({*first, *digests(4, seed=2)}) == 8, f"{spec} repeats instances")


def _requested_size(problem: Problem) -> int:
    """`Sizes` counts a job shop's jobs, whereas its `size` counts operations."""
    return len(problem.machines) if isinstance(problem, JobShop) else problem.size


def _expect(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)
