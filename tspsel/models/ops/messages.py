"""`plain.propagate` and its gradient, each in one pass that keeps an edge's message in registers."""

import numpy as np

from tspsel.jit import float32, kernel, uint32
from tspsel.models.ops.simd import Width, accumulate, load, store, total, where_above, zeros_like


@kernel
def propagate(
    width: Width,
    rectified: bool,
    terms: np.ndarray,
    edge: np.ndarray,
    gate: np.ndarray,
    lengths: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    senders: np.ndarray | None,
    received: np.ndarray,
    shifts: np.ndarray | None,
) -> None:
    """Sums the messages if `senders` is None. Otherwise takes maxima, and writes their columns (or -1) to `senders`."""
    slope, bias, gate_weights = load(edge, 0, width), load(edge, 1, width), load(gate, 0, width)
    parts, floor = terms.shape[1] // len(width), float32(0 if rectified else -np.inf)
    for node in range(len(neighbours)):
        base = bias + load(terms, 2 * node, width) if parts == 2 else bias
        aggregate = zeros_like(base)
        sender = aggregate - 1
        for column in range(neighbours.shape[1]):
            other, weight = uint32(neighbours[node, column]), weights[node, column]
            message = base + load(terms, parts * other + parts - 1, width) + lengths[node, column] * slope
            message = where_above(message, floor, message, floor)
            if senders is not None:
                sender = where_above(weight * message, aggregate, column, sender)
                aggregate = where_above(weight * message, aggregate, weight * message, aggregate)
            else:
                aggregate += weight * message
            if shifts is not None:
                shifts[node, column] = weight * (total(message * gate_weights) + gate[-1])
        store(received, node, aggregate)
        if senders is not None:
            store(senders, node, sender)


@kernel
def propagate_gradients(
    width: Width,
    rectified: bool,
    terms: np.ndarray,
    edge: np.ndarray,
    gate: np.ndarray,
    lengths: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    senders: np.ndarray | None,
    d_received: np.ndarray,
    d_shifts: np.ndarray | None,
    d_terms: np.ndarray,
    d_edge: np.ndarray,
    d_gate: np.ndarray,
    d_lengths: np.ndarray | None,
) -> None:
    """Adds to `d_terms`, `d_edge` and `d_gate`. Numba compiles away the parts whose arrays are None."""
    slope, bias, gate_weights = load(edge, 0, width), load(edge, 1, width), load(gate, 0, width)
    parts, floor = terms.shape[1] // len(width), float32(0 if rectified else -np.inf)
    for node in range(len(neighbours)):
        base = bias + load(terms, 2 * node, width) if parts == 2 else bias
        d_base = d_slope = d_gate_weights = zeros_like(base)
        d_gate_bias = float32(0)
        for column in range(neighbours.shape[1]):
            other, weight = uint32(neighbours[node, column]), weights[node, column]
            row, length = parts * other + parts - 1, lengths[node, column]
            message = base + load(terms, row, width) + length * slope
            d_message = weight * load(d_received, node, width)
            if senders is not None:
                miss = load(senders, node, width) - column
                d_message = where_above(miss * miss, 0, 0, d_message)
            if d_shifts is not None:
                d_shift = weight * d_shifts[node, column]
                d_message += d_shift * gate_weights
                d_gate_weights += d_shift * where_above(message, floor, message, floor)
                d_gate_bias += d_shift
            d_sum = where_above(message, floor, d_message, 0)
            d_base += d_sum
            d_slope += length * d_sum
            accumulate(d_terms, row, d_sum, width)
            if d_lengths is not None:
                d_lengths[node, column] = total(d_sum * slope)
        if parts == 2:
            store(d_terms, 2 * node, d_base)
        accumulate(d_edge, 0, d_slope, width)
        accumulate(d_edge, 1, d_base, width)
        if d_shifts is not None:
            accumulate(d_gate, 0, d_gate_weights, width)
            d_gate[-1] += d_gate_bias
