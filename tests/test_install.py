import os
import subprocess
import sys

from conftest import ROOT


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
