"""Real commands that are killed, run out of disk, or meet each other."""

import resource
import shutil
import sqlite3
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from conftest import alive, stored_runs, wait_until
from faulty import give_tickets

from tspsel import Study, TspselError
from tspsel.selection.model_files import ModelStore
from tspsel.workspace import Workspace, inputs

COUNT = 150


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A workspace, and the command that imports the same. It has optima, so that labelling makes no reference runs."""
    folder = tmp_path_factory.mktemp("original")
    files, labels, optima = folder / "files", folder / "labels.csv", folder / "optima.csv"
    Study(folder / "unused").generate(count=COUNT, size=20, out=files)
    names = sorted(file.name for file in files.iterdir())
    labels.write_text("\n".join(["instance,label", *(f"{name},{name[0]}" for name in names)]))
    optima.write_text("\n".join(["instance,optimum", *(f"{name},1" for name in names)]))
    Study(folder / "workspace").import_(files, labels=labels, optima=optima)
    command = "import", files, "--labels", labels, "--optima", optima
    return SimpleNamespace(workspace=folder / "workspace", import_command=command)


@pytest.fixture
def copy(original, cli):
    shutil.copytree(original.workspace, cli.workspace)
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


def test_killing_import(original, cli, study):
    for seed in range(3):
        kill_at_random(cli, original.import_command, (cli.workspace / "workspace.sqlite").exists, 0.3, seed)
        instances = study.status().instances
        assert instances in (0, COUNT)
        if instances:
            check_whole(cli)
    cli.json(*original.import_command)
    with Workspace.open(cli.workspace) as workspace:
        assert len(workspace.records()) == len(workspace.annotations("select")) == COUNT


def test_killing_train_changes_nothing_in_the_model(copy, study, monkeypatch, caplog):
    tickets = copy.folder / "tickets"
    give_tickets(tickets, 7)
    spec = f"queueing:hidden=8:file={tickets}"
    command = "train", "--model", spec, "--epochs", 12, "--jobs", 1
    kill_at_random(copy, command, lambda: list(copy.workspace.glob("checkpoints/*.npz")), 0.3, seed=0)
    assert not ModelStore(copy.workspace).names()
    shutil.rmtree(tickets)
    study.train(spec, epochs=12, jobs=1)
    assert "carrying on" in caplog.text
    assert not list(copy.workspace.glob("checkpoints/*.npz"))
    monkeypatch.setattr(inputs, "MOST_RESIDENT", 0)  # Nor does reading every graph from the disk.
    study.train("mp-ge:hidden=8", name="whole", epochs=12, jobs=1)
    whole, resumed = (ModelStore(copy.workspace).find(name).weights for name in ("whole", "queueing"))
    assert all(np.array_equal(resumed[name], array) for name, array in whole.items())


def test_a_full_disk(original, cli, study):
    assert "unchanged" in on_a_full_disk(cli, original.import_command, 80_000)
    assert cli.json(*original.import_command)["added"] == COUNT
    room = (cli.workspace / "workspace.sqlite").stat().st_size
    assert "unchanged" in on_a_full_disk(cli, label(cli, 2 * COUNT), room)
    check_labelling_carries_on(cli)
    command = "train", "--model", "glance", "--source", "labels", "--jobs", 1
    assert "unchanged" in on_a_full_disk(cli, command, 50_000)
    model = Path(study.train("glance", source="labels", jobs=1).path)
    stored = model.read_bytes()
    assert "too large" in on_a_full_disk(cli, command, len(stored) // 2)
    assert (ModelStore(cli.workspace).names(), model.read_bytes()) == (["glance"], stored)


def test_two_commands_on_one_workspace(copy, study):
    labelling = copy.start(*label(copy, COUNT), "--jobs", 1)
    wait_until(lambda: stored_runs(copy))
    with pytest.raises(TspselError, match="another command"):
        study.label("faulty", jobs=1)
    with pytest.raises(TspselError, match="another command"):
        study.remove(set="files")
    assert study.generate(count=5).added == 5
    assert labelling.poll() is None
    labelling.kill()
    labelling.communicate()
    both = [copy.start("train", "--model", "glance", "--source", "labels", "--jobs", 1) for _ in range(2)]
    assert [(process.communicate()[1], process.returncode)[1] for process in both] == [0, 0]
    assert sorted(model["name"] for model in study.status().models) == ["glance", "glance.1"]
    check_whole(copy)


def test_damage_gets_a_clear_message(copy, study, caplog):
    def accuracy():
        return study.evaluate("glance:trees=5", folds=2, jobs=1)["accuracy"].item()

    before, cache = accuracy(), next(copy.workspace.glob("cache/*.sqlite"))
    with sqlite3.connect(cache) as database:
        database.execute("UPDATE inputs SET content = zeroblob(length(content)) WHERE rowid = 7")
    database.close()
    with pytest.raises(TspselError, match="was damaged"):
        accuracy()
    cache.write_bytes(b"no database" * 100)
    next(copy.workspace.glob("cache/fits/*")).write_bytes(b"no arrays")
    caplog.clear()
    assert (accuracy(), caplog.text.count("was damaged")) == (before, 2)
    (copy.workspace / "workspace.sqlite").write_bytes(b"no database" * 100)
    assert "not a database" in copy.error("status")


def test_a_full_temporary_folder_is_not_the_solvers_fault(copy):
    assert "No space left" in copy.error("label", "--solvers", "faulty:does=fill_disk")
    assert not stored_runs(copy)
