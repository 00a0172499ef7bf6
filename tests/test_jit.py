import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, random_problem, stored_runs

import tspsel
from tspsel.formats.tsplib import format_tsplib

DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    # The file still loads, and the machine code in it gives another answer.
    "changed": lambda content: content.replace((1234567).to_bytes(4, "little"), (7654321).to_bytes(4, "little")),
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    package = tmp_path / "package"
    package.mkdir()
    (package / "outer.py").write_text(
        "from tspsel.jit import kernel\nfrom package.inner import answer\n@kernel\ndef ask(): return answer()"
    )

    def run(answer):
        (package / "inner.py").write_text(f"from tspsel.jit import step\n@step\ndef answer(): return {answer}")
        command = [sys.executable, "-B", "-c", "from package.outer import ask; print(ask())"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return int(result.stdout), "compiling" in result.stderr

    return run


def test_compiling_is_announced_once_and_follows_edits_to_other_files(run):
    assert [run(1), run(1), run(2)] == [(1, True), (1, False), (2, True)]


def test_a_damaged_cache_is_compiled_again(run, tmp_path):
    run(1234567)
    for ending, damage in [("nbi", "emptied"), ("nbi", "zeroed"), ("nbc", "cut short"), ("nbc", "changed")]:
        (file,) = tmp_path.rglob(f"*.{ending}")
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
        assert run(1234567) == (1234567, True), damage
    assert run(1234567) == (1234567, False)


def test_solve_and_label_carry_on_with_a_damaged_cache(cli, study, monkeypatch):
    """Only one small kernel is damaged, in a copy of the cache, so that little has to be compiled."""
    instance = cli.write("x.tsp", format_tsplib(random_problem(12)))
    solve = "solve", instance, "--solver", "clk:kicks=99", "--time-limit", 600
    label = "label", "--solvers", "clk", "--runs", 1, "--jobs", 1
    cost = tspsel.solve(instance, "clk:kicks=99", time_limit=600).cost
    study.import_(instance, optima=cli.write("o.csv", f"instance,optimum\nx,{cost}"))
    for folder in Path(os.environ.get("NUMBA_CACHE_DIR") or ROOT / "tspsel").rglob("*-" + "[0-9a-f]" * 12):
        shutil.copytree(folder, cli.folder / "numba" / folder.name, dirs_exist_ok=True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cli.folder / "numba"))
    for command in (solve, label):
        for file in cli.folder.glob("numba/construction-*/*/*.nb?"):
            file.write_bytes(b"")
        outcome = cli(*command)
        assert (outcome.code, "compiling" in outcome.err) == (0, True), outcome.err
    assert [run.status for run in stored_runs(cli)] == ["solved"]
