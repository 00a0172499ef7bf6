from typing import Annotated, Any

import typer

from tspsel.cli import options
from tspsel.cli.output import answer
from tspsel.study import Study


@options.like(
    Study.import_,
    paths=(Annotated[list[str] | None, typer.Argument(help="Files, folders, archives, or an ASlib scenario.")], None),
)
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Bring in your own instances and results."""
    result = study.import_(**given)
    extras = "".join(f", {count} {what}" for what in ("runs", "labels", "optima") if (count := getattr(result, what)))
    extras += f", and features for {result.features}" if result.features else ""
    text = f"Added {result.added} instances{extras} to the set {result.set}."
    if result.duplicates:
        text += f" {result.duplicates} more are copies of ones that it holds."
    answer(as_json, vars(result), text)
