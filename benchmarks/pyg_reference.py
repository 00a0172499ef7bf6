"""MP-GE written the usual way, as PyG `MessagePassing` layers: the baseline for speed, and an oracle for tests."""

import torch
from torch import nn
from torch_geometric.nn import MessagePassing, PairNorm, global_max_pool
from torch_geometric.utils import scatter


def linear(weight, bias):
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.weight, layer.bias = nn.Parameter(weight.detach().clone()), nn.Parameter(bias.detach().clone())
    return layer


def as_linear_maps(layer, part=lambda parameter: parameter):
    """The (weight, bias) of each linear map in one of our layers, or with `part`, their gradients."""
    pair, edge = part(layer.pair), part(layer.edge)
    maps = {
        "send": (torch.cat([*pair.chunk(2, dim=1), edge[:1]]).T, edge[1]),
        "combine": (torch.cat([part(layer.keep), part(layer.take)]).T, part(layer.bias)),
    }
    if layer.gate is not None:
        maps["pull"] = (part(layer.gate)[None, :-1], part(layer.gate)[-1:])
    return maps


class Layer(MessagePassing):
    def __init__(self, ours):
        super().__init__(aggr=None)
        self.reduce = ours.aggregation
        self.maps = nn.ModuleDict({name: linear(*pair) for name, pair in as_linear_maps(ours).items()})

    def forward(self, x, pos, edge_index, edge_weight):
        received, moves = self.propagate(edge_index, x=x, pos=pos, edge_weight=edge_weight)
        return self.maps["combine"](torch.cat([x, received], dim=1)).relu(), pos + moves

    def message(self, x_i, x_j, pos_i, pos_j, edge_weight):
        offset = pos_j - pos_i
        message = self.maps["send"](torch.cat([x_i, x_j, offset.norm(dim=1, keepdim=True)], dim=1)).relu()
        move = edge_weight * offset * self.maps["pull"](message) if "pull" in self.maps else None
        return edge_weight * message, move

    def aggregate(self, inputs, index, dim_size):
        message, move = inputs
        received = scatter(message, index, dim=0, dim_size=dim_size, reduce=self.reduce)
        return received, 0 if move is None else scatter(move, index, dim=0, dim_size=dim_size)


class Reference(nn.Module):
    """Starts from the weights of one of our networks."""

    def __init__(self, ours):
        super().__init__()
        self.layers = nn.ModuleList(map(Layer, ours.layers))
        self.norm = PairNorm()
        first, relu, dropout, last = ours.head
        self.head = nn.Sequential(linear(first.weight, first.bias), relu, dropout, linear(last.weight, last.bias))

    def forward(self, batch):
        x, pos, features = batch.x, batch.pos, []
        for layer in self.layers:
            x, pos = layer(x, pos, batch.edge_index, batch.edge_weight[:, None])
            x = self.norm(x, batch.batch, batch.num_graphs)
            features.append(x)
        log_sizes = (batch.ptr.diff().to(x.dtype)[:, None] / 200).log()
        return self.head(torch.cat([log_sizes, global_max_pool(torch.cat(features, dim=1), batch.batch)], dim=1))


def gradient_pairs(ours, reference):
    """Each of our gradients beside the reference's, after a backward pass through both."""
    for layer, other in zip(ours.layers, reference.layers, strict=True):
        for name, (weight, bias) in as_linear_maps(layer, lambda parameter: parameter.grad).items():
            yield weight, other.maps[name].weight.grad
            yield bias, other.maps[name].bias.grad
    for parameter, other in zip(ours.head.parameters(), reference.head.parameters(), strict=True):
        yield parameter.grad, other.grad
