"""The definition of each graph operation."""

import torch
from torch import Tensor

from tspsel.models.ops.graphs import DISTANCE_EPSILON, NORM_EPSILON, GraphBatch, MessageRule


def propagate(
    terms: Tensor, edge: Tensor, gate: Tensor | None, graphs: GraphBatch, rule: MessageRule
) -> tuple[Tensor, Tensor | None]:
    """Sends a message along each edge. Returns each node's aggregated messages, and the shifts for `move`.

    Args:
        terms: (nodes, width), what each node adds to the messages that it sends. With (nodes, 2 * width), that is
            the second half, and the first half is what it adds to the messages that it receives.
        edge: (2, width), the weights of an edge's length, and the bias.
        gate: (width + 1,), the weights and bias that turn a message into a shift, or None for no shifts.
    """
    width, weights = edge.shape[1], graphs.weights
    messages = terms[:, -width:][graphs.neighbours] + graphs.lengths[:, :, None] * edge[0] + edge[1]
    if terms.shape[1] > width:
        messages = messages + terms[:, None, :width]
    if rule.rectified:
        messages = messages.relu()
    weighted = weights[:, :, None] * messages  # (nodes, k, width)
    received = weighted.amax(dim=1).relu() if rule.greatest else weighted.sum(dim=1)
    return received, None if gate is None else weights * (messages @ gate[:-1] + gate[-1])


def move(shifts: Tensor, graphs: GraphBatch) -> GraphBatch:
    """Moves each node along its edges by the (nodes, k) shares in `shifts`, and measures the edges again."""

    def offsets(positions: Tensor) -> Tensor:
        return positions[graphs.neighbours] - positions[:, None]  # (nodes, k, 3)

    moved = graphs.positions + (shifts[:, :, None] * offsets(graphs.positions)).sum(dim=1)
    return graphs._replace(positions=moved, lengths=(offsets(moved).square().sum(dim=2) + DISTANCE_EPSILON).sqrt())


@torch.no_grad()
def nearest(features: Tensor, graphs: GraphBatch) -> Tensor:
    """Each node's k nearest nodes of its graph in feature space. The node itself comes first, and pads short rows."""
    count, tables, start = graphs.neighbours.shape[1], [], 0
    for rows in features.split(graphs.sizes):
        found = torch.cdist(rows, rows).topk(min(count, len(rows)), largest=False).indices + start
        tables.append(torch.cat([found, found[:, :1].expand(-1, count - found.shape[1])], dim=1))
        start += len(rows)
    return torch.cat(tables)


def relu_pairnorm(features: Tensor, bias: Tensor, graphs: GraphBatch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Adds the bias, and applies ReLU and then PairNorm within each graph.

    Returns the new features, each graph's maximum in each channel, and the means and the scale that PairNorm removed.
    """
    sizes = graphs.starts.diff()
    graph = torch.repeat_interleave(sizes, output_size=len(features))

    def mean(rows: Tensor) -> Tensor:
        return rows.new_zeros(len(sizes), rows.shape[1]).index_add(0, graph, rows) / sizes[:, None]

    active = (features + bias).relu()
    means = mean(active)
    centred = active - means[graph]
    scales = (mean(centred.square().sum(dim=1, keepdim=True)) + NORM_EPSILON).rsqrt()
    normalised = centred * scales[graph]
    lowest = torch.full_like(means, -torch.inf)
    maxima = lowest.scatter_reduce(0, graph[:, None].expand_as(features), normalised, "amax")
    return normalised, maxima, means, scales[:, 0]
