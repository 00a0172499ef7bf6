import subprocess
import sys
from itertools import count

from conftest import ROOT, random_problem

import tspsel
from tspsel.formats.tsplib import format_tsplib
from tspsel.selection.model_files import load_model, shipped_models


def test_the_script_of_the_selection_paper(tmp_path):
    """On a few random instances in the layout of the authors' folder."""
    isa, cnn, seeds = tmp_path / "tsp-instances from ISA", tmp_path / "tsp-instances from CNN", count()
    groups = ["CLKeasy", "CLKhard", "LKCCeasy", "LKCChard", "easyCLK-hardLKCC", "hardCLK-easyLKCC", "random"]
    for folder in [*(isa / group for group in groups), cnn / "TSP/one", cnn / "TSP/other"]:
        folder.mkdir(parents=True)
        for number in range(4):
            (folder / f"{number}.tsp").write_text(format_tsplib(random_problem(12, next(seeds))))
    rows = [f"{name}/{n}.tsp,{n % 2},{times}" for name, times in (("one", "1,2"), ("other", "2,1")) for n in range(4)]
    (cnn / "sophisticated_1000_folds.csv").write_text("\n".join(["Path,Fold,EAX.PAR10,LKH.PAR10", *rows]))
    script = [sys.executable, ROOT / "examples/reproduce_paper.py", tmp_path, "--out", tmp_path / "out"]
    tables = subprocess.check_output([*script, "--epochs", "1", "--folds", "2", "--jobs", "1"], text=True)
    assert [table.count("| `") for table in tables.split("### Table")[1:]] == [14, 16, 15, 3, 4, 8]
    assert all(len(set(row.split(" | ")[1:5])) == 1 for row in tables.splitlines()[-5:-1])  # Invariant ones.
    assert {path.name for path in (tmp_path / "out").glob("*.png")} == {"importances.png", "tsne.png"}


def test_the_script_of_the_cost_paper(tmp_path):
    script = [sys.executable, ROOT / "examples/reproduce_cost_paper.py", "--out", tmp_path, "--jobs", "1"]
    table = subprocess.check_output([*script, "--count", "20", "--epochs", "1"], text=True)
    assert table.count("| `") == 21
    assert (tmp_path / "heads.png").exists()


def test_the_shipped_selector_can_be_trained_again_from_its_table(tmp_path):
    script = [sys.executable, ROOT / "examples/train_shipped_selector.py", "--workspace", tmp_path, "--out", tmp_path]
    subprocess.run([*script, "--rounds", "1", "--jobs", "1"], check=True)
    card = load_model(tmp_path / "shipped-select.npz").card
    assert card.instances + card.held_out["instances"] == 212
    assert card.solver_versions == shipped_models("select")[0].card.solver_versions
    assert tspsel.predict(random_problem(30), "hardness", model=tmp_path / "shipped-hardness.npz").hardness == "easy"
