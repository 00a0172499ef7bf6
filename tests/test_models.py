import subprocess
import sys

import numpy as np
import pytest
import torch
from pyg_reference import Reference, outputs_and_gradients
from sklearn.ensemble import ExtraTreesRegressor
from torch_geometric.data import Batch

from tspsel.errors import TspselError
from tspsel.generators import Generator, Order, Sizes
from tspsel.graphs.pyg import to_data
from tspsel.models import Model, Outputs, Training, forests, ops
from tspsel.models.network import Predictor
from tspsel.models.ops import plain
from tspsel.problems import Tsp, example_problem
from tspsel.testing import check_model

SMALL_CNN = "cnn:hidden=8:resolution=16"
FORESTS = ["rf", "rf:features=top15", "rf:features=mst", "rf:features=knn"]
RNG = np.random.default_rng(0)
SHAPES = {
    "random": RNG.random((60, 2)),
    "lattice": np.indices((9, 7)).reshape(2, -1).T.astype(float),
    "oblong lattice": np.indices((8, 13)).reshape(2, -1).T.astype(float),
    "duplicates": RNG.integers(7, size=(70, 2)).astype(float),
    "line": np.arange(30.0)[:, None] * [1, 2],
    "circle": np.vstack([[0, 0], np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)]),
    "fewer than k": RNG.random((4, 2)),
    "one city": np.ones((1, 2)),
}


GEOMETRIC = ["gine-gi", "mp-gi", "gine-ge", "mp-ge"]
BASELINES = ["gcn", "gine", "pointnet", "dgcnn"]
VARIANTS = [
    "mp-ge:hidden=5:layers=3",
    "mp-ge:hidden=5:aggregation=max:readout=full",
    "gine-ge:hidden=5:aggregation=max:layers=3:encoding=none",
    "mp-gi:hidden=5:aggregation=max",
    "mp-gi:messages=mlp",
]


def untrained(spec, outputs=3):
    """The gates are enlarged, so that the cities move far enough for errors in the moves to show."""
    torch.manual_seed(0)
    network = Model.load(spec).network(outputs)
    for name, parameter in network.named_parameters():
        parameter.data *= 30 if name.endswith("gate") else 1
    return network


def untrained_weights(spec):
    return Predictor(lambda outputs: untrained(spec, outputs), 3, 3).weights()


def variants_of(points):
    turn = np.array([[np.cos(0.7), np.sin(0.7)], [-np.sin(0.7), np.cos(0.7)]])
    return [points @ turn, points * [-1, 1], points + 1e5, points * 1e-7, RNG.permutation(points @ turn * 1e6 - 3e6)]


@pytest.mark.parametrize("spec", [*GEOMETRIC, *BASELINES, SMALL_CNN, *FORESTS, "hybrid"])
def test_the_contract(spec):
    check_model(spec, epochs=100 if spec == "gcn" else 30)


@pytest.mark.parametrize("spec", GEOMETRIC + BASELINES + VARIANTS)
@pytest.mark.parametrize("form", ["fused", "plain"])
def test_outputs_and_gradients_equal_those_of_message_passing(spec, form, monkeypatch):
    if form == "plain":
        for name in ("propagate", "move", "relu_pairnorm", "nearest"):
            monkeypatch.setattr(ops, name, getattr(plain, name))
    network, rng = untrained(spec).double(), np.random.default_rng(1)
    graphs = [Model.load(spec).encode(Tsp.from_array(rng.random((size, 2)))) for size in (40, 7, 90)]
    batch = Batch.from_data_list([to_data(graph, torch.float64) for graph in graphs])
    pairs = zip(outputs_and_gradients(network, graphs), outputs_and_gradients(Reference(network), batch), strict=True)
    for ours, theirs in pairs:
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5 * theirs.abs().max().item() + 1e-12)


@pytest.mark.parametrize("spec", [*GEOMETRIC, *BASELINES, SMALL_CNN])
def test_the_plain_form_stays_on_its_device(spec):
    """The `meta` device stands in for a GPU: mixing it with CPU tensors fails in the same way."""
    model = Model.load(spec)
    predictor = Predictor(model.network, 2, 2, censored=True).to("meta")
    graphs = [model.encode(Tsp.from_array(points)) for points in SHAPES.values()]
    predictor.loss(graphs, Outputs(*np.full((3, len(graphs), 2), 0.5))).backward()
    assert all(parameter.grad.is_meta for parameter in predictor.parameters())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("spec", GEOMETRIC + VARIANTS[1:4])
def test_one_answer_under_any_motion_order_and_batch(spec, shape):
    model, points, weights = Model.load(spec), SHAPES[shape], untrained_weights(spec)
    inputs = [model.encode(Tsp(variant, "EXACT_2D")) for variant in (RNG.random((500, 2)), *variants_of(points))]
    alone, together = model.predict(weights, [model.encode(Tsp(points, "EXACT_2D"))]), model.predict(weights, inputs)
    assert together.values[1:] == pytest.approx(alone.values.repeat(5, axis=0), rel=1e-5)
    assert together.classes[1:] == pytest.approx(alone.classes.repeat(5, axis=0), abs=1e-5)
    assert together.values[0] != pytest.approx(alone.values[0], rel=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("spec", ["gine-gi", "mp-gi"])
def test_a_matrix_gets_the_answer_of_its_points(spec, shape):
    model, points = Model.load(spec), Tsp(SHAPES[shape], "EXACT_2D")
    matrix = Tsp(1000 * points.subset(RNG.permutation(points.size)).matrix(), "EXPLICIT")
    first, second = model.predict(untrained_weights(spec), [model.encode(points), model.encode(matrix)]).values
    assert first == pytest.approx(second, rel=1e-5)


@pytest.mark.parametrize("spec", ["gine-ge", "mp-ge", *BASELINES, "cnn"])
def test_the_others_refuse_a_matrix(spec):
    assert "needs coordinates" in Model.load(spec).unsupported(Tsp(np.ones((5, 5)), "EXPLICIT"))


@pytest.mark.parametrize("shape", SHAPES)
def test_hybrid_sees_the_same_under_any_motion_and_order(shape):
    model = Model.load("hybrid")
    first, *others = (
        model.encode(Tsp(points, "EXACT_2D"))["features"] for points in (SHAPES[shape], *variants_of(SHAPES[shape]))
    )
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    "matrix",
    [RNG.integers(1, 99, (40, 40)), RNG.integers(1, 3, (40, 40)), Tsp(SHAPES["oblong lattice"], "EXACT_2D").matrix()],
)
def test_hybrid_sees_the_same_in_a_reordered_matrix(matrix):
    model, problem = Model.load("hybrid"), Tsp(matrix, "EXPLICIT")
    other = Tsp(0.37 * problem.subset(RNG.permutation(problem.size)).data, "EXPLICIT")
    assert np.array_equal(model.encode(problem)["features"], model.encode(other)["features"])


@pytest.mark.parametrize(
    ("spec", "kind"), [("hybrid", "tsp"), ("hybrid", "atsp"), ("hybrid", "jssp"), ("glance", "tsp"), ("glance", "atsp")]
)
def test_every_feature_of_a_larger_instance_has_a_name(spec, kind):
    model = Model.load(spec)
    [larger] = Generator.load("uniform" if kind == "tsp" else kind).generate(Order(1, Sizes(40, 40)))
    assert len(model.feature_names(kind)) == len(model.input_of(larger.instance.problem)["features"])


def test_glance_refuses_job_shops():
    with pytest.raises(TspselError, match="glance does not take job shops"):
        Model.load("glance").input_of(example_problem("jssp"))


def test_a_plugin_can_import_the_base_of_networks_without_torch():
    code = "import sys; from tspsel.models import NeuralModel; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("spec", "part"), [("gine-gi", "lengths"), ("hybrid", "features")])
def test_missing_roads_do_not_wipe_out_the_others(spec, part):
    roads, missing = RNG.integers(1, 99, (40, 40)), RNG.random((40, 40)) < 0.6
    one, other = (Model.load(spec).encode(Tsp(np.where(missing, far, roads), "EXPLICIT"))[part] for far in (1e6, 1e12))
    assert np.array_equal(one, other)
    assert len(np.unique(one)) > 50


@pytest.mark.parametrize(("channels", "parameters"), [("points", 1_174_114), ("points+mst+knn", 1_174_690)])
def test_the_cnn_has_the_published_size(channels, parameters):
    assert sum(part.numel() for part in Model.load(f"cnn:channels={channels}").network(2).parameters()) == parameters


def test_a_forest_in_arrays_answers_as_scikit_learn_does():
    features = RNG.normal(size=(300, 6))
    classes = np.eye(2)[(features[:, 0] + RNG.normal(size=300) > 0).astype(int)]
    estimator, sizes = ExtraTreesRegressor(20, min_samples_leaf=3, random_state=0), np.full(200, 10)
    forest = forests.fit(estimator, features[:200], sizes, Outputs(classes[:200], classes[:200, :0]), np.arange(200))
    assert forests.predict(forest, features[200:], sizes[:100]).classes == pytest.approx(
        estimator.predict(features[200:]), abs=1e-6
    )


@pytest.mark.parametrize("spec", ["mp-ge", "rf", "hybrid"])
def test_oversampling_does_not_bias_the_probabilities(spec):
    model, shown = Model.load(spec), np.eye(2)[[0] * 45 + [1] * 5]
    inputs, targets = [model.encode(Tsp.from_array(SHAPES["random"]))] * 50, Outputs(shown, shown[:, :0])
    training = Training(np.zeros(50, bool), epochs=30, oversample=True)
    assert shown[training.draw(np.arange(50), targets, RNG)].sum(axis=0).tolist() == [45, 45]
    assert model.predict(model.fit(inputs, targets, training), inputs[:1]).classes[0] == pytest.approx(
        [0.9, 0.1], abs=0.06
    )


def test_places_on_earth_look_the_same_across_the_date_line():
    model, places = Model.load("mp-ge"), RNG.uniform(-20, 20, (50, 2))
    weights = Predictor(model.network, 2, 0).weights()
    across = np.column_stack([places[:, 0], (places[:, 1] + 360) % 360 - 180])
    first, second = model.predict(
        weights, [model.encode(Tsp(data, "GREAT_CIRCLE")) for data in (places, across)]
    ).classes
    assert first == pytest.approx(second, abs=1e-7)


def test_predicted_costs_include_rare_slow_runs_and_repeat_for_a_seed():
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
