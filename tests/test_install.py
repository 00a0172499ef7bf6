import os
import re
import subprocess
import sys
import tomllib

import pytest
from conftest import ROOT
from packaging.requirements import Requirement


def requirements(folder):
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project.get("optional-dependencies", {}).values()]
    return {each.name: each for group in groups for each in map(Requirement, group)}


@pytest.mark.parametrize(
    ("system", "processor", "kernel", "python", "has_wheel"),
    [
        ("linux", "x86_64", "#1 SMP PREEMPT_DYNAMIC", "3.13", True),
        ("linux", "x86_64", "#1 SMP PREEMPT_DYNAMIC", "3.14", False),
        ("linux", "aarch64", "#1 SMP PREEMPT_DYNAMIC", "3.11", False),
        ("darwin", "arm64", "Darwin Kernel Version 23.6.0: Mon Jul 29", "3.12", True),
        ("darwin", "arm64", "Darwin Kernel Version 22.6.0: Mon Jul 29", "3.12", False),
        ("darwin", "x86_64", "Darwin Kernel Version 23.6.0: Mon Jul 29", "3.12", False),
        ("freebsd14", "x86_64", "FreeBSD 14.1", "3.11", False),
    ],
)
def test_elkai_is_required_only_where_it_has_a_wheel(system, processor, kernel, python, has_wheel):
    keys = "sys_platform", "platform_machine", "platform_version", "python_version"
    environment = dict(zip(keys, (system, processor, kernel, python), strict=True))
    assert requirements(ROOT)["elkai"].marker.evaluate(environment) == has_wheel


def test_numba_is_capped_at_the_release_that_is_tested():
    (minor,) = map(int, re.findall(r"numba==0\.(\d+)", (ROOT / "constraints.txt").read_text()))
    allowed = requirements(ROOT)["numba"].specifier
    assert (f"0.{minor}.0" in allowed, f"0.{minor + 1}.0" in allowed) == (True, False)


def test_nothing_asks_an_index_for_tspsel():
    """It is on none, so the name would fail, or fetch a stranger's package."""
    for folder in (ROOT, *ROOT.glob("plugins/tspsel-*")):
        assert not [name for name in requirements(folder) if name.startswith("tspsel")]
    for pattern in ("README.md", "docs/*.md", "tspsel/**/*.py", "plugins/*/*.py"):
        for path in ROOT.glob(pattern):
            assert not re.search(r"""pip install (-\S+ )*['"]?tspsel""", path.read_text()), path


def test_a_wheel_holds_all_that_is_needed(cli, monkeypatch):
    """Beside the dependencies at hand. tests/install.sh does the rest, in fresh environments."""
    site = cli.folder / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", site, ROOT], check=True)
    monkeypatch.setenv("PYTHONPATH", str(site))
    where = subprocess.check_output([sys.executable, "-c", "import tspsel; print(*tspsel.__path__)"], cwd=cli.folder)
    assert os.fsdecode(where).strip() == str(site / "tspsel")
    assert cli.json("select", ROOT / "examples/instance.tsp")["model"] == "shipped-select"
    assert cli.json("generate", "--count", 3)["added"] == cli.json("report")["instances"] == 3
