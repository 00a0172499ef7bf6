import base64
from html.parser import HTMLParser

import pytest
from conftest import random_problem

from tspsel import TspselError
from tspsel.formats.tsplib import format_tsplib

NAME = "<img src=x onerror=alert(1)> $\\bad$ & `co`"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href") and value[0] != "#"]

    def handle_data(self, data):
        if data.strip():
            self.text += f"{data}|"


def test_a_whole_report_is_one_file_in_which_names_stay_text(study, cli):
    for number in range(12):
        cli.write(f"files/{number} {NAME}.tsp", format_tsplib(random_problem(20 + number, number)))
    study.import_(cli.folder / "files", set=NAME)
    assert cli("report", "--out", "first.html", "--jobs", 1).out == "Wrote first.html.\n"
    assert study.report(cli.folder / "first.html", jobs=1).sections == ["Map of instances", "Sample instances"]
    rows = [f"{number} {NAME}.tsp,{'1,5' if number < 6 else '7,2'}" for number in range(12)]
    table = cli.write("runs.csv", "\n".join(["instance,a,b", *rows]))
    study.import_(set=NAME, runs=table, columns="$\\bad$=a,<b>=b")
    assert len(study.report(cli.folder / "x.html", set=NAME, jobs=1).sections) == 7
    page = Page(cli.folder / "x.html")
    assert not page.tags & {"script", "link", "b"}
    assert all(
        base64.b64decode(source.removeprefix("data:image/png;base64,"))[1:4] == b"PNG" for source in page.sources
    )
    assert len(page.sources) == 5 + 8
    assert page.text.count(NAME) == 2 + 8
    assert "|$\\bad$|6|4|100|<b>|6|3.5|100|" in page.text
    with pytest.raises(TspselError, match=r"\.html"):
        study.report(study.folder / "workspace.sqlite")
