"""Features that take a few milliseconds of NumPy. They describe how cities cluster, line up and tie in distance."""

import numpy as np

from tspsel.features.canonical import canonical
from tspsel.features.summaries import NamedValues, summary_features
from tspsel.problems import Tsp
from tspsel.problems.large_matrices import row_blocks
from tspsel.problems.metrics import EARTH_RADIUS_KM

_MOST_POINTS, _MOST_IN_MATRIX = 8000, 300
"""Features of a larger instance come from a central patch of this many cities."""
_SAMPLE, _NEAR = 100, 8
_STATISTICS = ("mean", "sd", "low", "high")
_FINEST = 1e4
"""With this many whole units between cities, rounding no longer matters."""


def glance_features(problem: Tsp) -> dict[str, float]:
    """Every problem gets the same features in the same order, except that a tiny one gets only the first few."""
    most = _MOST_POINTS if problem.has_coordinates else _MOST_IN_MATRIX
    patch = canonical(problem, most)
    found = basic_features(problem, patch, most) | {
        "on_sphere": float(problem.metric.on_sphere),
        "in_space": float(problem.has_coordinates and problem.metric.axes == 3),
        "other_norm": float(problem.metric.name.startswith(("MAN", "MAX", "XRAY"))),
        "fineness": np.log1p(min(_extent(problem) / problem.size**0.5, _FINEST) if problem.integral else _FINEST),
    }
    return found if patch.size <= _NEAR else found | dict(_neighbourhoods(patch))


def basic_features(problem: Tsp, patch: Tsp, most: int) -> dict[str, float]:
    """The features that all sets begin with. `patch` is `canonical(problem, most)`."""
    return {
        "log_size": np.log(problem.size),
        "distinct_share": patch.size / min(problem.size, most),
        "has_coordinates": float(problem.has_coordinates),
        "symmetric": float(problem.symmetric),
    }


def _extent(problem: Tsp) -> float:
    if not problem.has_coordinates:
        return float(sum(np.abs(problem.data[rows]).sum() for rows in row_blocks(problem.size)) / problem.size**2)
    radius = {"": 1, "km": EARTH_RADIUS_KM, "m": 1000 * EARTH_RADIUS_KM}[problem.metric.unit]
    return float(radius * np.sqrt(problem.points.var(axis=0).sum()))


def _neighbourhoods(patch: Tsp) -> NamedValues:
    sample = np.arange(0, patch.size, patch.size // _SAMPLE + 1)
    rows = patch.distances(sample[:, None], np.arange(patch.size)[None]) + 1
    rows[np.arange(len(sample)), sample] = 0
    lengths = np.sort(rows, axis=1)[:, 1:]
    logs, near = np.log(lengths), lengths[:, :_NEAR]
    typical = np.log(lengths.mean())
    yield "spread", lengths.std() / lengths.mean()
    yield "remoteness_sd", logs.mean(axis=1).std()
    for rank in (1, 3, _NEAR):
        crowding = logs[:, rank - 1] - typical + np.log(patch.size) / 2
        yield from summary_features(f"near{rank}", crowding, _STATISTICS)
    for low, high in ((1, 2), (2, 4), (4, _NEAR)):
        yield from summary_features(f"near{low}_of_{high}", near[:, low - 1] / near[:, high - 1], _STATISTICS)
    ties = np.diff(near, axis=1) <= 2 + 1e-4 * near[:, 1:]
    yield "ties", ties.mean()
    yield "first_ties", ties[:, 0].mean()
    yield "commonest_nearest", np.isclose(near[:, :1], near[:, 0], rtol=1e-3).mean(axis=1).max()
    # A jump in a city's sorted distances marks the boundary of its cluster.
    jumps = np.diff(logs[:, _NEAR // 2 :], axis=1)
    yield from summary_features("jump", jumps.max(axis=1), _STATISTICS)
    yield "jump_at", np.log((jumps.argmax(axis=1) + _NEAR // 2) / patch.size).mean()
    _, first, second = np.argpartition(rows, (1, 2), axis=1)[:, :3].T
    bends = cosines(near[:, 0], near[:, 1], patch.distances(first, second) + 1)
    yield "bend", bends.mean()
    yield "in_line", (np.abs(bends) > 0.999).mean()
    yield "square", (np.abs(bends) < 0.01).mean()
    yield "asymmetry", np.log((patch.distances(first, sample) + 1).mean() / near[:, 0].mean())


def cosines(one: np.ndarray, other: np.ndarray, across: np.ndarray) -> np.ndarray:
    """The cosine of the angle between two sides of each triangle. It uses only lengths, so it works for a matrix."""
    return np.clip((one**2 + other**2 - across**2) / np.maximum(2 * one * other, 1e-18), -1, 1)
