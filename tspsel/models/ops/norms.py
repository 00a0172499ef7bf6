"""`plain.relu_pairnorm` and its gradient, as kernels."""

import numpy as np

from tspsel.jit import kernel
from tspsel.models.ops.graphs import NORM_EPSILON
from tspsel.models.ops.simd import Width, load, relu, store, total, where_above, zeros_like


@kernel
def relu_pairnorm(
    width: Width,
    features: np.ndarray,
    biases: np.ndarray,
    starts: np.ndarray,
    normalised: np.ndarray,
    maxima: np.ndarray,
    means: np.ndarray,
    scales: np.ndarray,
) -> None:
    bias = load(biases, 0, width)
    for graph in range(len(starts) - 1):
        first, end = starts[graph], starts[graph + 1]
        mean = squares = zeros_like(bias)
        for node in range(first, end):
            mean += relu(load(features, node, width) + bias)
        mean = mean / (end - first)
        store(means, graph, mean)
        for node in range(first, end):
            centred = relu(load(features, node, width) + bias) - mean
            squares += centred * centred
        scales[graph] = 1 / np.sqrt(total(squares) / (end - first) + NORM_EPSILON)
        greatest = zeros_like(bias) - np.inf
        for node in range(first, end):
            row = (relu(load(features, node, width) + bias) - mean) * scales[graph]
            greatest = where_above(row, greatest, row, greatest)
            store(normalised, node, row)
        store(maxima, graph, greatest)


@kernel
def relu_pairnorm_gradients(
    width: Width,
    features: np.ndarray,
    biases: np.ndarray,
    starts: np.ndarray,
    normalised: np.ndarray,
    maxima: np.ndarray,
    scales: np.ndarray,
    d_normalised: np.ndarray | None,
    d_maxima: np.ndarray,
    d_means: np.ndarray,
    d_scales: np.ndarray,
    d_features: np.ndarray,
    d_biases: np.ndarray,
) -> None:
    """`d_normalised` is None if only the maxima were used. Nodes that tie for a maximum share its gradient."""
    bias = load(biases, 0, width)
    d_bias = zeros_like(bias)
    for graph in range(len(starts) - 1):
        first, end = starts[graph], starts[graph + 1]
        greatest, d_greatest = load(maxima, graph, width), load(d_maxima, graph, width)
        ties, d_total, alignment = zeros_like(bias), d_greatest, d_greatest * greatest
        for node in range(first, end):
            row = load(normalised, node, width)
            ties += where_above(greatest, row, 0, 1)
            if d_normalised is not None:
                d_total += load(d_normalised, node, width)
                alignment += load(d_normalised, node, width) * row
        d_share, d_mean = d_greatest / ties, (d_total - load(d_means, graph, width) / scales[graph]) / (end - first)
        shrink = (total(alignment) + d_scales[graph] * scales[graph]) / (end - first)
        for node in range(first, end):
            row = load(normalised, node, width)
            d_row = where_above(greatest, row, 0, d_share) - d_mean - shrink * row
            if d_normalised is not None:
                d_row += load(d_normalised, node, width)
            d_row = where_above(load(features, node, width) + bias, 0, d_row * scales[graph], 0)
            store(d_features, node, d_row)
            d_bias += d_row
    store(d_biases, 0, d_bias)
