import numpy as np
import pytest
import torch
from conftest import DATA, ROOT, needs_data, random_problem
from timing import optima
from torch_geometric.data import Data
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import to_undirected

import tspsel
from tspsel import JobShop, Tsp, TspselError
from tspsel.generators import Generator, Order, Sizes
from tspsel.graphs.whole import WALK_STEPS, graph_of
from tspsel.solvers import Guess, Search, Solver
from tspsel.solvers.in_process import ignore, run_in_process
from tspsel.testing import awkward_problems, awkward_shops, check_model, true_makespan, true_optimum

NETWORKS = ["matrix-cnn", "gin", "sage", "gat", "gatv2", "gps:encoding=lappe+rwse", "gps:local=gcn:heads=2"]


@pytest.mark.parametrize("spec", ["bounded", *NETWORKS])
def test_the_contract(spec):
    check_model(spec)


@pytest.mark.parametrize("spec", ["gcn", "gine"])
def test_a_name_from_both_papers_means_the_cost_papers_network(spec):
    check_model(spec, epochs=3, tasks=["cost"])
    with pytest.raises(TspselError, match="cost has no k"):
        check_model(f"{spec}:k=3", tasks=["cost"])


def test_the_disjunctive_graph_and_its_walks():
    graph = graph_of(JobShop([[0, 1], [1, 0]], [[3, 2], [4, 1]]), encoded=True)
    edges = dict(zip(map(tuple, graph["edges"].T.tolist()), graph["links"].tolist(), strict=True))
    start, end = 4, 5
    within_jobs = [(start, 0), (0, 1), (1, end), (start, 2), (2, 3), (3, end)]
    assert edges == dict.fromkeys(within_jobs, 1) | dict.fromkeys([(0, 3), (3, 0), (1, 2), (2, 1)], 0)
    assert (graph["nodes"][:, 0] * graph["scale"]).tolist() == [3, 2, 4, 1, 0, 0]
    data = Data(edge_index=to_undirected(torch.from_numpy(graph["edges"]).long()), num_nodes=6)
    assert graph["walks"] == pytest.approx(AddRandomWalkPE(WALK_STEPS)(data).random_walk_pe.numpy(), abs=1e-5)


def test_the_shipped_model_stays_within_true_bounds(tmp_path):
    known = [(problem, true_optimum(problem)) for problem in awkward_problems().values()]
    for problem, optimum in known + [(shop, true_makespan(shop)) for shop in awkward_shops().values()]:
        prediction = tspsel.predict(problem, workspace=tmp_path)
        (low, high), (least, most) = prediction.interval, prediction.bounds
        assert least <= low <= prediction.cost <= high <= most
        assert least <= optimum + 1e-9
        assert optimum <= most + 1e-9
        assert prediction.cost == pytest.approx(optimum, rel=0.03)


def test_a_prediction_scales_with_its_instance(tmp_path):
    points = random_problem(300).data
    small, large = (tspsel.predict(points * scale, workspace=tmp_path).cost / scale for scale in (2.0**-30, 2.0**10))
    assert small == pytest.approx(large, rel=1e-3)


@needs_data
@pytest.mark.parametrize(("folder", "name"), [("tsplib", "pr2392.tsp"), ("atsp", "ft53.atsp"), ("jobshop", "la21")])
def test_predict_works_straight_after_install(study, folder, name):
    prediction, optimum = tspsel.predict(DATA / folder / name, workspace=study), optima(folder)[name.split(".")[0]]
    assert prediction.model == "shipped-cost"
    assert prediction.bounds[0] <= optimum <= prediction.bounds[1]
    assert prediction.cost == pytest.approx(optimum, rel=0.03)
    assert not study.folder.exists()


def test_the_predict_command_prints_the_prediction_and_makes_no_workspace(cli):
    file = ROOT / "examples/instance.tsp"
    record, prediction = cli.json("predict", "--task", "cost", file), tspsel.predict(file, workspace=cli.workspace)
    assert record["model"] == "shipped-cost"
    assert [record["cost"], *record["bounds"]] == pytest.approx([prediction.cost, *prediction.bounds])
    assert "the optimum is about" in cli("predict", file).out
    assert not cli.workspace.exists()


def test_the_steps_of_a_cost_study(study, cli, tmp_path):
    study.generate("atsp", count=100, size=12, out=tmp_path / "files")
    with pytest.raises(TspselError, match=r"label\(solvers='cpsat'\)"):
        study.train(task="cost")
    assert study.label("cpsat", runs=0, jobs=1).executed == 0
    assert study.status().references == {"proven": 100, "unproven": 0}
    with pytest.raises(TspselError, match="try model='bounded'"):
        study.train("mp-ge", task="cost")
    assert "add up to 100" in cli.error("evaluate", "--task", "cost", "--split", "50/30/30")
    ours, blind = study.evaluate("bounded,gcn", task="cost", split="50/30/20", epochs=2, jobs=1).to_dict("records")
    assert (ours["instances"], ours["folds"]) == (20, 1)
    assert ours["mse"] < ours["baseline_mse"] / 20 < blind["mse"]
    assert ours["coverage"] >= 0.75
    assert "from the size alone" in cli("train", "--task", "cost", "--jobs", 1).out
    file = next((tmp_path / "files").iterdir())
    assert tspsel.predict(file, workspace=study).model == "bounded"
    assert tspsel.predict(ROOT / "examples/instance.tsp", workspace=study).model == "shipped-cost"
    solved = tspsel.solve(file, "cpsat:guided=true", model="bounded", workspace=study, time_limit=250)
    assert solved.cost == solved.bound == true_optimum(tspsel.read(file).problem)


@pytest.mark.parametrize("hint", ["true", "false"])
@pytest.mark.parametrize("factor", [-5, 0, 0.3, 0.97, 1, 1.05, 50, 1e30])
def test_a_guided_search_proves_the_optimum_however_wrong_its_guess(factor, hint):
    rng, solver = np.random.default_rng(0), Solver.load(f"cpsat:guided=true:hint={hint}")
    shop = JobShop(rng.random((3, 3)).argsort(axis=1), rng.integers(1, 99, (3, 3)))
    tours = Tsp(rng.integers(1, 99, (10, 10)), "EXPLICIT"), Tsp(rng.random((9, 2)), "EXACT_2D")
    for problem, optimum in [(shop, true_makespan(shop)), *((tour, true_optimum(tour)) for tour in tours)]:
        solutions, bounds, guess = [], [], Guess(factor * optimum, factor * optimum)
        solver.work_on(
            problem, Search(0, 1.0, None, solutions.append, bounds.append, ignore, lambda guess=guess: guess)
        )
        assert problem.cost(solutions[-1]) == max(bounds) == pytest.approx(optimum, rel=1e-12)


@pytest.mark.parametrize(("kind", "size"), [("atsp", 30), ("atsp", 40), ("jssp", 9), ("jssp", 10)])
def test_the_kept_optima_belong_to_the_recipes_instances(kind, size):
    kept = (ROOT / f"examples/optima/{kind}-n{size}-s1.txt").read_text().split()[1:]
    *_, last = Generator.load(kind).generate(Order(100, Sizes(size, size), seed=1))
    problem = last.instance.problem
    assert problem.cost(run_in_process(Solver.load("cpsat"), problem)) == int(kept[99])
