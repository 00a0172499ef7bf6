"""The layers, with the equation numbers of the geometric GNN paper. Each MLP has one layer.

A linear map of the concatenated features of an edge's two ends equals the sum of one map of each end. We compute
those maps once per node instead of once per edge. The parameters' names are keys of stored weights.
"""

import torch
from torch import Tensor, nn

from tspsel.models import ops
from tspsel.models.ops import GraphBatch, MessageRule


def _uniform(*shape: int, inputs: int) -> nn.Parameter:
    """A block of the weights of a linear layer with `inputs` inputs, initialised as torch would that whole layer."""
    return nn.Parameter((2 * torch.rand(shape) - 1) / inputs**0.5)


def _gate(width: int, moves: bool) -> nn.Parameter | None:
    """Weights that turn a message into a shift. They start small, as in EGNN, so that cities do not scatter."""
    return _uniform(width + 1, inputs=10_000 * width) if moves else None


class Layer(nn.Module):
    """Returns new (nodes, width) features, before `bias`, ReLU and PairNorm, and the graphs, whose nodes may move."""

    bias: nn.Parameter


class MpLayer(Layer):
    """Eq. 4 to 7."""

    def __init__(self, inputs: int, width: int, aggregation: str, moves: bool) -> None:
        super().__init__()
        self.rule = MessageRule(greatest=aggregation == "max")
        self.pair = _uniform(inputs, 2 * width, inputs=2 * inputs + 1)
        self.edge = _uniform(2, width, inputs=2 * inputs + 1)
        self.gate = _gate(width, moves)
        self.keep = _uniform(inputs, width, inputs=inputs + width)
        self.take = _uniform(width, width, inputs=inputs + width)
        self.bias = _uniform(width, inputs=inputs + width)

    def forward(self, features: Tensor, graphs: GraphBatch) -> tuple[Tensor, GraphBatch]:
        received, shifts = ops.propagate(features @ self.pair, self.edge, self.gate, graphs, self.rule)
        features = (features @ self.keep).addmm_(received, self.take)
        return features, graphs if shifts is None else ops.move(shifts, graphs)


class GineLayer(Layer):
    """Eq. 2, or Eq. 8 to 11 with `moves`. As in GINE, a linear map spreads the distance over the channels."""

    def __init__(self, width: int, aggregation: str, moves: bool, weighs_self: bool) -> None:
        super().__init__()
        self.rule = MessageRule(greatest=aggregation == "max")
        self.edge = _uniform(2, width, inputs=1)
        self.gate = _gate(width, moves)
        self.epsilon = nn.Parameter(torch.zeros(())) if weighs_self else None
        self.mix = _uniform(width, width, inputs=width)
        self.bias = _uniform(width, inputs=width)

    def forward(self, features: Tensor, graphs: GraphBatch) -> tuple[Tensor, GraphBatch]:
        received, shifts = ops.propagate(features, self.edge, self.gate, graphs, self.rule)
        summed = received + features if self.epsilon is None else received.addcmul(features, 1 + self.epsilon)
        return summed @ self.mix, graphs if shifts is None else ops.move(shifts, graphs)


class ConcatLayer(Layer):
    """Eq. 3, whose messages are [s_i, s_j, distance] without an MLP."""

    def __init__(self, inputs: int, width: int, aggregation: str) -> None:
        super().__init__()
        self.rule = MessageRule(greatest=aggregation == "max", rectified=False)
        self.keep, self.echo, self.take = (_uniform(inputs, width, inputs=3 * inputs + 1) for _ in range(3))
        self.span = _uniform(1, width, inputs=3 * inputs + 1)
        self.bias = _uniform(width, inputs=3 * inputs + 1)

    def forward(self, features: Tensor, graphs: GraphBatch) -> tuple[Tensor, GraphBatch]:
        others, _ = ops.propagate(features, features.new_zeros(2, features.shape[1]), None, graphs, self.rule)
        reduce = torch.amax if self.rule.greatest else torch.sum
        degrees, lengths = (reduce(table, 1, True) for table in (graphs.weights, graphs.weights * graphs.lengths))
        own = degrees * (features.relu() if self.rule.greatest else features)
        mapped = (features @ self.keep).addmm_(own, self.echo).addmm_(others, self.take).addmm_(lengths, self.span)
        return mapped, graphs


class GcnLayer(Layer):
    """Kipf and Welling's convolution: a sum over a node and its neighbours, scaled by both degrees."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.mix = _uniform(inputs, width, inputs=inputs)
        self.bias = _uniform(width, inputs=inputs)

    def forward(self, features: Tensor, graphs: GraphBatch) -> tuple[Tensor, GraphBatch]:
        scales = (1 + graphs.weights.sum(dim=1, keepdim=True)).rsqrt()
        sent = (features @ self.mix) * scales
        rule = MessageRule(greatest=False, rectified=False)
        received, _ = ops.propagate(sent, sent.new_zeros(2, sent.shape[1]), None, graphs, rule)
        return (received + sent) * scales, graphs


class _PointCloudLayer(Layer):
    """Each message is an MLP of [features, an offset]. A node applies a linear map to the maximum of its messages."""

    def __init__(self, inputs: int, offsets: int, width: int) -> None:
        super().__init__()
        self.feature = _uniform(inputs, width, inputs=inputs + offsets)
        self.offset = _uniform(offsets, width, inputs=inputs + offsets)
        self.message_bias = _uniform(width, inputs=inputs + offsets)
        self.mix = _uniform(width, width, inputs=width)
        self.bias = _uniform(width, inputs=width)

    def gather(self, terms: Tensor, graphs: GraphBatch) -> Tensor:
        edge = torch.stack([torch.zeros_like(self.message_bias), self.message_bias])
        return ops.propagate(terms, edge, None, graphs, MessageRule(greatest=True))[0] @ self.mix


class PointNetLayer(_PointCloudLayer):
    """Messages of [s_j, p_j - p_i]."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, 3, width)

    def forward(self, features: Tensor, graphs: GraphBatch) -> tuple[Tensor, GraphBatch]:
        placed = graphs.positions @ self.offset
        return self.gather(torch.cat([-placed, placed.addmm(features, self.feature)], dim=1), graphs), graphs


class EdgeLayer(_PointCloudLayer):
    """DGCNN's messages of [s_i, s_j - s_i]."""

    def __init__(self, inputs: int, width: int, rewires: bool) -> None:
        super().__init__(inputs, inputs, width)
        self.rewires = rewires

    def forward(self, features: Tensor, graphs: GraphBatch) -> tuple[Tensor, GraphBatch]:
        if self.rewires:
            graphs = graphs._replace(neighbours=ops.nearest(features, graphs), weights=torch.ones_like(graphs.weights))
        return self.gather(features @ torch.cat([self.feature - self.offset, self.offset], dim=1), graphs), graphs
