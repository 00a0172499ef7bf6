"""Writes a study as one HTML file, with no script and nothing to fetch."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from tspsel.formats.files import write_text
from tspsel.report import charts
from tspsel.report.overview import Overview
from tspsel.scenario import Scenario
from tspsel.wording import command, figure

_STYLE: dict[Any, Any] = {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
_SELECTOR_COLUMNS = {
    "model": "model",
    "instances": "tested on",
    "accuracy": "accuracy, %",
    "par10": "plan",
    "fixed_par10": "plan with no model",
    "pick_par10": "pick",
    "sbs_par10": "single best",
    "vbs_par10": "oracle",
}


def write_report(path: Path, title: str, study: Overview) -> list[str]:
    """Returns the headings of the sections."""
    environment = jinja2.Environment(loader=jinja2.PackageLoader("tspsel.report", ""), autoescape=True)
    environment.filters |= {"png": _as_png, "cell": _as_cell}
    environment.globals["command"] = command
    sections: list[str] = []
    tables = {"solvers": _solver_table(study.whole) if study.whole else None, "selectors": _selector_table(study)}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # These are about missing glyphs, and axes with a single value.
        template = environment.get_template("page.html")
        write_text(path, template.render(title=title, sections=sections, charts=charts, **tables, **vars(study)))
    return sections


def _solver_table(scenario: Scenario) -> pd.DataFrame:
    table = pd.DataFrame({"solver": scenario.solvers, "wins": scenario.winners.sum(axis=0).round(1)})
    if scenario.runs.unit:
        table[f"PAR10 ({scenario.runs.unit})"] = scenario.costs.mean(axis=0)
        table["solved, %"] = 100 * scenario.solved.mean(axis=0)
    return table


def _selector_table(study: Overview) -> pd.DataFrame:
    kinds = {"cross-validated": study.cross_validated, "stored; on its own held-out set": study.stored_selectors}
    rows = [record | {"model": f"{record['model']} ({kind})"} for kind, records in kinds.items() for record in records]
    table = pd.DataFrame(rows, columns=list(_SELECTOR_COLUMNS))
    return table.assign(accuracy=100 * table["accuracy"]).rename(columns=_SELECTOR_COLUMNS)


def _as_png(drawing: Figure, dpi: int) -> str:
    drawing.savefig(image := io.BytesIO(), format="png", dpi=dpi)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"


def _as_cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if pd.isna(value) else figure(value)
