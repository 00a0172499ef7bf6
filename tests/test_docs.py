"""The manual's examples, as written."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_examples_that_need_no_workspace(cli):
    shutil.copytree(ROOT / "examples", cli.folder / "examples")
    pattern = r"(?m)^(?:\$ )?tspsel ((?:solve|select|predict) .*examples/[^#\n]*)"
    commands = {line.strip() for page in PAGES for line in re.findall(pattern, page.read_text())}
    assert len(commands) >= 6
    for command in commands:
        outcome = cli(*shlex.split(command))
        assert outcome.code == 0, outcome.err
        assert outcome.out.startswith("examples/")


def test_the_python_example():
    (code,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/commands.md").read_text())
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert output.splitlines()[1].startswith("True ['Lisbon', 'Madrid', ")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        text = (page.parent / (target or page.name)).read_text(errors="replace")  # Some are pictures.
        assert not anchor or anchor in [title.lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)]
