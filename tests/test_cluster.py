"""A real scheduler and real workers on loopback. They run in separate folders, so they cannot find the workspace."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from conftest import ROOT, alive, stored_runs, wait_until
from faulty import give_tickets

from tspsel import Study, TspselError


class Dask:
    def __init__(self, folder, protocol="tcp"):
        self.folder, self.processes = folder, []
        self._start("scheduler", "--protocol", protocol, "--port", "0", "--scheduler-file", "scheduler.json")
        wait_until(lambda: (folder / "scheduler.json").exists() and (folder / "scheduler.json").read_text())
        self.address = json.loads((folder / "scheduler.json").read_text())["address"]

    def _start(self, *arguments, machine=""):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as file:
            options = {"cwd": self.folder, "env": os.environ | {"TSPSEL_MACHINE": machine}, "stderr": file}
            self.processes.append(psutil.Popen([*command, "--dashboard-address", "127.0.0.1:0"], **options))
        return log

    def add_workers(self, *machines):
        arguments = "worker", self.address, "--nthreads", "1", "--no-nanny", "--memory-limit", "0"
        logs = [self._start(*arguments, machine=machine) for machine in machines]
        wait_until(lambda: all("Registered to" in log.read_text() for log in logs))

    def close(self):
        for process in self.processes:
            process.send_signal(signal.SIGKILL) if alive(process.pid) else None
            process.wait()

    @property
    def workers(self):
        return [process for process in self.processes[1:] if alive(process.pid)]

    def runs(self):
        """The processes that solvers search in: the children of tspsel's own workers."""
        ours = {child.pid for worker in self.workers for child in worker.children()}
        return [each for each in psutil.process_iter(["ppid"]) if each.info["ppid"] in ours]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with closing(Dask(tmp_path_factory.mktemp("dask"))) as dask:
        dask.add_workers("fast", "fast")
        yield dask


def test_folds_fitted_on_workers_equal_local_ones(dask, study, write, tmp_path):
    study.generate(count=12, size=20, out=tmp_path / "files")
    rows = [f"{file.name},{file.name[0]}" for file in (tmp_path / "files").iterdir()]
    study.import_(tmp_path / "files", labels=write("l.csv", "\n".join(["instance,label", *rows])))
    found = []
    for scheduler in (dask.address, None):
        result = study.evaluate("glance", folds=3, jobs=1, scheduler=scheduler).iloc[0]
        lines = Path(result["predictions"]).read_text().splitlines()
        found.append((result["fitted"], [line.rpartition(",")[0] for line in lines]))
        for path in study.folder.glob("cache/fits/*"):
            path.unlink()
    assert found[0] == found[1]
    assert found[0][0] == 3


def test_evolution_on_workers_equals_a_local_one(dask, study, tmp_path):
    kind, options = "evolved:steps=1:runs=1", {"hard": "clk", "measure": "effort", "count": 1, "size": 12}
    local = Study(tmp_path / "other").generate(kind, jobs=1, **options)
    assert study.generate(kind, scheduler=dask.address, **options) == local


def test_a_killed_command_leaves_no_solver_on_the_workers_and_had_no_port(dask, cli, study):
    study.generate(count=2, size=20)
    begun = cli.folder / "begun"
    solver = f"faulty:does=spin_with_child:file={begun}"
    process = cli.start("label", "--solvers", solver, "--time-limit", 600, "--scheduler", dask.address)
    wait_until(lambda: begun.exists() and len(dask.runs()) == 2)
    assert not [line for line in psutil.Process(process.pid).net_connections() if line.status == psutil.CONN_LISTEN]
    process.kill()
    process.communicate()
    wait_until(lambda: not dask.runs())


def test_labelling_survives_a_killed_worker(dask, cli, study):
    study.generate(count=4, size=20)
    solvers = give_tickets(cli.folder / "tickets", 3) + ",eax"
    process = cli.start("label", "--solvers", solvers, "--time-limit", 600, "--scheduler", dask.address, "--json")
    victim = dask.workers[0]
    wait_until(lambda: sum(run.solver != "eax" for run in stored_runs(cli)) == 3 and len(dask.runs()) == 2)
    orphans = victim.children(recursive=True)
    victim.kill()
    (cli.folder / "tickets").rmdir()
    out, err = process.communicate(timeout=280)
    assert process.returncode == 0, err
    assert json.loads(out).items() >= {"executed": 24, "failed": 0}.items()
    assert set(Counter((run.instance, run.solver) for run in stored_runs(cli)).values()) == {3}
    wait_until(lambda: not any(alive(orphan.pid) for orphan in orphans))


def test_one_instances_runs_stay_on_one_kind_of_machine(dask, cli, study, caplog):
    dask.add_workers("slow")
    study.generate(count=6, size=20)
    for runs in (1, 2):
        caplog.clear()
        study.label("faulty", time_limit=0.1, runs=runs, scheduler=dask.address)
    machines = defaultdict(list)
    for run in stored_runs(cli):
        machines[run.instance].append(run.machine)
    assert set(map(tuple, machines.values())) == {("fast", "fast"), ("slow", "slow")}
    assert "means mix these: fast; slow" in caplog.text
    assert study.label("faulty", time_limit=0.1, jobs=1).elsewhere == 6


def make_certificates(folder):
    """Makes certificates by the script in the manual, and returns the path of Dask's configuration file."""
    (script,) = re.findall(r"(?s)```sh\n(mkdir -m 700.*?)```", (ROOT / "docs/clusters.md").read_text())
    folder.mkdir()
    return subprocess.check_output(["bash", "-ec", script + 'printf %s "$DASK_CONFIG"'], cwd=folder, text=True)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificates")
def test_tls_admits_only_those_with_the_certificate(cli, study, monkeypatch):
    """Dask reads its configuration when it is imported, so each attempt needs a new process."""
    ours, other = make_certificates(cli.folder / "our keys"), make_certificates(cli.folder / "other")
    study.generate(count=2, size=20)
    monkeypatch.setenv("DASK_CONFIG", ours)
    with closing(Dask(cli.folder / "our keys", "tls")) as dask:
        dask.add_workers("safe")
        command = "label", "--solvers", "faulty:does=stop", "--runs", 1, "--scheduler", dask.address
        assert dask.address.startswith("tls://")
        assert cli.json(*command)["executed"] == 2
        assert "encryption required" in cli.error(*command[:-1], dask.address.replace("tls", "tcp"))
        monkeypatch.setenv("DASK_CONFIG", other)
        assert "use the certificates that it uses" in cli.error(*command)
        (cli.folder / "other/tls/key.pem").unlink()
        assert "cannot be loaded" in cli.error(*command)
        monkeypatch.delenv("DASK_CONFIG")
        assert "needs certificates" in cli.error(*command)


def test_mistakes(dask, cli, study):
    study.generate(count=2, size=20)
    with pytest.raises(TspselError, match="no Dask scheduler"):
        study.label("eax", scheduler=dask.address.replace("tcp", "nonsense"))
    assert "for `evolved`" in cli.error("generate", "--scheduler", dask.address)
    code = "import sys; sys.modules['distributed'] = None; from tspsel.cli import main; main()"
    command = [sys.executable, "-c", code, "label", "--solvers", "eax", "--scheduler", dask.address]
    assert "pip install distributed" in subprocess.run(command, cwd=cli.folder, capture_output=True, text=True).stderr
