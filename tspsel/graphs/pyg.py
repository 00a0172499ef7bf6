"""Converts the graphs of `knn_graph` to a PyTorch Geometric data set."""

from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import numpy as np
import torch
from torch_geometric.data import Data, InMemoryDataset


def to_data(graph: Mapping[str, np.ndarray], dtype: torch.dtype = torch.float32, **extra: Any) -> Any:
    """Edges run from each neighbour to its node. Edges of weight 0 are left out."""
    nodes, columns = np.nonzero(graph["weights"])
    return Data(
        x=torch.from_numpy(graph["encoding"]).to(dtype),
        pos=torch.from_numpy(graph["positions"]).to(dtype),
        edge_index=torch.from_numpy(np.stack([graph["neighbours"][nodes, columns], nodes])),
        edge_weight=torch.from_numpy(graph["weights"][nodes, columns]).to(dtype),
        **{name: torch.tensor([value]) for name, value in extra.items()},
    )


def save_data_set(file: BinaryIO, graphs: Iterable[Any]) -> None:
    """Saves only dictionaries of tensors, which `torch.load(weights_only=True)` and `InMemoryDataset.load` read."""
    data, slices = InMemoryDataset.collate(list(graphs))
    torch.save((data.to_dict(), slices and dict(slices)), file)
