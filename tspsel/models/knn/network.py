"""Figure 1 of the geometric GNN paper: layers with PairNorm, max pooling after each, and a head."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tspsel.models import ops
from tspsel.models.contract import Arrays
from tspsel.models.knn.layers import Layer
from tspsel.models.network import Network, small_head
from tspsel.models.ops import GraphBatch


class KnnNetwork(Network):
    def __init__(
        self, source: str, inputs: int | None, layers: list[Layer], width: int, full: bool, dropout: float, outputs: int
    ) -> None:
        """`source` names the input features. If `inputs` gives their width, a linear layer maps them to `width`."""
        super().__init__()
        self.source, self.full = source, full
        self.embedding = nn.Identity() if inputs is None else nn.Linear(inputs, width)
        self.layers = nn.ModuleList(layers)
        pooled_width = 1 + len(layers) * (2 * width + 1 if self.full else width)
        self.head = small_head(pooled_width, width, outputs, dropout)

    def size(self, example: Arrays) -> int:
        return len(example["neighbours"])

    def input_features(self, graphs: GraphBatch) -> Tensor:
        if self.source == "coordinates":  # In units of the RMS radius, whatever the size.
            sizes = graphs.starts.diff()
            return graphs.positions / sizes.repeat_interleave(sizes, output_size=len(graphs.positions)).sqrt()[:, None]
        return graphs.encoding if self.source == "rwpe" else torch.zeros_like(graphs.encoding)

    def embed(self, examples: Sequence[Arrays]) -> Tensor:
        like = next(self.parameters())
        graphs = GraphBatch.stack(examples, like)
        features = self.embedding(self.input_features(graphs))
        # Pooled features do not show a graph's size, on which running times depend most.
        pooled = [(graphs.starts.diff().to(like.dtype)[:, None] / 200).log()]
        for layer in self.layers:
            features, graphs = layer(features, graphs)
            features, maxima, means, scales = ops.relu_pairnorm(features, layer.get_parameter("bias"), graphs)
            pooled += [maxima / scales[:, None] + means, means, scales[:, None].log()] if self.full else [maxima]
        return torch.cat(pooled, dim=1)
