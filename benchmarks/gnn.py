"""Times the geometric models, graph building and start-up beside plain PyTorch Geometric, on one thread."""

import copy
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from pyg_reference import Reference, outputs_and_gradients
from timing import print_header, print_row, race
from torch_geometric.data import Batch
from torch_geometric.loader import DataLoader
from torch_geometric.transforms import AddRandomWalkPE

from tspsel.graphs.pyg import to_data
from tspsel.models import Model, Outputs
from tspsel.models.network import Predictor
from tspsel.models.training import train_epoch
from tspsel.problems import Tsp
from tspsel.running.pool import ONE_THREAD

rng = np.random.default_rng(0)


def compare(what, ours, theirs):
    print_row(what, f"{1000 * ours:.4g}", f"{1000 * theirs:.4g}", f"{theirs / ours:.1f}x")


def largest_difference(network, graphs):
    """Between the two forms' outputs and gradients, relative to the largest value among them.

    In double precision, since in single a near tie for a maximum can send its gradient to another node.
    """
    network = copy.deepcopy(network).double()
    batch = Batch.from_data_list([to_data(graph, torch.float64) for graph in graphs])
    forms = outputs_and_gradients(network, graphs), outputs_and_gradients(Reference(network), batch)
    ours, theirs = (torch.cat([part.ravel() for part in form]) for form in forms)
    return ((ours - theirs).abs().max() / theirs.abs().max()).item()


def time_epoch(spec, cities, width, count):
    model = Model.load(f"{spec}:hidden={width}")
    graphs = [model.encode(Tsp.from_array(rng.random((cities, 2)))) for _ in range(count)]
    labels = rng.integers(2, size=count)
    targets = Outputs(np.eye(2)[labels], np.empty((count, 0)))
    predictor = Predictor(model.network, 2, 0)
    reference = Reference(copy.deepcopy(predictor.network))
    difference = largest_difference(predictor.network, graphs[:8])
    data = [to_data(graph, y=int(label)) for graph, label in zip(graphs, labels, strict=True)]
    loader = DataLoader(data, batch_size=32, shuffle=True)
    optimisers = [torch.optim.Adam(module.parameters(), fused=True) for module in (predictor, reference)]

    def ours():
        train_epoch(predictor, optimisers[0], graphs, targets, rng.permutation(count).tolist(), 32)

    def theirs():
        reference.train()
        for batch in loader:
            optimisers[1].zero_grad()
            torch.nn.functional.cross_entropy(reference(batch), batch.y).backward()
            optimisers[1].step()

    what = f"`{spec}`, {cities:,} cities, width {width} (agree to {difference:.0e})"
    compare(what, *(seconds / count for seconds in race(ours, theirs, rounds=3)))


def time_graph():
    model, problem = Model.load("mp-ge"), Tsp.from_array(rng.random((1000, 2)))
    edges, encode = to_data(model.encode(problem)), AddRandomWalkPE(5)
    edges.edge_weight = None
    compare(
        "building a 1,000-city graph; PyG is given its edges",
        *race(lambda: model.encode(problem), lambda: encode(edges), rounds=20),
    )


def time_start_up():
    with tempfile.TemporaryDirectory() as folder:

        def run(*command):
            subprocess.run(command, cwd=folder, env=os.environ | ONE_THREAD, check=True, capture_output=True)

        tspsel = Path(sys.executable).with_name("tspsel")
        run(tspsel, "generate", "--count", "10", "--size", "50")
        run(tspsel, "label", "--solvers", "eax,eax:population=10", "--runs", "1")
        run(tspsel, "train", "--model", "mp-ge", "--epochs", "1")
        run(tspsel, "generate", "uniform", "--count", "1", "--size", "1000", "--out", "files")
        instance = next(Path(folder, "files").iterdir())
        helping, selecting, importing = race(
            lambda: run(tspsel, "--help"),
            lambda: run(tspsel, "select", instance),
            lambda: run(sys.executable, "-c", "import torch_geometric"),
            rounds=5,
        )
    compare("`tspsel --help`, beside importing PyG", helping, importing)
    compare("`tspsel select` on 1,000 cities, beside importing PyG", selecting, importing)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print_header("one thread", "tspsel, ms", "PyG, ms", "ratio")
    for spec in ("gine-gi", "mp-gi", "gine-ge", "mp-ge", "gine-ge:aggregation=max"):
        time_epoch(spec, 100, 16, 640)
        time_epoch(spec, 1000, 32, 64)
    time_graph()
    time_start_up()
