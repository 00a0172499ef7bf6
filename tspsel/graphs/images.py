"""Pictures of instances, for convolutional networks."""

from collections.abc import Sequence

import numpy as np

from tspsel.problems import Tsp
from tspsel.problems.geometry import Geometry, in_unit_box

_NEIGHBOURS = 5


def image_of(problem: Tsp, channels: Sequence[str], resolution: int) -> dict[str, np.ndarray]:
    """Each pixel counts, up to 255, the cities (channel `points`) or the edges (`mst` and `knn`) that touch it."""
    geometry = Geometry(problem)
    pixels, cities = in_unit_box(geometry.problem.points) * (resolution - 1), np.arange(geometry.size)

    def edges(channel: str) -> tuple[np.ndarray, np.ndarray]:
        if channel == "knn":
            nearest = geometry.neighbours[:, :_NEIGHBOURS]
            return cities.repeat(nearest.shape[1]), nearest.ravel()
        return geometry.tree if channel == "mst" else (cities, cities)

    layers = [_draw(pixels[one], pixels[other], resolution) for one, other in map(edges, channels)]
    return {"image": np.minimum(layers, 255).astype(np.uint8), "size": np.array(problem.size)}


def _draw(starts: np.ndarray, ends: np.ndarray, resolution: int) -> np.ndarray:
    """Counts the lines through each pixel, by taking a step for each row or column that a line crosses."""
    steps = np.abs(np.rint(ends) - np.rint(starts)).max(axis=1).astype(np.int64)
    line = np.arange(len(starts)).repeat(steps + 1)
    taken = np.arange(len(line)) - (np.cumsum(steps + 1) - steps - 1)[line]
    x, y = np.rint(starts[line] + (ends - starts)[line] * (taken / np.maximum(steps, 1)[line])[:, None]).T
    return np.bincount((y * resolution + x).astype(np.int64), minlength=resolution**2).reshape(resolution, resolution)
