"""The graph operations over which models are written.

`plain` defines each in torch, and runs on any device. On a CPU, `fused` computes the same in one pass.
"""

from torch import Tensor

from tspsel.models.ops import fused, plain
from tspsel.models.ops.graphs import Graphs

__all__ = ["Graphs", "exchange", "settle"]


def exchange(
    pair: Tensor, edge: Tensor, gate: Tensor | None, positions: Tensor, graphs: Graphs, aggregation: str
) -> tuple[Tensor, Tensor]:
    if pair.is_cpu and aggregation == "sum":
        return fused.Exchange.apply(pair, edge, gate, positions, graphs)
    return plain.exchange(pair, edge, gate, positions, graphs, aggregation)


def settle(features: Tensor, bias: Tensor, graphs: Graphs) -> tuple[Tensor, Tensor]:
    return fused.Settle.apply(features, bias, graphs) if features.is_cpu else plain.settle(features, bias, graphs)
