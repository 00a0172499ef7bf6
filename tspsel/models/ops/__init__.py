"""The graph operations from which the nearest-neighbour networks are built.

`plain` defines each operation in torch, and runs on any device. On a CPU, `fused` computes the same result faster.
"""

from torch import Tensor

from tspsel.models.ops import fused, plain
from tspsel.models.ops.graphs import GraphBatch, MessageRule

__all__ = ["GraphBatch", "MessageRule", "move", "nearest", "propagate", "relu_pairnorm"]


def propagate(
    terms: Tensor, edge: Tensor, gate: Tensor | None, graphs: GraphBatch, rule: MessageRule
) -> tuple[Tensor, Tensor | None]:
    if terms.is_cpu:
        return fused.Propagate.apply(terms, edge, gate, graphs.lengths, graphs, rule)
    return plain.propagate(terms, edge, gate, graphs, rule)


def move(shifts: Tensor, graphs: GraphBatch) -> GraphBatch:
    if shifts.is_cpu:
        positions, lengths = fused.Move.apply(graphs.positions, shifts, graphs.neighbours)
        return graphs._replace(positions=positions, lengths=lengths)
    return plain.move(shifts, graphs)


def relu_pairnorm(features: Tensor, bias: Tensor, graphs: GraphBatch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    return (fused.ReluPairNorm.apply if features.is_cpu else plain.relu_pairnorm)(features, bias, graphs)


def nearest(features: Tensor, graphs: GraphBatch) -> Tensor:
    return fused.nearest(features, graphs) if features.is_cpu else plain.nearest(features, graphs)
