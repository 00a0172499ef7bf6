"""`plain.exchange` and its gradient, each in one pass that keeps an edge's message in registers."""

import numpy as np

from tspsel.jit import float32, kernel, uint32
from tspsel.models.ops.lanes import Width, accumulate, load, store, total, where_above, zeros_like


@kernel
def exchange(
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
    pulls: np.ndarray | None,
) -> None:
    """Sums if `senders` is None. Otherwise that gets the column of each greatest message, or -1."""
    slope, bias, gate_weights = load(edge, 0, width), load(edge, 1, width), load(gate, 0, width)
    parts, floor = terms.shape[1] // len(width), float32(0 if rectified else -np.inf)
    for node in range(len(neighbours)):
        own = bias + load(terms, 2 * node, width) if parts == 2 else bias
        inbox = zeros_like(own)
        sender = inbox - 1
        for column in range(neighbours.shape[1]):
            other, weight = uint32(neighbours[node, column]), weights[node, column]
            message = own + load(terms, parts * other + parts - 1, width) + lengths[node, column] * slope
            message = where_above(message, floor, message, floor)
            if senders is not None:
                sender = where_above(weight * message, inbox, column, sender)
                inbox = where_above(weight * message, inbox, weight * message, inbox)
            else:
                inbox += weight * message
            if pulls is not None:
                pulls[node, column] = weight * (total(message * gate_weights) + gate[-1])
        store(received, node, inbox)
        if senders is not None:
            store(senders, node, sender)


@kernel
def exchange_gradients(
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
    d_pulls: np.ndarray | None,
    d_terms: np.ndarray,
    d_edge: np.ndarray,
    d_gate: np.ndarray,
    d_lengths: np.ndarray | None,
) -> None:
    """Adds to `d_terms`, `d_edge` and `d_gate`. Numba compiles away the parts whose arrays are None."""
    slope, bias, gate_weights = load(edge, 0, width), load(edge, 1, width), load(gate, 0, width)
    parts, floor = terms.shape[1] // len(width), float32(0 if rectified else -np.inf)
    for node in range(len(neighbours)):
        own = bias + load(terms, 2 * node, width) if parts == 2 else bias
        d_own = d_slope = d_gate_weights = zeros_like(own)
        d_gate_bias = float32(0)
        for column in range(neighbours.shape[1]):
            other, weight = uint32(neighbours[node, column]), weights[node, column]
            row, length = parts * other + parts - 1, lengths[node, column]
            message = own + load(terms, row, width) + length * slope
            d_message = weight * load(d_received, node, width)
            if senders is not None:
                miss = load(senders, node, width) - column
                d_message = where_above(miss * miss, 0, 0, d_message)
            if d_pulls is not None:
                d_pull = weight * d_pulls[node, column]
                d_message += d_pull * gate_weights
                d_gate_weights += d_pull * where_above(message, floor, message, floor)
                d_gate_bias += d_pull
            d_sum = where_above(message, floor, d_message, 0)
            d_own += d_sum
            d_slope += length * d_sum
            accumulate(d_terms, row, d_sum, width)
            if d_lengths is not None:
                d_lengths[node, column] = total(d_sum * slope)
        if parts == 2:
            store(d_terms, 2 * node, d_own)
        accumulate(d_edge, 0, d_slope, width)
        accumulate(d_edge, 1, d_own, width)
        if d_pulls is not None:
            accumulate(d_gate, 0, d_gate_weights, width)
            d_gate[-1] += d_gate_bias
