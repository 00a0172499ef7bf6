import shutil
from collections import defaultdict

import numpy as np
import pytest
from conftest import DATA, needs_data, random_problem, stored_scenario, wait_until

from tspsel import Study, TspselError, read
from tspsel.features.salesperson import features_of
from tspsel.formats.tsplib import format_tsplib
from tspsel.generators import Generator, Order, Sizes
from tspsel.generators.mutations import OPERATORS, mutate
from tspsel.labelling.generating import DEFAULT_KINDS
from tspsel.scenario.folds import stratified_folds
from tspsel.testing import check_generator
from tspsel.workspace import Workspace


def records(study):
    with Workspace.open(study.folder) as workspace:
        return workspace.records()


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


@pytest.mark.parametrize("kind", [None, "atsp", "jssp"])
def test_written_files_are_the_stored_instances(study, tmp_path, kind):
    options = {"size": "5-9", "seed": 3, "out": tmp_path / "files"}
    assert study.generate(kind, count=4, **options).added == 4
    assert study.generate(kind, count=6, **options).added == 2
    written = {read(path).problem.digest for path in (tmp_path / "files").iterdir()}
    assert written == {record.digest for record in records(study)}


def test_the_command_passes_on_its_options_and_says_what_it_added(cli, study):
    study.generate("grid", count=2, size=(5, 9), seed=3, set="mine")
    outcome = cli("generate", "grid", "--count", 3, "--size", "5-9", "--seed", 3, "--set", "mine", "--out", "files")
    assert outcome.out == "Added 1 instances to the set mine. It already held the other 2.\n"
    assert len(list((cli.folder / "files").iterdir())) == 3
    assert "--easy" in cli.error("generate", "evolved")


def test_cuts_are_regions_and_stay_in_their_parents_fold(study, write, tmp_path):
    parents = [random_problem(80, seed) for seed in range(6)]
    for number, parent in enumerate(parents):
        write(f"lib/p{number}.tsp", format_tsplib(parent))
    write("lib/routes.tsp", "TYPE : CVRP")
    write("lib/optima.csv", "instance,optimum\np0,11\n")
    write("lib/p1.tsp.opt", "22\n")
    write("lib/p2.opt.tour", " ".join(map(str, range(1, 81))))
    archive = shutil.make_archive(tmp_path / "lib", "zip", tmp_path, "lib")
    assert study.generate("tsplib", archive, set="whole").added == 6
    assert [record.optimum for record in records(study)] == [11, 22, parents[2].cost(range(80)), None, None, None]
    assert study.generate("tsplib", tmp_path / "lib", size="10-30", count=30, out=tmp_path / "cuts").added == 30
    for path in (tmp_path / "cuts").iterdir():
        assert set(map(tuple, read(path).problem.data)) < set(map(tuple, parents[int(path.name[1])].data))
    for set_name, members in study.instances().groupby("set"):  # Only instances with results are in a scenario.
        study.import_(set=set_name, labels=members[["instance"]].assign(label="eax"))
    scenario, folds = stored_scenario(study), defaultdict(set)
    for name, fold in zip(scenario.names, stratified_folds(scenario, np.arange(36) % 2, 3, seed=0), strict=True):
        folds[name.removeprefix("lib/")[:2]].add(fold)
    assert sorted(map(len, folds.values())) == [1] * 6
    assert set.union(*folds.values()) == {0, 1, 2}


@needs_data
def test_tsplib_comes_with_its_optima(study):
    study.generate("tsplib", DATA / "atsp")
    assert {record.name: record.optimum for record in records(study)}.items() > {"br17": 39, "ft53": 6905}.items()


class PretendEvaluator:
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


def evolve(evaluator, steps):
    return list(Generator.load(f"evolved:steps={steps}").generate(Order(3, Sizes(20, 20), arena=evaluator)))


def test_evolution_finds_structure_and_does_not_report_luck():
    assert all(made.instance.problem.data[:, 0].mean() > 7e5 for made in evolve(PretendEvaluator(signal=10), 150))
    evaluator = PretendEvaluator(signal=0)
    assert [made.ratio for made in evolve(evaluator, 60)] == pytest.approx([1] * 3, abs=0.12)
    assert evaluator.seeds[-1].isdisjoint(set.union(*evaluator.seeds[:-1]))


def test_evolving_in_two_goes_equals_evolving_in_one():
    halfway, resumed = evolve(evaluator := PretendEvaluator(10), 10), evolve(evaluator, 20)
    assert [made.instance.problem.digest for made in resumed] == [
        made.instance.problem.digest for made in evolve(PretendEvaluator(10), 20)
    ]
    assert [made.family for made in resumed] == [made.family for made in halfway]


def test_evolution_with_real_solvers_resumes_after_a_kill(cli, study):
    kind, options = (
        "evolved:steps=6:runs=1",
        {"easy": "lkcc", "hard": "clk", "measure": "effort", "size": 25, "count": 2},
    )
    command = "generate", kind, *(f"--{name}={value}" for name, value in options.items())
    process = cli.start(*command)
    wait_until(lambda: any((cli.workspace / "checkpoints").glob("*.npz")))
    process.kill()
    process.communicate()
    resumed = cli.json(*command)
    assert study.status().instances == 2
    assert resumed["ratios"] == Study(cli.folder / "uninterrupted").generate(kind, jobs=1, **options).ratios


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("evolved", {}, "`easy`"),
        ("evolved", {"hard": "faulty:does=raise", "size": 12}, "out of ideas"),
        ("uniform", {"hard": "eax"}, "for `evolved`"),
        ("tsplib", {}, "needs the path"),
        ("uniform", {"size": "9-3"}, "`size` must be"),
        ("atsp", {"size": 10_001}, "at most 10,000"),
        ("mutated:operators=grid+explode", {}, "Did you mean 'explosion'"),
    ],
)
def test_mistakes(study, kind, options, message):
    with pytest.raises(TspselError, match=message):
        study.generate(kind, jobs=1, **options)
