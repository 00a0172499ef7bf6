"""The definition of each graph operation."""

import torch
from torch import Tensor

from tspsel.models.ops.graphs import NORM_FLOOR, SOFTENING, Graphs


def exchange(
    pair: Tensor, edge: Tensor, gate: Tensor | None, positions: Tensor, graphs: Graphs, aggregation: str
) -> tuple[Tensor, Tensor]:
    """Sends a message along each edge (Eq. 4), aggregates them (Eq. 5), and moves the nodes (Eq. 6).

    `pair` is (nodes, 2 * width): a node's term in the messages that it receives, then in those that it sends.
    `edge` is (2, width): the slope in the distance, and the bias. `gate` is (width + 1): the weights and bias of
    the one scalar that scales an edge's offset, or None to leave the nodes in place.
    """
    receiving, sending = pair.chunk(2, dim=1)
    weights = graphs.weights[:, :, None]
    offsets = positions[graphs.neighbours] - positions[:, None]  # (nodes, k, 3)
    distances = (offsets.square().sum(dim=2, keepdim=True) + SOFTENING).sqrt()
    messages = (receiving[:, None] + sending[graphs.neighbours] + distances * edge[0] + edge[1]).relu()
    if gate is not None:
        positions = positions + (weights * offsets * (messages @ gate[:-1, None] + gate[-1])).sum(dim=1)
    weighted = weights * messages
    return weighted.sum(dim=1) if aggregation == "sum" else weighted.amax(dim=1), positions


def settle(features: Tensor, bias: Tensor, graphs: Graphs) -> tuple[Tensor, Tensor]:
    """Bias, ReLU, and PairNorm within each graph. Also returns each graph's greatest value in each channel."""
    sizes = graphs.starts.diff()
    graph = torch.repeat_interleave(sizes, output_size=len(features))

    def mean(rows: Tensor) -> Tensor:
        return (rows.new_zeros(len(sizes), rows.shape[1]).index_add(0, graph, rows) / sizes[:, None])[graph]

    active = (features + bias).relu()
    centred = active - mean(active)
    normalised = centred * (mean(centred.square().sum(dim=1, keepdim=True)) + NORM_FLOOR).rsqrt()
    lowest = features.new_full((len(sizes), features.shape[1]), -torch.inf)
    return normalised, lowest.scatter_reduce(0, graph[:, None].expand_as(features), normalised, "amax")
