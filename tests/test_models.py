import numpy as np
import pytest
import torch
from pyg_reference import Reference, gradient_pairs
from torch_geometric.data import Batch

from tspsel.graphs.pyg import to_data
from tspsel.models import Model, Outputs, Training, ops
from tspsel.models.network import Predictor
from tspsel.models.ops import plain
from tspsel.problems import Tsp
from tspsel.testing import check_model

RNG = np.random.default_rng(0)
SHAPES = {
    "random": RNG.random((60, 2)),
    "lattice": np.indices((9, 7)).reshape(2, -1).T.astype(float),
    "duplicates": RNG.integers(7, size=(70, 2)).astype(float),
    "line": np.arange(30.0)[:, None] * [1, 2],
    "circle": np.vstack([[0, 0], np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)]),
    "fewer than k": RNG.random((4, 2)),
    "one city": np.ones((1, 2)),
}


def untrained(spec, outputs=3):
    """With strong moves, so that errors in them show."""
    torch.manual_seed(0)
    network = Model.load(spec).network(outputs)
    for layer in network.layers[:-1]:
        layer.gate.data *= 30
    return network


@pytest.mark.parametrize("spec", ["mp-ge", "mp-ge:aggregation=max"])
def test_the_contract(spec):
    check_model(spec)


@pytest.mark.parametrize("spec", ["mp-ge", "mp-ge:hidden=5:layers=3", "mp-ge:aggregation=max"])
@pytest.mark.parametrize("form", ["fused", "plain"])
def test_outputs_and_gradients_equal_those_of_message_passing(spec, form, monkeypatch):
    if form == "plain":
        monkeypatch.setattr(ops, "exchange", plain.exchange)
        monkeypatch.setattr(ops, "settle", plain.settle)
    network = untrained(spec).double().eval()
    reference = Reference(network).eval()
    graphs = [Model.load(spec).encode(Tsp.from_array(RNG.random((size, 2)))) for size in (40, 7, 90)]
    ours, theirs = network(graphs), reference(Batch.from_data_list([to_data(graph, torch.float64) for graph in graphs]))
    for output in (ours, theirs):
        output.sin().sum().backward()
    for one, other in [(ours, theirs), *gradient_pairs(network, reference)]:
        assert one.abs().max() > 0
        torch.testing.assert_close(one, other, rtol=1e-6, atol=1e-8)


def test_the_plain_form_stays_on_its_device():
    """The `meta` device stands in for a GPU: mixing it with CPU tensors fails in the same way."""
    model = Model.load("mp-ge")
    predictor = Predictor(model.network, 2, 2).to("meta")
    graphs = [model.encode(Tsp.from_array(points)) for points in SHAPES.values()]
    predictor.loss(graphs, Outputs(np.full((7, 2), 0.5), np.ones((7, 2)))).backward()
    assert all(parameter.grad.is_meta for parameter in predictor.parameters())


@pytest.mark.parametrize("shape", SHAPES)
def test_one_answer_under_any_motion_order_and_company(shape):
    model, points = Model.load("mp-ge"), SHAPES[shape]
    weights = Predictor(lambda outputs: untrained("mp-ge", outputs), 3, 3).weights()
    turn = np.array([[np.cos(0.7), np.sin(0.7)], [-np.sin(0.7), np.cos(0.7)]])
    moved = [points @ turn, points * [-1, 1], points + 1e5, points * 1e-7, RNG.permutation(points @ turn * 1e6 - 3e6)]
    inputs = [model.encode(Tsp(variant, "EXACT_2D")) for variant in (RNG.random((500, 2)), *moved)]
    alone, together = model.predict(weights, [model.encode(Tsp(points, "EXACT_2D"))]), model.predict(weights, inputs)
    assert together.values[1:] == pytest.approx(alone.values.repeat(5, axis=0), rel=1e-6)
    assert together.classes[1:] == pytest.approx(alone.classes.repeat(5, axis=0), abs=1e-6)
    assert together.values[0] != pytest.approx(alone.values[0], rel=1e-3)


def test_places_on_earth_look_the_same_across_the_date_line():
    model, places = Model.load("mp-ge"), RNG.uniform(-20, 20, (50, 2))
    weights = Predictor(model.network, 2, 0).weights()
    across = np.column_stack([places[:, 0], (places[:, 1] + 360) % 360 - 180])
    first, second = model.predict(
        weights, [model.encode(Tsp(data, "GREAT_CIRCLE")) for data in (places, across)]
    ).classes
    assert first == pytest.approx(second, abs=1e-7)


def test_the_pick_weighs_rare_disasters_and_a_seed_fixes_it():
    model, epochs = Model.load("mp-ge"), []
    inputs = [model.encode(Tsp.from_array(SHAPES["random"]))] * 40
    costs = np.array([[1.0, 2.0]] * 36 + [[100.0, 2.0]] * 4)
    targets = Outputs(np.eye(2)[costs.argmin(axis=1)], costs)
    training = Training(np.zeros(40, bool), epochs=25, on_epoch=lambda: epochs.append(1))
    first, second = (model.predict(model.fit(inputs, targets, training), inputs[:1]) for _ in range(2))
    assert len(epochs) == 50
    assert first.classes[0, 0] > 0.7
    assert first.values[0] == pytest.approx([10.9, 2], rel=0.35)
    assert first.values.tolist() == second.values.tolist()
