"""The graph operations over which models are written.

`plain` defines each in torch, and runs on any device. On a CPU, `fused` computes the same in one pass.
"""

from torch import Tensor

from tspsel.models.ops import fused, plain
from tspsel.models.ops.graphs import Graphs, Rule

__all__ = ["Graphs", "Rule", "exchange", "move", "nearest", "settle"]


def exchange(
    terms: Tensor, edge: Tensor, gate: Tensor | None, graphs: Graphs, rule: Rule
) -> tuple[Tensor, Tensor | None]:
    if terms.is_cpu:
        return fused.Exchange.apply(terms, edge, gate, graphs.lengths, graphs, rule)
    return plain.exchange(terms, edge, gate, graphs, rule)


def move(pulls: Tensor, graphs: Graphs) -> Graphs:
    if pulls.is_cpu:
        positions, lengths = fused.Move.apply(graphs.positions, pulls, graphs.neighbours)
        return graphs._replace(positions=positions, lengths=lengths)
    return plain.move(pulls, graphs)


def settle(features: Tensor, bias: Tensor, graphs: Graphs) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    return fused.Settle.apply(features, bias, graphs) if features.is_cpu else plain.settle(features, bias, graphs)


def nearest(features: Tensor, graphs: Graphs) -> Tensor:
    return fused.nearest(features, graphs) if features.is_cpu else plain.nearest(features, graphs)
