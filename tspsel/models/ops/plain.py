"""The definition of each graph operation."""

import torch
from torch import Tensor

from tspsel.models.ops.graphs import NORM_FLOOR, SOFTENING, Graphs, Rule


def exchange(
    terms: Tensor, edge: Tensor, gate: Tensor | None, graphs: Graphs, rule: Rule
) -> tuple[Tensor, Tensor | None]:
    """Sends a message along each edge. Returns what each node receives, and (nodes, k) pulls along its edges.

    `terms` is (nodes, width), a node's term in the messages that it sends, or (nodes, 2 * width), with its term in
    those that it receives first. `edge` is (2, width): the slope in the distance, and the bias. `gate` is
    (width + 1): the weights and bias that turn a message into a pull, or None for no pulls.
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


def move(pulls: Tensor, graphs: Graphs) -> Graphs:
    """Moves each node along its edges, by one scalar for each, and measures the edges again."""

    def offsets(positions: Tensor) -> Tensor:
        return positions[graphs.neighbours] - positions[:, None]  # (nodes, k, 3)

    moved = graphs.positions + (pulls[:, :, None] * offsets(graphs.positions)).sum(dim=1)
    return graphs._replace(positions=moved, lengths=(offsets(moved).square().sum(dim=2) + SOFTENING).sqrt())


@torch.no_grad()
def nearest(features: Tensor, graphs: Graphs) -> Tensor:
    """A table of each node's nearest in its own graph by features, itself first and again if the graph is small."""
    count, tables, start = graphs.neighbours.shape[1], [], 0
    for rows in features.split(graphs.sizes):
        found = torch.cdist(rows, rows).topk(min(count, len(rows)), largest=False).indices + start
        tables.append(torch.cat([found, found[:, :1].expand(-1, count - found.shape[1])], dim=1))
        start += len(rows)
    return torch.cat(tables)


def settle(features: Tensor, bias: Tensor, graphs: Graphs) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Bias, ReLU, and PairNorm within each graph.

    Also returns each graph's greatest value in each channel, and the means and the one scale that PairNorm took out.
    """
    sizes = graphs.starts.diff()
    graph = torch.repeat_interleave(sizes, output_size=len(features))

    def mean(rows: Tensor) -> Tensor:
        return rows.new_zeros(len(sizes), rows.shape[1]).index_add(0, graph, rows) / sizes[:, None]

    active = (features + bias).relu()
    means = mean(active)
    centred = active - means[graph]
    scales = (mean(centred.square().sum(dim=1, keepdim=True)) + NORM_FLOOR).rsqrt()
    normalised = centred * scales[graph]
    lowest = torch.full_like(means, -torch.inf)
    maxima = lowest.scatter_reduce(0, graph[:, None].expand_as(features), normalised, "amax")
    return normalised, maxima, means, scales[:, 0]
