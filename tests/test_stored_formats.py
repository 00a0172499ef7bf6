"""Workspaces and models that earlier releases stored, with the answers that those releases gave."""

import json
import shutil

import pytest
from conftest import ROOT

import tspsel
from tspsel.models import Model
from tspsel.workspace.shelf import load_model

FORMAT_2 = ROOT / "tests/format2"
RECORDS = [json.loads(line) for line in (FORMAT_2 / "answers.jsonl").read_text().splitlines()]


def test_a_workspace_and_model_of_format_1_answer_as_they_did(cli):
    """Both were written, and the scores printed, by version 0.1.0."""
    shutil.copytree(ROOT / "tests/format1", cli.workspace)
    assert cli.json("status").items() >= {"instances": 9, "runs": 16, "sets": {"jssp": 1, "varied": 8}}.items()
    choice = cli.json("select", ROOT / "examples/instance.tsp")
    assert choice["scores"] == pytest.approx({"clk": 0.03519178845384939, "eax": 0.07807189766336103}, rel=1e-6)
    assert choice["plan"] == [{"shares": {"clk": 1}, "seconds": None}]
    assert "Anytime curves" in cli.json("report")["sections"]


def test_a_workspace_of_version_0_2_opens_whole(cli):
    shutil.copytree(FORMAT_2, cli.workspace)
    status = cli.json("status")
    assert (status["instances"], status["runs"], len(status["models"])) == (74, 160, 26)
    assert status["sets"] == {"imported": 40, "jssp": 24, "labelled": 40, "measured": 10}
    assert status["references"] == {"proven": 24, "unproven": 10}
    assert "Anytime curves" in cli.json("report", "--set", "measured")["sections"]


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: "{model}-{probe}-{time_limit}".format(**record))
def test_the_weights_of_format_2_give_the_outputs_that_they_gave(record):
    trained = load_model(FORMAT_2 / "models" / f"{record['model']}.npz")
    model = Model.load(trained.card.model).for_task(record["task"])
    outputs = model.predict(
        trained.weights, [model.input_of(tspsel.read(FORMAT_2 / "probes" / record["probe"]).problem)]
    )
    for name, values in record["outputs"].items():
        assert getattr(outputs, name)[0] == pytest.approx(values, rel=1e-5, abs=1e-9)
