"""The mutation operators of Bossek et al. (2019). Each moves points of the unit square in place."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator as Rng

from tspsel.generators.contract import SIDE
from tspsel.problems.duplicates import group_duplicates


def _subset(points: np.ndarray, rng: Rng) -> np.ndarray:
    return np.flatnonzero(rng.random(len(points)) < 0.1)


def _direction(rng: Rng) -> np.ndarray:
    angle = rng.uniform(0, 2 * math.pi)
    return np.array([math.cos(angle), math.sin(angle)])


def _rotated(points: np.ndarray, centre: np.ndarray, rng: Rng) -> np.ndarray:
    cos, sin = _direction(rng)
    return centre + (points - centre) @ np.array([[cos, sin], [-sin, cos]])


def _from_point(points: np.ndarray, rng: Rng) -> np.ndarray:
    return points - rng.random(2)


def _from_line(points: np.ndarray, rng: Rng) -> np.ndarray:
    normal = _direction(rng)
    return np.outer(_from_point(points, rng) @ normal, normal)


def _push_out(points: np.ndarray, offsets: np.ndarray, radius: float, rng: Rng) -> None:
    lengths = np.linalg.norm(offsets, axis=1)
    near = np.flatnonzero((lengths < radius) & (lengths > 0))
    points[near] += offsets[near] * ((radius + rng.exponential(0.1, len(near))) / lengths[near] - 1)[:, None]


def _pull_in(points: np.ndarray, offsets: np.ndarray, radius: float, rng: Rng) -> None:
    near = np.flatnonzero(np.linalg.norm(offsets, axis=1) < radius)
    points[near] -= offsets[near] * np.minimum(np.abs(rng.normal(size=(len(near), 1))), 1)


def uniform(points: np.ndarray, rng: Rng) -> None:
    chosen = _subset(points, rng)
    points[chosen] = rng.random((len(chosen), 2))


def normal(points: np.ndarray, rng: Rng) -> None:
    chosen = _subset(points, rng)
    points[chosen] += rng.normal(0, 0.0025, (len(chosen), 2))


def explosion(points: np.ndarray, rng: Rng) -> None:
    _push_out(points, _from_point(points, rng), rng.uniform(0.1, 0.4), rng)


def implosion(points: np.ndarray, rng: Rng) -> None:
    _pull_in(points, _from_point(points, rng), rng.uniform(0.1, 0.3), rng)


def expansion(points: np.ndarray, rng: Rng) -> None:
    _push_out(points, _from_line(points, rng), rng.uniform(0.1, 0.3) / 2, rng)


def compression(points: np.ndarray, rng: Rng) -> None:
    _pull_in(points, _from_line(points, rng), rng.uniform(0.1, 0.3) / 2, rng)


def cluster(points: np.ndarray, rng: Rng) -> None:
    chosen = _subset(points, rng)
    points[chosen] = rng.normal(rng.random(2), rng.uniform(0.001, 0.3), (len(chosen), 2))


def rotation(points: np.ndarray, rng: Rng) -> None:
    chosen = _subset(points, rng)
    points[chosen] = _rotated(points[chosen], np.full(2, 0.5), rng) + rng.uniform(-0.5, 0.5, 2)


def axis(points: np.ndarray, rng: Rng) -> None:
    points[_subset(points, rng), rng.integers(2)] = rng.random()


def linear(points: np.ndarray, rng: Rng) -> None:
    chosen = _subset(points, rng)
    points[chosen] -= _from_line(points[chosen], rng)


def grid(points: np.ndarray, rng: Rng) -> None:
    sides = rng.uniform(0.1, 0.3, 2)
    corner = rng.uniform(0, 1 - sides)
    inside = np.flatnonzero(((points >= corner) & (points <= corner + sides)).all(axis=1))
    columns = max(math.ceil(math.sqrt(len(inside))), 1)
    lattice = corner + sides * (np.column_stack(np.divmod(np.arange(len(inside)), columns)) + 0.5) / columns
    points[inside] = _rotated(lattice, corner + sides / 2, rng) if rng.random() < 0.5 else lattice


OPERATORS: dict[str, Callable[[np.ndarray, Rng], None]] = {
    operator.__name__: operator
    for operator in (
        uniform,
        normal,
        explosion,
        implosion,
        expansion,
        compression,
        cluster,
        rotation,
        axis,
        linear,
        grid,
    )
}


def mutate(points: np.ndarray, rng: Rng, names: tuple[str, ...] = tuple(OPERATORS)) -> np.ndarray:
    """Applies a random operator to a copy. Cities that leave the square or land on another are redrawn."""
    points = points.copy()
    OPERATORS[names[rng.integers(len(names))]](points, rng)
    while True:
        order, rank = group_duplicates(np.rint(points * SIDE))
        invalid = np.asarray(((points < 0) | (points > 1)).any(axis=1))
        invalid[order[rank > 0]] = True
        if not invalid.any():
            return points
        points[invalid] = rng.random((invalid.sum(), 2))
