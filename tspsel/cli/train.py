from typing import Any

from tspsel.cli import options
from tspsel.cli.conclusions import conclusions, noise_text
from tspsel.cli.output import answer
from tspsel.cli.scores import score_table
from tspsel.study import Study
from tspsel.wording import figure


@options.like(Study.train)
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Fit a model, score it on held-out instances, and store it."""
    from tspsel.selection.model_files import ModelStore

    result = study.train(**given)
    record, path = vars(result), ModelStore(study.folder).path(result.name)
    parts = [f"Trained {result.model} on {result.instances - result.held_out} instances, and stored it as {path}."]
    if alternatives := result.provenance["alternatives"]:
        parts[0] += f" It did best of {len(alternatives)} alternatives on inner folds."
    parts.append(score_table([record | {"model": result.name}], f"on {result.held_out} held-out instances"))
    parts += ["\n".join(conclusions(record)), *noise_text(record)]
    if result.hard_above is not None:
        parts.append(f"Hard means a PAR10 above {figure(result.hard_above)} ({result.unit}) for the best solver.")
    answer(as_json, record, "\n\n".join(parts))
