"""`plain.move` and its gradient, as kernels."""

import numpy as np

from tspsel.jit import float32, kernel, uint32
from tspsel.models.ops.graphs import DISTANCE_EPSILON
from tspsel.models.ops.simd import Width, accumulate, load, store, total, zeros_like


@kernel
def move(
    axes: Width,
    positions: np.ndarray,
    shifts: np.ndarray,
    neighbours: np.ndarray,
    moved: np.ndarray,
    lengths: np.ndarray,
) -> None:
    for node in range(len(neighbours)):
        here = place = load(positions, node, axes)
        for column in range(neighbours.shape[1]):
            place += shifts[node, column] * (load(positions, uint32(neighbours[node, column]), axes) - here)
        store(moved, node, place)
    for node in range(len(neighbours)):
        here = load(moved, node, axes)
        for column in range(neighbours.shape[1]):
            offset = load(moved, uint32(neighbours[node, column]), axes) - here
            lengths[node, column] = np.sqrt(total(offset * offset) + float32(DISTANCE_EPSILON))


@kernel
def move_gradients(
    axes: Width,
    positions: np.ndarray,
    shifts: np.ndarray,
    neighbours: np.ndarray,
    moved: np.ndarray,
    lengths: np.ndarray,
    d_moved: np.ndarray,
    d_lengths: np.ndarray,
    d_positions: np.ndarray | None,
    d_shifts: np.ndarray,
) -> None:
    """Adds the gradient that flows through the lengths to `d_moved`. `d_positions` is None if it is not needed."""
    for node in range(len(neighbours)):
        here = load(moved, node, axes)
        d_here = zeros_like(here)
        for column in range(neighbours.shape[1]):
            other = uint32(neighbours[node, column])
            d_offset = (d_lengths[node, column] / lengths[node, column]) * (load(moved, other, axes) - here)
            accumulate(d_moved, other, d_offset, axes)
            d_here = d_here - d_offset
        accumulate(d_moved, node, d_here, axes)
    if d_positions is not None:
        for node in range(len(neighbours)):
            store(d_positions, node, load(d_moved, node, axes))
    for node in range(len(neighbours)):
        here, d_place = load(positions, node, axes), load(d_moved, node, axes)
        for column in range(neighbours.shape[1]):
            other = uint32(neighbours[node, column])
            d_shifts[node, column] = total(d_place * (load(positions, other, axes) - here))
            if d_positions is not None:
                accumulate(d_positions, other, shifts[node, column] * d_place, axes)
                accumulate(d_positions, node, -shifts[node, column] * d_place, axes)
