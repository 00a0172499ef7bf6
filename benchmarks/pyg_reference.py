"""Our networks written the usual way, in PyTorch Geometric: the baseline for speed, and an oracle for tests.

Each layer reads the parameters of one of ours, so that both forms leave their gradients in the same places.
"""

import torch
from torch import nn
from torch_geometric.nn import MessagePassing, PairNorm, global_max_pool, global_mean_pool
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import scatter

from tspsel.models.knn import layers


class Layer(MessagePassing):
    """Subclasses say what is sent along an edge, and how a node combines that with its own features."""

    def __init__(self, ours):
        super().__init__(aggr=None)
        self.ours = ours
        self.greatest = ours.rule.greatest if hasattr(ours, "rule") else not isinstance(ours, layers.GcnLayer)
        self.moves = getattr(ours, "gate", None) is not None

    def forward(self, x, pos, edge_index, edge_weight):
        received, moves = self.propagate(edge_index, x=x, pos=pos, edge_weight=edge_weight[:, None])
        return (self.combine(x, received) + self.ours.bias).relu(), pos + moves

    def message(self, x_i, x_j, pos_i, pos_j, edge_weight):
        offset = pos_j - pos_i
        message = self.send(x_i, x_j, offset)
        move = edge_weight * offset * (message @ self.ours.gate[:-1, None] + self.ours.gate[-1]) if self.moves else None
        return edge_weight * message, move

    def aggregate(self, inputs, index, dim_size):
        message, move = inputs
        received = scatter(message, index, dim=0, dim_size=dim_size, reduce="max" if self.greatest else "sum")
        moved = 0 if move is None else scatter(move, index, dim=0, dim_size=dim_size)
        return received.relu() if self.greatest else received, moved


def length(offset):
    return offset.norm(dim=1, keepdim=True)


class Mp(Layer):
    def send(self, x_i, x_j, offset):
        weight = torch.cat([*self.ours.pair.chunk(2, dim=1), self.ours.edge[:1]])
        return torch.addmm(self.ours.edge[1], torch.cat([x_i, x_j, length(offset)], dim=1), weight).relu()

    def combine(self, x, received):
        return torch.cat([x, received], dim=1) @ torch.cat([self.ours.keep, self.ours.take])


class Concat(Layer):
    def send(self, x_i, x_j, offset):
        return torch.cat([x_i, x_j, length(offset)], dim=1)

    def combine(self, x, received):
        ours = self.ours
        return torch.cat([x, received], dim=1) @ torch.cat([ours.keep, ours.echo, ours.take, ours.span])


class Gine(Layer):
    def send(self, x_i, x_j, offset):
        return (x_j + torch.addmm(self.ours.edge[1], length(offset), self.ours.edge[:1])).relu()

    def combine(self, x, received):
        return ((x if self.ours.epsilon is None else (1 + self.ours.epsilon) * x) + received) @ self.ours.mix


class Gcn(Layer):
    def forward(self, x, pos, edge_index, edge_weight):
        return super().forward(x, pos, *gcn_norm(edge_index, edge_weight, len(x)))

    def send(self, x_i, x_j, offset):
        return x_j

    def combine(self, x, received):
        return received @ self.ours.mix


class PointNet(Layer):
    def send(self, x_i, x_j, offset):
        weight = torch.cat([self.ours.feature, self.ours.offset])
        return (torch.cat([x_j, offset], dim=1) @ weight + self.ours.message_bias).relu()

    def combine(self, x, received):
        return received @ self.ours.mix


class Edge(PointNet):
    def send(self, x_i, x_j, offset):
        return super().send(x_i, x_i, x_j - x_i)


FORMS = {
    layers.MpLayer: Mp,
    layers.ConcatLayer: Concat,
    layers.GineLayer: Gine,
    layers.GcnLayer: Gcn,
    layers.PointNetLayer: PointNet,
    layers.EdgeLayer: Edge,
}


def nearest_by_features(x, batch, k):
    gaps = torch.cdist(x, x).masked_fill(batch[:, None] != batch, torch.inf).topk(k, largest=False)
    nodes, columns = gaps.values.isfinite().nonzero(as_tuple=True)
    return torch.stack([gaps.indices[nodes, columns], nodes]), x.new_ones(len(nodes))


class Reference(nn.Module):
    def __init__(self, ours, k=10):
        super().__init__()
        self.ours, self.k = ours, k
        self.layers = nn.ModuleList(FORMS[type(layer)](layer) for layer in ours.layers)
        self.norm = PairNorm()

    def forward(self, batch):
        sizes = batch.ptr.diff().to(batch.x.dtype)[:, None]
        x = batch.pos / sizes[batch.batch].sqrt() if self.ours.source == "coordinates" else batch.x
        x = self.ours.embedding(x * 0 if self.ours.source == "none" else x)
        pos, edges, readings = batch.pos, (batch.edge_index, batch.edge_weight), [(sizes / 200).log()]
        for layer in self.layers:
            if getattr(layer.ours, "rewires", False):
                edges = nearest_by_features(x.detach(), batch.batch, self.k)
            x, pos = layer(x, pos, *edges)
            raw, x = x, self.norm(x, batch.batch, batch.num_graphs)
            readings.append(global_max_pool(raw if self.ours.full else x, batch.batch))
            if self.ours.full:
                means = global_mean_pool(raw, batch.batch)
                spread = global_mean_pool((raw - means[batch.batch]).square().sum(dim=1, keepdim=True), batch.batch)
                readings += [means, -(spread + self.norm.eps).log() / 2]
        return self.ours.head(torch.cat(readings, dim=1))


def outputs_and_gradients(network, inputs):
    outputs = network.eval()(inputs)
    return [outputs, *torch.autograd.grad(outputs.sin().sum(), list(network.parameters()))]
