from typing import Any

from tspsel.cli import options
from tspsel.cli.output import answer
from tspsel.study import Study


@options.like(Study.report)
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Write the study as one HTML file, with figures and tables for a paper."""
    result = study.report(**given)
    beside = f", and {len(result.files)} files in {result.folder}" if result.folder else ""
    answer(as_json, vars(result), f"Wrote {result.path}{beside}.")
