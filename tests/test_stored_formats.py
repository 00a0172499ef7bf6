"""Workspaces and models that earlier releases stored, with the answers that those releases gave."""

import json
import shutil
from dataclasses import asdict
from functools import partial

import pytest
from conftest import ROOT

import tspsel
from tspsel.models import Model
from tspsel.running.plans import Phase
from tspsel.selection.model_files import load_model

FORMAT_2 = ROOT / "tests/format2"
RECORDS = [json.loads(line) for line in (FORMAT_2 / "answers.jsonl").read_text().splitlines()]


def test_a_workspace_and_model_of_format_1_open_whole(study, tmp_path):
    """Both were written by version 0.1.0. The model did no better than always running `clk`."""
    shutil.copytree(ROOT / "tests/format1", study)
    status = study.status()
    assert (status.instances, status.runs, status.sets) == (9, 16, {"jssp": 1, "varied": 8})
    choice = tspsel.select(ROOT / "examples/instance.tsp", workspace=study)
    assert (choice.model, choice.plan) == ("mp-ge", (Phase({"clk": 1}, None),))
    assert choice.scores["eax"] / choice.scores["clk"] == pytest.approx(0.004743 / 0.003910, rel=1e-3)
    assert "Anytime curves" in study.report(tmp_path / "report.html", jobs=1).sections
    trained = load_model(study.folder / "models/mp-ge.npz")
    outputs = outputs_of(trained, ROOT / "examples/instance.tsp")
    assert outputs.values[0] == pytest.approx([0.03519178845384939, 0.07807189766336103], rel=1e-6)


def outputs_of(trained, path):
    model = Model.load(trained.card.model).for_task(trained.card.task)
    return model.predict(trained.weights, [model.input_of(tspsel.read(path).problem)])


def test_a_workspace_of_version_0_2_opens_whole(study, tmp_path):
    shutil.copytree(FORMAT_2, study)
    status = study.status()
    assert (status.instances, status.runs, len(status.models)) == (74, 160, 26)
    assert status.sets == {"imported": 40, "jssp": 24, "labelled": 40, "measured": 10}
    assert status.references == {"proven": 24, "unproven": 10}
    assert "Anytime curves" in study.report(tmp_path / "report.html", set="measured", jobs=1).sections


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: "{model}-{probe}-{time_limit}".format(**record))
def test_a_model_of_format_2_answers_as_it_did_unless_it_lost_to_its_baseline(record, monkeypatch):
    path, probe = FORMAT_2 / "models" / f"{record['model']}.npz", FORMAT_2 / "probes" / record["probe"]
    trained, then = load_model(path), record["answer"]
    monkeypatch.setenv("TSPSEL_MACHINE", trained.card.machine or "any")
    outputs, held_out = outputs_of(trained, probe), trained.card.held_out
    for name, values in record["outputs"].items():
        assert getattr(outputs, name)[0] == pytest.approx(values, rel=1e-5, abs=1e-9)
    if record["task"] == "select":
        now = tspsel.select(probe, model=path, time_limit=record["time_limit"])
        kept, usual = ["solver", "scores"], now.solver == held_out["sbs"] or record["time_limit"]
    else:
        now = tspsel.predict(probe, record["task"], model=path)
        kept = ["cost", "interval", "bounds", "hardness", "chance_hard", "expected"]
        usual = now.hardness == held_out["sbs"]
    if any("no better than always" in note for note in now.notes):
        assert usual
    elif not any("no better" in note for note in now.notes):
        for name in then.keys() & kept:
            assert getattr(now, name) == (
                then[name] if isinstance(then[name], str) else pytest.approx(then[name], rel=1e-5)
            )
        assert record["beats_baseline"]


@pytest.mark.parametrize("line", (ROOT / "tests/format3/answers.jsonl").read_text().splitlines(), ids=lambda _: "")
def test_a_model_of_format_3_answers_as_it_did(line):
    """Version 0.4.0 trained them on imported runs of four solvers."""
    record = json.loads(line)
    path, probe = ROOT / f"tests/format3/{record['model']}.npz", FORMAT_2 / "probes" / record["probe"]
    ask = tspsel.select if record["task"] == "select" else partial(tspsel.predict, task=record["task"])
    now, then = asdict(ask(probe, model=path)), record["answer"]
    for ours, theirs in [*zip(now.pop("plan", ()), then.pop("plan", ()), strict=True), (now, then)]:
        for key, value in theirs.items():
            assert ours[key] == (pytest.approx(value, rel=1e-4) if isinstance(value, dict | float) else value)
