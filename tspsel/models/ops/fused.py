"""Hands CPU tensors to the kernels, and their gradients to autograd."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tspsel.models.ops import kernels
from tspsel.models.ops.graphs import Graphs
from tspsel.models.ops.lanes import width_of


def _run(kernel: Callable[..., None], width: int, *tensors: Tensor) -> None:
    kernel(width_of(width), *(tensor.detach().contiguous().numpy() for tensor in tensors))


class Exchange(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, pair: Tensor, edge: Tensor, gate: Tensor | None, positions: Tensor, graphs: Graphs
    ) -> tuple[Tensor, Tensor]:
        width = edge.shape[1]
        ctx.moves = gate is not None
        given = (
            pair,
            edge,
            edge.new_zeros(width + 1) if gate is None else gate,
            positions,
            graphs.neighbours,
            graphs.weights,
        )
        received, moved = pair.new_empty(len(pair), width), positions.clone()
        _run(kernels.exchange, width, *given, received, moved if ctx.moves else moved[:0])
        ctx.save_for_backward(*given)
        return received, moved

    @staticmethod
    def backward(ctx: Any, d_received: Tensor, d_moved: Tensor) -> tuple[Tensor | None, ...]:
        given = ctx.saved_tensors
        d_pair, d_edge, d_gate = map(torch.zeros_like, given[:3])
        wanted = ctx.needs_input_grad[3]
        d_positions = (d_moved if wanted else d_moved[:0]).clone(memory_format=torch.contiguous_format)
        upstream = (d_received, d_moved if ctx.moves else d_moved[:0])
        _run(
            kernels.exchange_gradients,
            d_edge.shape[1],
            *given,
            *upstream,
            d_pair,
            d_edge,
            d_gate,
            d_positions,
        )
        return d_pair, d_edge, d_gate if ctx.moves else None, d_positions if wanted else None, None


class Settle(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, bias: Tensor, graphs: Graphs) -> tuple[Tensor, Tensor]:
        count, width = len(graphs.starts) - 1, len(bias)
        results = (
            features.new_empty(features.shape),
            features.new_empty(count, width),
            features.new_empty(count),
        )
        _run(kernels.settle, width, features, bias, graphs.starts, *results)
        ctx.save_for_backward(features, bias, graphs.starts, *results)
        ctx.set_materialize_grads(False)
        return results[:2]

    @staticmethod
    def backward(ctx: Any, d_normalised: Tensor | None, d_maxima: Tensor | None) -> tuple[Tensor | None, ...]:
        saved = features, bias, _, _, maxima, _ = ctx.saved_tensors
        d_features, d_bias = features.new_empty(features.shape), bias.new_empty(bias.shape)
        upstream = (
            features[:0] if d_normalised is None else d_normalised,
            torch.zeros_like(maxima) if d_maxima is None else d_maxima,
        )
        _run(kernels.settle_gradients, len(bias), *saved, *upstream, d_features, d_bias)
        return d_features, d_bias, None
