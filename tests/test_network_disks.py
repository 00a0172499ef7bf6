"""Workspaces on disks where SQLite cannot share memory, and so cannot use a write-ahead log."""

import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from conftest import random_problem, wait_until

from tspsel.formats import Instance
from tspsel.models import Model
from tspsel.workspace import Workspace, database
from tspsel.workspace.inputs import InputStore

AS_BEFORE = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript("PRAGMA journal_mode = WAL;" + sys.argv[2])
os._exit(0)
"""


def refuse_shared_memory(path):
    """SQLite follows no link to that file, so it fails at the same step as on such a disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Path(f"{path}-shm").unlink(missing_ok=True)
    Path(f"{path}-shm").symlink_to("nowhere")


def leave_in_wal(path, statement=""):
    """As tspsel 0.3 did when it failed on such a disk, or was killed and the folder then moved to one."""
    subprocess.run([sys.executable, "-c", AS_BEFORE, path, statement], check=True)
    refuse_shared_memory(path)
    with closing(sqlite3.connect(path)) as stuck, pytest.raises(sqlite3.OperationalError):
        stuck.execute("SELECT * FROM sqlite_master")


def test_a_whole_study(study):
    for path in (study.folder / "workspace.sqlite", InputStore.of(study.folder, Model.load("glance")).path):
        refuse_shared_memory(path)
    assert study.generate(count=2, size=12).added == 2
    assert study.label("faulty:does=stop", runs=1, jobs=1).executed == 2
    assert study.dataset("glance", jobs=1).graphs == 2
    study.remove(solver="faulty:does=stop")
    assert (study.status().instances, study.status().runs) == (2, 0)


@pytest.mark.parametrize(("logged", "name"), [("", "old"), ("UPDATE members SET set_name = 'new'", "new")])
def test_what_an_earlier_release_left_opens_whole(study, logged, name):
    study.generate(count=2, size=12, set="old")
    study.dataset("glance", jobs=1)
    model = Model.load("glance")
    leave_in_wal(study.folder / "workspace.sqlite", logged)
    leave_in_wal(InputStore.of(study.folder, model).path)
    assert study.status().sets == {name: 2}
    assert len(InputStore.of(study.folder, model).ready_for(model)) == 2


def test_a_workspace_can_be_read_during_a_large_import(study, cli):
    with Workspace.open(study.folder, create=True) as workspace, workspace.bulk_writing(), workspace.transaction():
        workspace.add("large", Instance(random_problem(500_000)))
        assert cli.json("status")["instances"] == 0


@pytest.mark.parametrize("held", ["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN; SELECT * FROM runs"])
def test_a_command_waits_for_another_however_long_it_takes(study, monkeypatch, caplog, held):
    def add():
        with Workspace.open(study.folder) as workspace:
            workspace.add("one", Instance(random_problem(9)))

    monkeypatch.setattr(database, "_WAIT", 0.01)
    with Workspace.open(study.folder, create=True) as workspace:
        with closing(sqlite3.connect(study.folder / "workspace.sqlite", isolation_level=None)) as other:
            other.executescript(held)
            (adding := threading.Thread(target=add)).start()
            wait_until(lambda: "waiting for another command" in caplog.text)
            time.sleep(0.1)
        adding.join()
        assert workspace.sets() == {"one": 1}
