"""Writes a study as one HTML file, with no script and nothing to fetch, and its figures and tables as files."""

import base64
import io
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure

from tspsel.evaluation.learning_curves import LEAST_GROUPS
from tspsel.evaluation.ranks import Ranking
from tspsel.formats.files import write_text
from tspsel.report import instance_charts, selector_charts, selector_tables, solver_charts, solver_tables, style
from tspsel.report.folder import replace_files
from tspsel.report.instance_space import InstanceSpace
from tspsel.report.overview import Overview
from tspsel.report.provenance import Provenance
from tspsel.report.table import Table
from tspsel.wording import command, option

_FOR_TEMPLATE = {
    "solver_charts": solver_charts,
    "solver_tables": solver_tables,
    "selector_charts": selector_charts,
    "selector_tables": selector_tables,
    "instance_charts": instance_charts,
    "Ranking": Ranking,
    "LEAST_GROUPS": LEAST_GROUPS,
    "command": command,
    "option": option,
}
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
"""Without a date, a figure that has not changed shows no change under version control."""


class Written(NamedTuple):
    sections: list[str]
    """Their headings."""
    files: list[str]
    """The names of the files in the folder."""


@dataclass
class _Files:
    """Saves each figure and table as the template shows it. Each method returns the names for the caption."""

    folder: Path | None
    figure_format: str
    paths: list[Path] = field(default_factory=list)

    def save(self, name: str, write: Callable[[Path], object]) -> list[str]:
        if not self.folder:
            return []
        write(path := self.folder / name)
        self.paths.append(path)
        return [name]

    def figure(self, name: str, drawing: Figure) -> list[str]:
        metadata = _NO_DATE[self.figure_format]
        return self.save(f"{name}.{self.figure_format}", lambda path: drawing.savefig(path, dpi=300, metadata=metadata))

    def table(self, name: str, table: Table) -> list[str]:
        return self.save(f"{name}.csv", table.write_csv) + self.save(f"{name}.tex", table.write_latex)


def write_report(
    path: Path, title: str, study: Overview, provenance: Provenance, folder: Path | None, figure_format: str
) -> Written:
    """The files are made elsewhere first, so that an error leaves the earlier report whole."""
    environment = jinja2.Environment(loader=jinja2.PackageLoader("tspsel.report", ""), autoescape=True)
    environment.filters["png"] = _as_png
    template, sections = environment.get_template("page.html", globals=_FOR_TEMPLATE), list[str]()
    with tempfile.TemporaryDirectory() as staging, matplotlib.rc_context(style.SETTINGS), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # These are about missing glyphs, and axes with a single value.
        files = _Files(folder and Path(staging), figure_format)
        given = {"title": title, "provenance": provenance, "folder": folder, "space": InstanceSpace(study)}
        page = template.render(given | vars(study), sections=sections, files=files)
        if folder:
            replace_files(folder, files.paths)
    write_text(path, page)
    return Written(sections, [file.name for file in files.paths])


def _as_png(drawing: Figure, dpi: int) -> str:
    drawing.savefig(image := io.BytesIO(), format="png", dpi=dpi)
    drawing.set_layout_engine("none")  # The file of this figure can keep the layout, which is slow to find.
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
