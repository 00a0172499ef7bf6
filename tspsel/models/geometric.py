"""MP-GE, as Eq. 4 to 7 and Figure 1 of the geometric GNN paper give it. Each MLP has one layer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tspsel.models import ops
from tspsel.models.contract import Arrays
from tspsel.models.network import Network
from tspsel.models.ops import Graphs


def _uniform(*shape: int, inputs: int) -> nn.Parameter:
    """Part of a linear layer with this many inputs, initialised as torch would the whole."""
    return nn.Parameter((2 * torch.rand(shape) - 1) / inputs**0.5)


class MpGeLayer(nn.Module):
    """A linear map of [s_i, s_j, distance] is a sum of three, and two of those are made once a node, not an edge."""

    def __init__(self, inputs: int, width: int, aggregation: str, moves: bool) -> None:
        super().__init__()
        self.aggregation = aggregation
        self.pair = _uniform(inputs, 2 * width, inputs=2 * inputs + 1)
        self.edge = _uniform(2, width, inputs=2 * inputs + 1)
        # Small at first, as in EGNN, so that early steps do not scatter the cities.
        self.gate = _uniform(width + 1, inputs=10_000 * width) if moves else None
        self.keep = _uniform(inputs, width, inputs=inputs + width)
        self.take = _uniform(width, width, inputs=inputs + width)
        self.bias = _uniform(width, inputs=inputs + width)

    def forward(self, features: Tensor, positions: Tensor, graphs: Graphs) -> tuple[Tensor, Tensor, Tensor]:
        """New (nodes, width) features, new positions, and the (graphs, width) maxima of the features."""
        messages, positions = ops.exchange(
            features @ self.pair, self.edge, self.gate, positions, graphs, self.aggregation
        )
        features, maxima = ops.settle((features @ self.keep).addmm_(messages, self.take), self.bias, graphs)
        return features, positions, maxima


class GeometricNetwork(Network):
    def __init__(self, steps: int, width: int, layers: int, aggregation: str, dropout: float, outputs: int) -> None:
        super().__init__()
        # Nothing reads the positions after the last layer, so it does not move them.
        self.layers = nn.ModuleList(
            MpGeLayer(width if depth else steps, width, aggregation, moves=depth < layers - 1)
            for depth in range(layers)
        )
        self.head = nn.Sequential(
            nn.Linear(layers * width + 1, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, outputs)
        )

    def size(self, example: Arrays) -> int:
        return len(example["positions"])

    def forward(self, examples: Sequence[Arrays]) -> Tensor:
        graphs = Graphs.stack(examples, like=next(self.parameters()))
        features, positions = graphs.encoding, graphs.positions
        # Pooled features do not show a graph's size, on which running times depend most.
        readings = [(graphs.starts.diff().to(features.dtype)[:, None] / 200).log()]
        for layer in self.layers:
            features, positions, maxima = layer(features, positions, graphs)
            readings.append(maxima)
        return self.head(torch.cat(readings, dim=1))
