"""One solver and one model. The entry points in pyproject.toml make them known to tspsel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tspsel.models import Arrays, Model, Outputs, Training
from tspsel.problems import Tsp
from tspsel.solvers import Search, Solver


@dataclass(frozen=True)
class TwoOpt(Solver):
    """2-opt from random tours."""

    starts: int = 1000  # Each field is a parameter: `two-opt:starts=10`.

    def unsupported(self, problem: Tsp) -> str | None:
        if not problem.symmetric:
            return "turning part of a tour round needs symmetric distances."
        return "it looks at all pairs of cities, and takes at most 2,000." if problem.size > 2000 else None

    def solve(self, problem: Tsp, search: Search) -> None:
        # No clock or checks are needed. The runner keeps the best tour, and ends the run at its limit or target.
        distance, rng = problem.matrix(), np.random.default_rng(search.seed)
        for _ in range(self.starts):
            tour = rng.permutation(problem.size)
            while True:
                search.report(tour)
                after = np.roll(tour, -1)
                edge = distance[tour, after]
                gains = np.triu(edge[:, None] + edge - distance[np.ix_(tour, tour)] - distance[np.ix_(after, after)], 2)
                first, last = divmod(gains.argmax(), problem.size)
                if gains[first, last] <= 1e-9 * abs(edge).max():
                    break
                tour[first + 1 : last + 1] = tour[last:first:-1]


@dataclass(frozen=True)
class Lookalike(Model):
    """Answers with the mean of the most similar training instances."""

    neighbours: int = 5

    def encode(self, problem: Tsp) -> Arrays:
        sample = np.linspace(0, problem.size - 1, min(problem.size, 200)).astype(int)
        distances = np.abs(problem.distances(sample[:, None], sample[None]))
        spread = distances.std() / (distances.mean() or 1)
        return {"features": np.array([np.log(problem.size) / 10, spread])}

    def fit(self, inputs: Sequence[Arrays], targets: Outputs, training: Training) -> Arrays:
        # Whatever arrays are returned here are stored, and handed back to `predict`.
        features = np.array([example["features"] for example in inputs])
        return {"features": features, "classes": targets.classes, "values": targets.values}

    def predict(self, weights: Arrays, inputs: Sequence[Arrays]) -> Outputs:
        gaps = [np.linalg.norm(weights["features"] - example["features"], axis=1) for example in inputs]
        nearest = np.argsort(gaps, axis=1)[:, : self.neighbours]
        return Outputs(weights["classes"][nearest].mean(axis=1), weights["values"][nearest].mean(axis=1))
