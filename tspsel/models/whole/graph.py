"""PyTorch Geometric's layers, a pooling and a head."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric import nn as pyg

from tspsel.graphs.whole import EIGENVECTORS, WALK_STEPS
from tspsel.models.contract import Arrays
from tspsel.models.network import Network, small_head

_EDGES_PER_NODE = 15
_NORM_EPSILON = 0.05
"""All cities look alike to a layer that ignores edge costs. A smaller value lets batch norm magnify tiny changes."""


def _convolution(kind: str, width: int, heads: int) -> nn.Module:
    if kind in ("gin", "gine"):
        mlp = nn.Sequential(
            nn.Linear(width, width), nn.BatchNorm1d(width, _NORM_EPSILON), nn.ReLU(), nn.Linear(width, width)
        )
        return pyg.GINConv(mlp) if kind == "gin" else pyg.GINEConv(mlp)
    if kind in ("gat", "gatv2"):
        return (pyg.GATConv if kind == "gat" else pyg.GATv2Conv)(width, width // heads, heads)
    return (pyg.GCNConv if kind == "gcn" else pyg.SAGEConv)(width, width)


def _on_two_scales(costs: Tensor) -> Tensor:
    """(edges, 2) costs on a linear and a log scale. Only the latter separates the few cheap edges that tours use."""
    return torch.stack([4 * costs - 2, 2 * (64 * costs).asinh() - 7.7], dim=1)


class _Residual(nn.Module):
    def __init__(self, convolution: nn.Module, width: int) -> None:
        super().__init__()
        self.convolution, self.norm = convolution, nn.BatchNorm1d(width, _NORM_EPSILON)

    def forward(self, features: Tensor, edges: Tensor, _: Tensor, **links: Tensor) -> Tensor:
        return features + self.norm(self.convolution(features, edges, **links)).relu()


class GraphNetwork(Network):
    def __init__(
        self, kind: str, width: int, layers: int, heads: int, encodings: list[str], global_attention: bool, outputs: int
    ) -> None:
        super().__init__()
        self.nodes = nn.Linear(3, width)
        self.links = nn.Linear(2, width) if kind == "gine" else None
        self.eigenvectors = nn.Linear(EIGENVECTORS, width) if "lappe" in encodings else None
        self.walks = nn.Linear(WALK_STEPS, width) if "rwse" in encodings else None
        convolutions = [_convolution(kind, width, heads) for _ in range(layers)]
        self.layers = nn.ModuleList(
            pyg.GPSConv(width, local, heads, norm="layer_norm", norm_kwargs={"mode": "node"})
            if global_attention
            else _Residual(local, width)
            for local in convolutions
        )
        self.head = small_head(2 * width, width, outputs)

    def size(self, example: Arrays) -> int:
        return int(example["size"])

    def memory_in_nodes(self, example: Arrays) -> int:
        return max(len(example["nodes"]), len(example["links"]) // _EDGES_PER_NODE)

    def embed(self, examples: Sequence[Arrays]) -> Tensor:
        like, sizes = self.nodes.weight, [len(example["nodes"]) for example in examples]

        def stacked(name: str) -> Tensor:
            return torch.from_numpy(np.concatenate([example[name] for example in examples])).to(like)

        shifted = [example["edges"] + start for example, start in zip(examples, np.cumsum([0, *sizes]), strict=False)]
        edges = torch.from_numpy(np.hstack(shifted)).to(like.device)
        graph = torch.from_numpy(np.arange(len(sizes)).repeat(sizes)).to(like.device)
        # Costs are spread about evenly from 0 to 1, which this turns into a mean of 0 and a variance of about 1.
        features = self.nodes(4 * stacked("nodes") - 2)
        links = {} if self.links is None else {"edge_attr": self.links(_on_two_scales(stacked("links")))}
        if self.eigenvectors is not None:
            signs = torch.randn(len(sizes), EIGENVECTORS).sign().to(like)[graph] if self.training else 1
            features = features + self.eigenvectors(stacked("eigenvectors") * signs)  # The signs are arbitrary.
        if self.walks is not None:
            features = features + self.walks(10 * stacked("walks"))
        for layer in self.layers:
            features = layer(features, edges, graph, **links)
        poolings = pyg.global_mean_pool, pyg.global_max_pool
        return torch.cat([pool(features, graph, len(sizes)) for pool in poolings], dim=1)
