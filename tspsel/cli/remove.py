from typing import Annotated, Any

import typer

from tspsel.cli import options
from tspsel.cli.output import answer
from tspsel.study import Study


@options.like(Study.remove, yes=(Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")], False))
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Drop a set, a solver's runs or a model, after asking."""
    result = study.remove(**given)
    answer(as_json, vars(result), f"Removed {result.description}.")
