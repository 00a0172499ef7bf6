"""Real commands that are killed, run out of disk, or meet each other."""

import resource
import shutil
import sqlite3
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import Cli, alive, stored_runs, wait_until
from faulty import give_tickets

from tspsel.models import Model
from tspsel.study.course import Recipe
from tspsel.study.performance import Question
from tspsel.study.training import train
from tspsel.workspace import Workspace, inputs
from tspsel.selection.model_files import ModelStore

COUNT = 300


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """With optima, so that labelling makes no reference runs."""
    cli = Cli(tmp_path_factory.mktemp("study"))
    cli.json("generate", "--count", COUNT, "--size", 20, "--out", "files", "--workspace", "unused")
    names = sorted(file.name for file in (cli.folder / "files").iterdir())
    labels = cli.write("labels.csv", "\n".join(["instance,label", *(f"{name},{name[0]}" for name in names)]))
    optima = cli.write("optima.csv", "\n".join(["instance,optimum", *(f"{name},1" for name in names)]))
    cli.bringing = "import", cli.folder / "files", "--labels", labels, "--optima", optima
    cli.json(*cli.bringing)
    return cli


@pytest.fixture
def copy(study, cli):
    shutil.copytree(study.workspace, cli.workspace)
    return cli


def label(cli, tickets):
    """The command, which gets no further than so many runs."""
    return "label", "--solvers", give_tickets(cli.folder / "tickets", tickets), "--runs", 2, "--time-limit", 600


def kill_at_random(cli, command, has_begun, longest, seed):
    """Some time after its work has begun. Nothing that it started may outlive it."""
    process = cli.start(*command)
    wait_until(lambda: has_begun() or process.poll() is not None)
    time.sleep(np.random.default_rng(seed).uniform(0, longest))
    started = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    process.kill()
    process.communicate()
    wait_until(lambda: not any(alive(each.pid) for each in started))


def on_a_full_disk(cli, command, room):
    """No file can grow beyond `room` bytes."""
    process = cli.start(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    error = process.communicate(timeout=200)[1].decode()
    assert (process.returncode, error.count("error: "), "Traceback" in error) == (1, 1, False), error
    return error


def check_whole(cli):
    with sqlite3.connect(cli.workspace / "workspace.sqlite") as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not database.execute("SELECT * FROM runs WHERE id NOT IN (SELECT run FROM details)").fetchall()


def check_labelling_carries_on(cli):
    check_whole(cli)
    before = set(stored_runs(cli))
    rest = cli.json(*label(cli, 2 * COUNT))
    assert (rest["reused"], rest["executed"]) == (len(before), 2 * COUNT - len(before))
    assert 0 < len(before) < 2 * COUNT
    assert before < set(after := stored_runs(cli))
    assert set(Counter(run.instance for run in after).values()) == {2}


def test_killing_label(copy):
    finished = set()
    for seed in range(3):
        kill_at_random(
            copy, label(copy, COUNT // 2), lambda known=finished: len(stored_runs(copy)) > len(known), 0.1, seed
        )
        before, finished = finished, set(stored_runs(copy))
        assert before < finished
    check_labelling_carries_on(copy)


def test_killing_import(study, cli):
    for seed in range(3):
        kill_at_random(cli, study.bringing, (cli.workspace / "workspace.sqlite").exists, 0.3, seed)
        check_whole(cli) if cli.json("status")["instances"] else None
        assert cli.json("status")["instances"] in (0, COUNT)
    cli.json(*study.bringing)
    with Workspace.open(cli.workspace) as workspace:
        assert len(workspace.records()) == len(workspace.annotations("select")) == COUNT


def test_killing_train_changes_nothing_in_the_model(copy, monkeypatch):
    tickets = copy.folder / "tickets"
    give_tickets(tickets, 7)
    spec = f"queueing:hidden=8:file={tickets}"
    command = "train", "--model", spec, "--epochs", 12, "--jobs", 1
    kill_at_random(copy, command, lambda: list(copy.workspace.glob("checkpoints/*.npz")), 0.3, seed=0)
    assert not ModelStore(copy.workspace).names()
    shutil.rmtree(tickets)
    assert "carrying on" in copy(*command).err
    assert not list(copy.workspace.glob("checkpoints/*.npz"))
    monkeypatch.setattr(inputs, "MOST_RESIDENT", 0)  # Nor does reading every graph from the disk.
    with Workspace.open(copy.workspace) as workspace:
        whole = train(workspace, Model.load("mp-ge:hidden=8"), "whole", Recipe(Question(), epochs=12))[0].weights
    resumed = ModelStore(copy.workspace).find("queueing").weights
    assert all(np.array_equal(resumed[name], array) for name, array in whole.items())


def test_a_full_disk(study, cli):
    assert "unchanged" in on_a_full_disk(cli, study.bringing, 100_000)
    assert cli.json(*study.bringing)["added"] == COUNT
    room = (cli.workspace / "workspace.sqlite").stat().st_size
    assert "unchanged" in on_a_full_disk(cli, label(cli, 2 * COUNT), room)
    check_labelling_carries_on(cli)
    command = "train", "--model", "glance", "--source", "labels", "--jobs", 1
    assert "unchanged" in on_a_full_disk(cli, command, 50_000)
    model = Path(cli.json(*command)["path"])
    stored = model.read_bytes()
    assert "too large" in on_a_full_disk(cli, command, len(stored) // 2)
    assert (ModelStore(cli.workspace).names(), model.read_bytes()) == (["glance"], stored)


def test_two_commands_on_one_workspace(copy):
    labelling = copy.start(*label(copy, COUNT), "--jobs", 1)
    wait_until(lambda: stored_runs(copy))
    assert "another command" in copy.error("label", "--solvers", "faulty")
    assert "another command" in copy.error("remove", "--set", "files", "--yes")
    assert copy.json("generate", "--count", 5)["added"] == 5
    assert labelling.poll() is None
    labelling.kill()
    labelling.communicate()
    both = [copy.start("train", "--model", "glance", "--source", "labels", "--jobs", 1) for _ in range(2)]
    assert [(process.communicate()[1], process.returncode)[1] for process in both] == [0, 0]
    assert [model["name"] for model in copy.json("status")["models"]] in (
        ["glance", "glance.1"],
        ["glance.1", "glance"],
    )
    check_whole(copy)


def test_damage_gets_a_clear_message(copy):
    command = "evaluate", "--model", "glance:trees=5", "--folds", 2, "--jobs", 1
    accuracy, cache = copy.json(*command)["accuracy"], next(copy.workspace.glob("cache/*.sqlite"))
    with sqlite3.connect(cache) as database:
        database.execute("UPDATE inputs SET content = zeroblob(length(content)) WHERE rowid = 7")
    database.close()
    assert "was damaged" in copy.error(*command)
    cache.write_bytes(b"no database" * 100)
    next(copy.workspace.glob("cache/fits/*")).write_bytes(b"no arrays")
    outcome = copy(*command, "--json")
    assert (outcome.err.count("was damaged"), outcome.records[0]["accuracy"]) == (2, accuracy)
    (copy.workspace / "workspace.sqlite").write_bytes(b"no database" * 100)
    assert "not a database" in copy.error("status")


def test_a_full_temporary_folder_is_not_the_solvers_fault(copy):
    assert "No space left" in copy.error("label", "--solvers", "faulty:does=fill_disk")
    assert not stored_runs(copy)
