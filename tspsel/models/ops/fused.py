"""Hands CPU tensors to the kernels, and their gradients to autograd."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tspsel.models.ops import messages, motion, norms, search
from tspsel.models.ops.graphs import Graphs, Rule
from tspsel.models.ops.lanes import width_of


def _run(kernel: Callable[..., None], width: int, *arguments: Tensor | bool | None) -> None:
    """Autograd is off in a function's own passes, so tensors show their memory without being detached."""
    kernel(width_of(width), *[np.ascontiguousarray(a.numpy()) if isinstance(a, Tensor) else a for a in arguments])


class Exchange(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, terms: Tensor, edge: Tensor, gate: Tensor | None, lengths: Tensor, graphs: Graphs, rule: Rule
    ) -> tuple[Tensor, Tensor | None]:
        width, ctx.rectified = edge.shape[1], rule.rectified
        received, pulls = terms.new_empty(len(terms), width), None if gate is None else torch.empty_like(lengths)
        senders = torch.empty_like(received) if rule.greatest else None
        given = terms, edge, edge[0] if gate is None else gate, lengths, graphs.neighbours, graphs.weights, senders
        _run(messages.exchange, width, rule.rectified, *given, received, pulls)
        ctx.save_for_backward(*given)
        return received, pulls

    @staticmethod
    def backward(ctx: Any, d_received: Tensor, d_pulls: Tensor | None) -> tuple[Tensor | None, ...]:
        given = ctx.saved_tensors
        d_terms, d_edge, d_gate = map(torch.zeros_like, given[:3])
        d_lengths = torch.empty_like(given[3]) if ctx.needs_input_grad[3] else None
        results = d_terms, d_edge, d_gate, d_lengths
        _run(messages.exchange_gradients, d_edge.shape[1], ctx.rectified, *given, d_received, d_pulls, *results)
        return d_terms, d_edge, None if d_pulls is None else d_gate, d_lengths, None, None


class Move(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, positions: Tensor, pulls: Tensor, neighbours: Tensor) -> tuple[Tensor, Tensor]:
        results = torch.empty_like(positions), torch.empty_like(pulls)
        _run(motion.move, positions.shape[1], positions, pulls, neighbours, *results)
        ctx.save_for_backward(positions, pulls, neighbours, *results)
        return results

    @staticmethod
    def backward(ctx: Any, d_moved: Tensor, d_lengths: Tensor) -> tuple[Tensor | None, ...]:
        saved = positions, pulls, *_ = ctx.saved_tensors
        d_positions, d_pulls = torch.empty_like(positions) if ctx.needs_input_grad[0] else None, torch.empty_like(pulls)
        d_moved = d_moved.clone(memory_format=torch.contiguous_format)
        _run(motion.move_gradients, positions.shape[1], *saved, d_moved, d_lengths, d_positions, d_pulls)
        return d_positions, d_pulls, None


@torch.no_grad()
def nearest(features: Tensor, graphs: Graphs) -> Tensor:
    table, gaps = torch.empty_like(graphs.neighbours), features.new_empty(graphs.neighbours.shape[1])
    _run(search.nearest, features.shape[1], features, graphs.starts, gaps, table)
    return table


class Settle(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, bias: Tensor, graphs: Graphs) -> tuple[Tensor, ...]:
        count, width = len(graphs.sizes), len(bias)
        results = tuple(map(features.new_empty, (features.shape, (count, width), (count, width), (count,))))
        _run(norms.settle, width, features, bias, graphs.starts, *results)
        ctx.save_for_backward(features, bias, graphs.starts, *results)
        ctx.set_materialize_grads(False)
        return results

    @staticmethod
    def backward(ctx: Any, d_normalised: Tensor | None, *d_pooled: Tensor | None) -> tuple[Tensor | None, ...]:
        features, bias, starts, normalised, maxima, means, scales = ctx.saved_tensors
        pairs = zip(d_pooled, (maxima, means, scales), strict=True)
        upstream = d_normalised, *(torch.zeros_like(result) if d is None else d for d, result in pairs)
        results = features.new_empty(features.shape), torch.empty_like(bias)
        _run(norms.settle_gradients, len(bias), features, bias, starts, normalised, maxima, scales, *upstream, *results)
        return *results, None
