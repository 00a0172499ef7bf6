import gc
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest

from tspsel import Study
from tspsel.problems import Tsp
from tspsel.workspace import Origin, Workspace
from tspsel.workspace.results import Query
from tspsel.workspace.scenarios import load_scenario

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Test files run side by side.
gc.set_threshold(100_000)  # Collecting among the million objects that torch imports is slow.
ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("TSPSEL_DATA") or ROOT.parent / "shared" / "data")
REPORTED = ROOT / "tests" / "reported"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data is absent; TSPSEL_DATA may name it")
needs_lkh = pytest.mark.skipif(not find_spec("elkai"), reason="elkai has no wheel for this system")


def random_problem(size, seed=0):
    return Tsp(np.random.default_rng(seed).integers(10**6, size=(size, 2)), "EUC_2D")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stored_runs(cli):
    """The timed ones, read as another command would while one is writing."""
    with Workspace.open(cli.workspace) as workspace:
        return [run for runs in workspace.runs().values() for run in runs if run.origin is Origin.TIMED]


def stored_scenario(study, **query):
    """The scenario that training would load from a study. The arguments are the fields of `Query`."""
    with Workspace.open(study.folder) as workspace:
        return load_scenario(workspace, Query(**query))


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


class Cli:
    """The real command, in a process of its own, in an empty folder."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = folder / "tspsel-workspace"
        self.started = []

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "tspsel", *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.started.append(subprocess.Popen(command, cwd=self.folder, **pipes, **options))
        return self.started[-1]

    def __call__(self, *arguments, stdin=b""):
        process = self.start(*arguments)
        out, err = (stream.decode() for stream in process.communicate(stdin, timeout=280))
        assert "Traceback" not in err, err
        return Outcome(process.returncode, out, err)

    def json(self, *arguments, **options):
        outcome = self(*arguments, "--json", **options)
        assert outcome.code == 0, outcome.err
        (record,) = outcome.records
        return record

    def error(self, *arguments, **options):
        outcome = self(*arguments, **options)
        assert outcome.code != 0
        assert outcome.out == ""
        return outcome.err

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


@pytest.fixture
def cli(tmp_path):
    cli = Cli(tmp_path)
    yield cli
    for process in cli.started:  # A test that fails may leave one running.
        process.kill()


@pytest.fixture
def study(tmp_path):
    """An empty study, in the workspace that the `cli` fixture uses too."""
    return Study(tmp_path / "tspsel-workspace")


@pytest.fixture
def write(tmp_path):
    """Writes a text file into the test's folder, and returns its path."""
    return Cli(tmp_path).write


@pytest.fixture(scope="session", autouse=True)
def test_plugins(tmp_path_factory):
    """Installs the plugins of faulty.py by entry point, and hides the user's own settings."""
    site = tmp_path_factory.mktemp("site")
    (site / "faulty-1.dist-info").mkdir()
    (site / "faulty-1.dist-info" / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    entries = "[tspsel.solvers]\nfaulty = faulty:Faulty\nplanner = faulty:Planner\nbroken = no_such_module:Solver\n"
    entries += "[tspsel.models]\nqueueing = faulty:Queueing\n"
    (site / "faulty-1.dist-info" / "entry_points.txt").write_text(entries)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(site), str(ROOT / "tests")]))
        patch.setenv("XDG_CONFIG_HOME", str(site))
        for variable in ("TSPSEL_WORKSPACE", "TSPSEL_CONFIG", "TSPSEL_MACHINE"):
            patch.delenv(variable, raising=False)
        yield
