from typing import Any

from tspsel.cli import options
from tspsel.cli.output import answer
from tspsel.study import Study


@options.like(Study.dataset)
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Build and cache the instances' graphs. `train` does this by itself when needed."""
    result = study.dataset(**given)
    answer(as_json, vars(result), f"{result.graphs} graphs are in {result.path}.")
