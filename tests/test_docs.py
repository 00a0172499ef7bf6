"""The manual's examples, as written."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from conftest import ROOT

import tspsel
from tspsel.models import Outputs, Training
from tspsel.problems import Tsp

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_example(page, heading):
    """The first block of Python under a heading."""
    return re.search(rf"(?s)# {heading}\n.*?```python\n(.*?)```", (ROOT / "docs" / page).read_text())[1]


def run_script(cli, code):
    """Runs code from a file that has no `__main__` guard, and returns the lines that it prints."""
    shutil.copytree(ROOT / "examples", cli.folder / "examples")
    command = [sys.executable, cli.write("script.py", code)]
    return subprocess.check_output(command, cwd=cli.folder, text=True).splitlines()


def test_the_examples_that_need_no_workspace(cli):
    shutil.copytree(ROOT / "examples", cli.folder / "examples")
    pattern = r"(?m)^(?:\$ )?tspsel ((?:solve|select|predict) .*examples/[^#\n]*)"
    commands = {line.strip() for page in PAGES for line in re.findall(pattern, page.read_text())}
    assert len(commands) >= 6
    for command in commands:
        outcome = cli(*shlex.split(command))
        assert outcome.code == 0, outcome.err
        assert outcome.out.startswith("examples/")


def test_the_python_example_for_one_instance(cli):
    assert run_script(cli, python_example("python.md", "One instance"))[1].startswith("True ['Lisbon', 'Madrid', ")


def test_the_python_example_of_a_study(cli):
    lines = run_script(cli, python_example("python.md", "A study"))
    assert [line.split()[0] for line in lines[:3]] == ["solver", "clk", "eax"]
    assert lines[-2].split()[1] == "glance"
    assert lines[-1] == "mine"


def test_the_python_example_of_importing(cli):
    (line,) = run_script(cli, python_example("python.md", "Your own data"))
    assert "added=2, duplicates=0, runs=2" in line


def test_the_neural_plugin_learns(tmp_path, monkeypatch):
    (tmp_path / "my_plugin.py").write_text(python_example("plugins.md", "Neural networks"))
    monkeypatch.syspath_prepend(tmp_path)
    model = import_module("my_plugin").Spacing(k=4, rate=0.03)
    rng, is_clustered = np.random.default_rng(0), np.arange(30) % 2
    points = [rng.random((40, 2)) + flag * 30 * rng.integers(2, size=(40, 2)) for flag in is_clustered]
    inputs, classes = [model.encode(Tsp.from_array(cities)) for cities in points], np.eye(2)[is_clustered[:20]]
    weights = model.fit(inputs[:20], Outputs(classes, 10 - 9 * classes), Training(np.zeros(20, bool), epochs=30))
    assert model.predict(weights, inputs[20:]).classes.argmax(axis=1).tolist() == is_clustered[20:].tolist()


def test_the_api_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]()
    assert (ROOT / "docs/api.md").read_text() == page, "run `python docs/make_api.py`"
    assert not [name for name in tspsel.__all__ if f"### {name}\n" not in page]


def test_the_columns_of_the_frames_are_documented(study):
    study.generate("uniform", count=1, size=10)
    text = (ROOT / "docs/python.md").read_text().partition("## Data frames")[2]
    tables = re.findall(r"(?m)(?:^\| `.*\n)+", text)
    for frame, table in zip((study.instances(), study.runs()), tables, strict=True):
        assert re.findall(r"`(\w+)`", " ".join(row.split("|")[1] for row in table.splitlines())) == list(frame)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        text = (page.parent / (target or page.name)).read_text(errors="replace")  # Some are pictures.
        titles = [re.sub(r"[^\w -]", "", title.lower()) for title in re.findall(r"(?m)^#+ (.*)", text)]
        assert not anchor or anchor in [title.replace(" ", "-") for title in titles]
