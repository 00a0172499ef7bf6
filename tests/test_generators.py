import shutil
from collections import defaultdict

import numpy as np
import pytest
from conftest import DATA, needs_data, random_problem
from test_running import wait_until

from tspsel import read
from tspsel.features.salesperson import features_of
from tspsel.formats.tsplib import format_tsplib
from tspsel.generators import Generator, Order, Sizes
from tspsel.generators.mutations import OPERATORS, mutate
from tspsel.scenario.folds import stratified_folds
from tspsel.labelling.generating import DEFAULT_KINDS
from tspsel.testing import check_generator
from tspsel.workspace import Workspace


def entries(cli, *sets):
    with Workspace.open(cli.workspace) as workspace:
        return workspace.records(*sets)


@pytest.mark.parametrize("spec", ["uniform", "grid", "atsp", "jssp", *DEFAULT_KINDS])
def test_the_contract(spec):
    check_generator(spec)


def test_each_kind_has_its_structure():
    def drawn(spec, size=300):
        return Generator.load(spec).draw(size, np.random.default_rng(0))

    assert features_of(drawn("clustered"))["nearest_mean"] < 0.6 * features_of(drawn("uniform"))["nearest_mean"]
    assert [len(set(column)) for column in drawn("grid:fill=1", 100).data.T] == [10, 10]
    assert [len(set(column)) for column in drawn("grid:fill=1:dimensions=3", 125).data.T] == [5, 5, 5]
    columns = np.sort(drawn("grid:fill=1:jitter=0.02", 400).data[:, 0]).reshape(20, 20)
    assert columns.std(axis=1).mean() / np.diff(columns.mean(axis=1)).mean() == pytest.approx(0.02, rel=0.15)
    atsp, jssp = drawn("atsp"), drawn("jssp:machines=20", 200)
    assert atsp.kind == "atsp"
    assert set(atsp.data[~np.eye(300, dtype=bool)]) == set(jssp.durations.ravel()) == set(range(1, 100))
    assert (np.sort(jssp.machines) == np.arange(20)).all()


@pytest.mark.parametrize("name", OPERATORS)
def test_mutations_move_some_cities_and_keep_all_distinct_and_inside(name):
    rng = np.random.default_rng(0)
    points = rng.random((400, 2))
    for _ in range(10):
        child = mutate(points, rng, (name,))
        assert 0 < (child != points).any(axis=1).sum() < 300
        assert child.min() >= 0 and child.max() <= 1
        assert len(np.unique(np.rint(child * 1e6), axis=0)) == 400
    assert len(OPERATORS) == 11


@pytest.mark.parametrize(
    ("name", "direction"), [("explosion", 1), ("expansion", 1), ("implosion", -1), ("compression", -1)]
)
def test_mutations_push_or_pull(name, direction):
    rng = np.random.default_rng(1)
    before = rng.random((2000, 2))
    OPERATORS[name](after := before.copy(), rng)
    moved = (after != before).any(axis=1)
    assert direction * (np.linalg.det(np.cov(after[moved].T)) - np.linalg.det(np.cov(before[moved].T))) > 0


@pytest.mark.parametrize("kind", [(), ("atsp",), ("jssp",)])
def test_written_files_are_the_stored_instances(cli, kind):
    command = ("generate", *kind, "--size", "5-9", "--seed", 3, "--out", "files")
    assert cli.json(*command, "--count", 4)["added"] == 4
    assert cli.json(*command, "--count", 6)["added"] == 2
    assert {read(path).problem.digest for path in (cli.folder / "files").iterdir()} == {
        entry.digest for entry in entries(cli)
    }


def test_cuts_are_regions_and_stay_in_their_parents_fold(cli):
    parents = [random_problem(80, seed) for seed in range(6)]
    for number, parent in enumerate(parents):
        cli.write(f"lib/p{number}.tsp", format_tsplib(parent))
    cli.write("lib/routes.tsp", "TYPE : CVRP")
    cli.write("lib/optima.csv", "instance,optimum\np0,11\n")
    cli.write("lib/p1.tsp.opt", "22\n")
    cli.write("lib/p2.opt.tour", " ".join(map(str, range(1, 81))))
    archive = shutil.make_archive(cli.folder / "lib", "zip", cli.folder, "lib")
    assert cli.json("generate", "tsplib", archive, "--set", "whole")["added"] == 6
    assert [entry.optimum for entry in entries(cli)] == [11, 22, parents[2].cost(range(80)), None, None, None]
    assert cli.json("generate", "tsplib", "lib", "--size", "10-30", "--count", 30, "--out", "cuts")["added"] == 30
    for path in (cli.folder / "cuts").iterdir():
        assert set(map(tuple, read(path).problem.data)) < set(map(tuple, parents[int(path.name[1])].data))
    folds = defaultdict(set)
    for entry, fold in zip(entries(cli), stratified_folds(entries(cli), np.arange(36) % 2, 3, seed=0), strict=True):
        folds[entry.name.removeprefix("lib/")[:2]].add(fold)
    assert sorted(map(len, folds.values())) == [1] * 6
    assert set.union(*folds.values()) == {0, 1, 2}


@needs_data
def test_tsplib_comes_with_its_optima(cli):
    cli.json("generate", "tsplib", DATA / "atsp")
    assert {entry.name: entry.optimum for entry in entries(cli)}.items() > {"br17": 39, "ft53": 6905}.items()


class PretendArena:
    """Hardness is how far to the right the cities lie, plus noise that depends on the seeds."""

    name, two_sided = "test", True

    def __init__(self, signal):
        self.signal, self.state, self.seeds = signal, None, []

    def costs(self, problems, seeds, thorough=False):
        self.seeds.append(set(seeds))
        noise = [
            np.mean([np.random.default_rng([seed, int(p.digest, 16)]).normal(1, 0.2) for seed in seeds])
            for p in problems
        ]
        return np.array(
            [[1, luck + self.signal * p.data[:, 0].mean() / 1e6] for p, luck in zip(problems, noise, strict=True)]
        ).reshape(-1, 2)

    def show(self, done, ratio):
        pass

    def load(self):
        return self.state

    def save(self, state):
        self.state = state


def evolve(arena, steps):
    return list(Generator.load(f"evolved:steps={steps}").generate(Order(3, Sizes(20, 20), arena=arena)))


def test_evolution_finds_structure_and_does_not_report_luck():
    assert all(made.instance.problem.data[:, 0].mean() > 7e5 for made in evolve(PretendArena(signal=10), 150))
    arena = PretendArena(signal=0)
    assert [made.ratio for made in evolve(arena, 60)] == pytest.approx([1] * 3, abs=0.12)
    assert arena.seeds[-1].isdisjoint(set.union(*arena.seeds[:-1]))


def test_evolving_in_two_goes_equals_evolving_in_one():
    halfway, resumed = evolve(arena := PretendArena(10), 10), evolve(arena, 20)
    assert [made.instance.problem.digest for made in resumed] == [
        made.instance.problem.digest for made in evolve(PretendArena(10), 20)
    ]
    assert [made.family for made in resumed] == [made.family for made in halfway]


def test_evolution_with_real_solvers_resumes_after_a_kill(cli):
    command = (
        "generate",
        "evolved:steps=12:runs=1",
        "--easy",
        "lkcc",
        "--hard",
        "clk",
        "--measure",
        "effort",
        "--size",
        25,
        "--count",
        2,
    )
    process = cli.start(*command)
    wait_until(lambda: any((cli.workspace / "checkpoints").glob("*.npz")))
    process.kill()
    process.communicate()
    resumed = cli.json(*command)
    assert cli.json("status")["instances"] == 2
    assert resumed["ratios"] == cli.json(*command, "--workspace", "uninterrupted")["ratios"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evolved"], "--easy"),
        (["evolved", "--hard", "faulty:does=raise", "--size", 12], "out of ideas"),
        (["uniform", "--hard", "eax"], "for `evolved`"),
        (["tsplib"], "PATH"),
        (["uniform", "--size", "9-3"], "--size"),
        (["atsp", "--size", 10_001], "at most 10,000"),
        (["mutated:operators=grid+explode"], "Did you mean 'explosion'"),
    ],
)
def test_mistakes(cli, arguments, message):
    assert message in cli.error("generate", *arguments)
