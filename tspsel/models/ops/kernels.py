"""The operations of `plain` and their gradients, each in one pass that keeps an edge's message in registers."""

import numpy as np

from tspsel.jit import float32, inline, kernel, uint32
from tspsel.models.ops.graphs import NORM_FLOOR, SOFTENING
from tspsel.models.ops.lanes import Width, load, store, total, where_above, zeros_like


@inline
def _offset(positions: np.ndarray, node: int, other: int) -> tuple[float, float, float, float]:
    x = positions[other, 0] - positions[node, 0]
    y = positions[other, 1] - positions[node, 1]
    z = positions[other, 2] - positions[node, 2]
    return x, y, z, np.sqrt(x * x + y * y + z * z + float32(SOFTENING))


@inline
def _shift(positions: np.ndarray, node: int, x: float, y: float, z: float) -> None:
    positions[node, 0] += x
    positions[node, 1] += y
    positions[node, 2] += z


@inline
def _relu(lanes: np.ndarray) -> np.ndarray:
    return where_above(lanes, 0, lanes, 0)


@kernel
def exchange(
    width: Width,
    pair: np.ndarray,
    edge: np.ndarray,
    gate: np.ndarray,
    positions: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    received: np.ndarray,
    moved: np.ndarray,
) -> None:
    """Adds the moves to `moved`, unless that is empty."""
    slope, bias, gate_weights, gate_bias = (
        load(edge, 0, width),
        load(edge, 1, width),
        load(gate, 0, width),
        gate[-1],
    )
    for node in range(len(neighbours)):
        own = load(pair, 2 * node, width) + bias
        inbox = zeros_like(own)
        move_x = move_y = move_z = float32(0)
        for column in range(neighbours.shape[1]):
            other, weight = uint32(neighbours[node, column]), weights[node, column]
            x, y, z, distance = _offset(positions, node, other)
            message = _relu(own + load(pair, 2 * other + 1, width) + distance * slope)
            inbox += weight * message
            if len(moved):
                pull = weight * (total(message * gate_weights) + gate_bias)
                move_x, move_y, move_z = move_x + pull * x, move_y + pull * y, move_z + pull * z
        store(received, node, inbox)
        if len(moved):
            _shift(moved, node, move_x, move_y, move_z)


@kernel
def exchange_gradients(
    width: Width,
    pair: np.ndarray,
    edge: np.ndarray,
    gate: np.ndarray,
    positions: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    d_received: np.ndarray,
    d_moved: np.ndarray,
    d_pair: np.ndarray,
    d_edge: np.ndarray,
    d_gate: np.ndarray,
    d_positions: np.ndarray,
) -> None:
    """Adds to the last four. `d_moved` is empty if nothing moved, and `d_positions` if it is not wanted."""
    slope, bias, gate_weights, gate_bias = (
        load(edge, 0, width),
        load(edge, 1, width),
        load(gate, 0, width),
        gate[-1],
    )
    for node in range(len(neighbours)):
        own, d_inbox = load(pair, 2 * node, width) + bias, load(d_received, node, width)
        d_own = d_slope = d_gate_weights = zeros_like(own)
        d_gate_bias = float32(0)
        for column in range(neighbours.shape[1]):
            other, weight = uint32(neighbours[node, column]), weights[node, column]
            x, y, z, distance = _offset(positions, node, other)
            message = _relu(own + load(pair, 2 * other + 1, width) + distance * slope)
            d_message = weight * d_inbox
            if len(d_moved):
                d_pull = weight * (d_moved[node, 0] * x + d_moved[node, 1] * y + d_moved[node, 2] * z)
                d_message += d_pull * gate_weights
                d_gate_weights += d_pull * message
                d_gate_bias += d_pull
            d_sum = where_above(message, 0, d_message, 0)
            d_own += d_sum
            d_slope += distance * d_sum
            _accumulate(d_pair, 2 * other + 1, d_sum, width)
            if len(d_positions):
                stretch = total(d_sum * slope) / distance
                x, y, z = stretch * x, stretch * y, stretch * z
                if len(d_moved):
                    pull = weight * (total(message * gate_weights) + gate_bias)
                    x, y, z = (
                        x + pull * d_moved[node, 0],
                        y + pull * d_moved[node, 1],
                        z + pull * d_moved[node, 2],
                    )
                _shift(d_positions, other, x, y, z)
                _shift(d_positions, node, -x, -y, -z)
        store(d_pair, 2 * node, d_own)
        _accumulate(d_edge, 0, d_slope, width)
        _accumulate(d_edge, 1, d_own, width)
        _accumulate(d_gate, 0, d_gate_weights, width)
        d_gate[-1] += d_gate_bias


@inline
def _accumulate(array: np.ndarray, row: int, lanes: np.ndarray, width: Width) -> None:
    store(array, row, load(array, row, width) + lanes)


@kernel
def settle(
    width: Width,
    features: np.ndarray,
    biases: np.ndarray,
    starts: np.ndarray,
    normalised: np.ndarray,
    maxima: np.ndarray,
    scales: np.ndarray,
) -> None:
    bias = load(biases, 0, width)
    for graph in range(len(starts) - 1):
        first, end = starts[graph], starts[graph + 1]
        mean = squares = zeros_like(bias)
        for node in range(first, end):
            mean += _relu(load(features, node, width) + bias)
        mean = mean / (end - first)
        for node in range(first, end):
            centred = _relu(load(features, node, width) + bias) - mean
            squares += centred * centred
        scales[graph] = 1 / np.sqrt(total(squares) / (end - first) + NORM_FLOOR)
        greatest = zeros_like(bias) - np.inf
        for node in range(first, end):
            row = (_relu(load(features, node, width) + bias) - mean) * scales[graph]
            greatest = where_above(row, greatest, row, greatest)
            store(normalised, node, row)
        store(maxima, graph, greatest)


@kernel
def settle_gradients(
    width: Width,
    features: np.ndarray,
    biases: np.ndarray,
    starts: np.ndarray,
    normalised: np.ndarray,
    maxima: np.ndarray,
    scales: np.ndarray,
    d_normalised: np.ndarray,
    d_maxima: np.ndarray,
    d_features: np.ndarray,
    d_biases: np.ndarray,
) -> None:
    """`d_normalised` is empty if only the maxima were used. Nodes that tie for a maximum share its gradient."""
    bias = load(biases, 0, width)
    d_bias = zeros_like(bias)
    for graph in range(len(starts) - 1):
        first, end = starts[graph], starts[graph + 1]
        greatest, d_greatest = load(maxima, graph, width), load(d_maxima, graph, width)
        ties, d_total, alignment = zeros_like(bias), d_greatest, d_greatest * greatest
        for node in range(first, end):
            row = load(normalised, node, width)
            ties += where_above(greatest, row, 0, 1)
            if len(d_normalised):
                d_total += load(d_normalised, node, width)
                alignment += load(d_normalised, node, width) * row
        d_share, d_mean, shrink = d_greatest / ties, d_total / (end - first), total(alignment) / (end - first)
        for node in range(first, end):
            row = load(normalised, node, width)
            d_row = where_above(greatest, row, 0, d_share) - d_mean - shrink * row
            if len(d_normalised):
                d_row += load(d_normalised, node, width)
            d_row = where_above(load(features, node, width) + bias, 0, d_row * scales[graph], 0)
            store(d_features, node, d_row)
            d_bias += d_row
    store(d_biases, 0, d_bias)
