"""The manual's examples, as written."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_examples_of_solve(cli):
    shutil.copytree(ROOT / "examples", cli.folder / "examples")
    commands = [line for page in PAGES for line in re.findall(r"(?m)^tspsel (solve .*)", page.read_text())]
    assert len(commands) >= 3
    for command in commands:
        assert cli.json(*shlex.split(command, comments=True))["cost"] > 0


def test_the_example_of_predict(cli):
    (command,) = re.findall(r"(?m)^tspsel (predict examples.*)", (ROOT / "docs/cost.md").read_text())
    shutil.copytree(ROOT / "examples", cli.folder / "examples")
    assert cli(*shlex.split(command, comments=True)).out.count(": the optimum is ") == 2


def test_the_python_example():
    (code,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/commands.md").read_text())
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert output.splitlines()[1].startswith("True ['Lisbon', 'Madrid', ")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        text = (page.parent / target).read_text(errors="replace")  # Some are pictures.
        assert not anchor or anchor in [title.lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)]
