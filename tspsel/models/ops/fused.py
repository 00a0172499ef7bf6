"""Hands CPU tensors to the kernels, and their gradients to autograd."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tspsel.models.ops import messages, motion, norms, search
from tspsel.models.ops.graphs import GraphBatch, MessageRule
from tspsel.models.ops.simd import width_of


def _run(kernel: Callable[..., None], width: int, *arguments: Tensor | bool | None) -> None:
    """Autograd is off inside `forward` and `backward`, so `numpy()` works there without detaching the tensors."""
    kernel(width_of(width), *[np.ascontiguousarray(a.numpy()) if isinstance(a, Tensor) else a for a in arguments])


class Propagate(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        terms: Tensor,
        edge: Tensor,
        gate: Tensor | None,
        lengths: Tensor,
        graphs: GraphBatch,
        rule: MessageRule,
    ) -> tuple[Tensor, Tensor | None]:
        width, ctx.rectified = edge.shape[1], rule.rectified
        received, shifts = terms.new_empty(len(terms), width), None if gate is None else torch.empty_like(lengths)
        senders = torch.empty_like(received) if rule.greatest else None
        given = terms, edge, edge[0] if gate is None else gate, lengths, graphs.neighbours, graphs.weights, senders
        _run(messages.propagate, width, rule.rectified, *given, received, shifts)
        ctx.save_for_backward(*given)
        return received, shifts

    @staticmethod
    def backward(ctx: Any, d_received: Tensor, d_shifts: Tensor | None) -> tuple[Tensor | None, ...]:
        given = ctx.saved_tensors
        d_terms, d_edge, d_gate = map(torch.zeros_like, given[:3])
        d_lengths = torch.empty_like(given[3]) if ctx.needs_input_grad[3] else None
        results = d_terms, d_edge, d_gate, d_lengths
        _run(messages.propagate_gradients, d_edge.shape[1], ctx.rectified, *given, d_received, d_shifts, *results)
        return d_terms, d_edge, None if d_shifts is None else d_gate, d_lengths, None, None


class Move(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, positions: Tensor, shifts: Tensor, neighbours: Tensor) -> tuple[Tensor, Tensor]:
        results = torch.empty_like(positions), torch.empty_like(shifts)
        _run(motion.move, positions.shape[1], positions, shifts, neighbours, *results)
        ctx.save_for_backward(positions, shifts, neighbours, *results)
        return results

    @staticmethod
    def backward(ctx: Any, d_moved: Tensor, d_lengths: Tensor) -> tuple[Tensor | None, ...]:
        saved = positions, shifts, *_ = ctx.saved_tensors
        d_positions, d_shifts = (
            torch.empty_like(positions) if ctx.needs_input_grad[0] else None,
            torch.empty_like(shifts),
        )
        d_moved = d_moved.clone(memory_format=torch.contiguous_format)
        _run(motion.move_gradients, positions.shape[1], *saved, d_moved, d_lengths, d_positions, d_shifts)
        return d_positions, d_shifts, None


@torch.no_grad()
def nearest(features: Tensor, graphs: GraphBatch) -> Tensor:
    table, distances = torch.empty_like(graphs.neighbours), features.new_empty(graphs.neighbours.shape[1])
    _run(search.nearest, features.shape[1], features, graphs.starts, distances, table)
    return table


class ReluPairNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, bias: Tensor, graphs: GraphBatch) -> tuple[Tensor, ...]:
        count, width = len(graphs.sizes), len(bias)
        results = tuple(map(features.new_empty, (features.shape, (count, width), (count, width), (count,))))
        _run(norms.relu_pairnorm, width, features, bias, graphs.starts, *results)
        ctx.save_for_backward(features, bias, graphs.starts, *results)
        ctx.set_materialize_grads(False)
        return results

    @staticmethod
    def backward(ctx: Any, d_normalised: Tensor | None, *d_pooled: Tensor | None) -> tuple[Tensor | None, ...]:
        features, bias, starts, normalised, maxima, means, scales = ctx.saved_tensors
        pairs = zip(d_pooled, (maxima, means, scales), strict=True)
        upstream = d_normalised, *(torch.zeros_like(result) if d is None else d for d, result in pairs)
        given = features, bias, starts, normalised, maxima, scales
        results = features.new_empty(features.shape), torch.empty_like(bias)
        _run(norms.relu_pairnorm_gradients, len(bias), *given, *upstream, *results)
        return *results, None
