"""Pictures of instances, for convolutional networks."""

from collections.abc import Sequence

import numpy as np

from tspsel.problems import Tsp
from tspsel.problems.geometry import Geometry, in_unit_box

_NEIGHBOURS = 5


def image_of(problem: Tsp, channels: Sequence[str], resolution: int) -> dict[str, np.ndarray]:
    """A pixel counts the `points`, or the edges of the `mst` or the `knn` graph, that touch it, up to 255."""
    survey = Geometry(problem)
    places, cities = in_unit_box(survey.problem.points) * (resolution - 1), np.arange(survey.size)

    def edges(channel: str) -> tuple[np.ndarray, np.ndarray]:
        if channel == "knn":
            nearest = survey.neighbours[:, :_NEIGHBOURS]
            return cities.repeat(nearest.shape[1]), nearest.ravel()
        return survey.tree if channel == "mst" else (cities, cities)

    layers = [_draw(places[one], places[other], resolution) for one, other in map(edges, channels)]
    return {"image": np.minimum(layers, 255).astype(np.uint8), "size": np.array(problem.size)}


def _draw(starts: np.ndarray, ends: np.ndarray, resolution: int) -> np.ndarray:
    """Counts the lines through each pixel, by taking a step for each row or column that a line crosses."""
    steps = np.abs(np.rint(ends) - np.rint(starts)).max(axis=1).astype(np.int64)
    line = np.arange(len(starts)).repeat(steps + 1)
    taken = np.arange(len(line)) - (np.cumsum(steps + 1) - steps - 1)[line]
    x, y = np.rint(starts[line] + (ends - starts)[line] * (taken / np.maximum(steps, 1)[line])[:, None]).T
    return np.bincount((y * resolution + x).astype(np.int64), minlength=resolution**2).reshape(resolution, resolution)
