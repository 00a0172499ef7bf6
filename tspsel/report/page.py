"""A study as one HTML file, with no script and nothing to fetch."""

import base64
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from tspsel.formats.files import write_text
from tspsel.report import charts
from tspsel.study.overview import Overview, Sample
from tspsel.study.performance import Performance

_STYLE: dict[Any, Any] = {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
_NO_TIMES = "This needs runtimes, which `tspsel label` measures."


def write_report(path: Path, title: str, study: Overview) -> list[str]:
    """Returns the headings of the sections."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # Of glyphs that the font lacks, and axes with a single value.
        sections = dict(_sections(study))
    page = Template(files("tspsel.report").joinpath("page.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        summary=_paragraph(_summary(study)),
        contents="".join(f'<a href="#s{place}">{heading}</a>' for place, heading in enumerate(sections)),
        sections="\n".join(
            f'<section id="s{place}"><h2>{heading}</h2>{body}</section>'
            for place, (heading, body) in enumerate(sections.items())
        ),
    )
    write_text(path, page)
    return list(sections)


def _summary(study: Overview) -> str:
    sizes = [entry.size for entry in study.entries]
    span = f"{min(sizes):,}" + f" to {max(sizes):,}" * (min(sizes) < max(sizes))
    text = f"{len(sizes):,} instances of size {span}."
    if not (study.whole and study.shown):
        return f"{text} There are no results to show: {study.gaps['results']}"
    text += f" {len(study.whole.entries):,} have {study.whole.source} results for every solver."
    text += f" The figures show {len(study.shown.entries):,} of them." * (study.shown.entries != study.whole.entries)
    return text + f" Timed on {' and on '.join(sorted(study.whole.machines))}." * any(study.whole.machines)


def _sections(study: Overview) -> Iterator[tuple[str, str]]:
    if study.whole and study.shown:
        yield from _solver_sections(study, study.whole, study.shown)
        yield "Selection", _selection(study)
    if (features := study.features) and len(features.table) > 1:
        caption = "Instances that look alike lie close together: the first two principal components of their features."
        yield (
            "Map of instances",
            _figure(charts.instance_map(features, study.shown.solvers if study.shown else []), caption),
        )
        if features.winners is not None and len(set(features.winners)) > 1:
            caption = "What extra trees use to tell the winners apart. Features that say the same thing share credit."
            yield "Feature importance", _figure(charts.importances(features), caption)
    if study.samples:
        lead = "Each solver's clearest wins, with the best tour that is stored." if study.shown else "Drawn at random."
        yield "Sample instances", f'{_paragraph(lead)}<div class="gallery">{"".join(map(_sample, study.samples))}</div>'


def _solver_sections(study: Overview, whole: Performance, shown: Performance) -> Iterator[tuple[str, str]]:
    timed = whole.unit != "error"
    columns: dict[str, Iterable[Any]] = {"solver": whole.solvers, "wins": whole.winners.sum(axis=0).round(1)}
    if timed:
        columns[f"PAR10 ({whole.unit})"] = whole.costs.mean(axis=0)
        columns["solved, %"] = 100 * whole.scores[:, :, 1].mean(axis=0)
    versus = _table(list(columns), zip(*columns.values(), strict=True))
    if timed and len(whole.solvers) > 1:
        caption = f"PAR10 ({whole.unit}) on each instance. Above the line, the solver along the bottom wins."
        versus += _figure(charts.pairs(shown), caption)
    yield "Solver against solver", versus
    caption = "The share of runs that have reached the optimum, or else the best cost known."
    yield "Runtime distributions", _figure(charts.distributions(shown), caption) if timed else _paragraph(_NO_TIMES)
    caption = "How far each solver's best solution is above the reference. After its limit, a run keeps its last one."
    missing = _paragraph("This needs the traces that `tspsel label` stores, and seconds as the measure.")
    yield "Anytime curves", _figure(charts.anytime(shown.solvers, *study.curves), caption) if study.curves else missing


def _selection(study: Overview) -> str:
    body = _paragraph(f"Nothing was cross-validated: {study.gaps['selectors']}") if "selectors" in study.gaps else ""
    if tested := [record for record in study.selectors if "stored" not in record]:
        caption = f"On {tested[0]['folds']} folds, beside the single best solver and the oracle."
        body += _figure(charts.selector_bars(tested), caption + " Prediction time is charged." * ("par10" in tested[0]))
    keys = {"plan": "par10", "plan with no model": "fixed_par10", "pick": "pick_par10"}
    keys |= {"single best": "sbs_par10", "oracle": "vbs_par10"}
    rows = [
        [
            f"{record['model']} ({'stored; on its own held-out set' if 'stored' in record else 'cross-validated'})",
            record["instances"],
            100 * record["accuracy"] if "accuracy" in record else None,
            *map(record.get, keys.values()),
        ]
        for record in study.selectors
    ]
    return body + _table(["model", "tested on", "accuracy, %", *keys], rows) * bool(rows)


def _sample(sample: Sample) -> str:
    caption = f"{sample.instance.name}: {sample.instance.problem.size:,} cities"
    return _figure(charts.thumbnail(sample), caption + f", won by {sample.winner}" * bool(sample.winner), dpi=60)


def _paragraph(text: str) -> str:
    parts = escape(text).split("`")
    return "<p>" + "".join(f"<code>{part}</code>" if place % 2 else part for place, part in enumerate(parts)) + "</p>"


def _figure(figure: Figure, caption: str, dpi: int = 110) -> str:
    figure.savefig(image := io.BytesIO(), format="png", dpi=dpi)
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    return f'<figure><img src="{source}" alt="{escape(caption)}"><figcaption>{escape(caption)}</figcaption></figure>'


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, str | None):
            return escape(value or "")
        return (
            f"{value:,.0f}" if abs(value) >= 100 else np.format_float_positional(value, 3, fractional=False, trim="-")
        )

    lines = [f"<tr>{''.join(f'<th>{cell(title)}</th>' for title in header)}</tr>"]
    lines += (f"<tr>{''.join(f'<td>{cell(value)}</td>' for value in row)}</tr>" for row in rows)
    return f'<div class="wide"><table>{"".join(lines)}</table></div>'
