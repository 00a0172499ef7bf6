from typing import Any

from tspsel.cli import options
from tspsel.cli.output import answer
from tspsel.study import Study


@options.like(Study.export, "parts")
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Write instances, runs, features, an ASlib scenario and PyG graphs. `import` takes the folder back."""
    record = vars(study.export(**given))
    answer(as_json, record, "\n".join(f"{part:<11} {path}" for part, path in record.items() if part != "path"))
