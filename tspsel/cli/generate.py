from typing import Any

from tspsel.cli import options
from tspsel.cli.output import answer
from tspsel.study import Study
from tspsel.wording import figure


@options.like(Study.generate, "kind", "path")
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Make instances."""
    result, easy, hard, measure = study.generate(**given), given["easy"], given["hard"], given["measure"]
    record: dict[str, Any] = {"set": result.set, "added": result.added}
    text = f"Added {result.added} instances to the set {result.set}."
    if result.duplicates:
        text += f" It already held the other {result.duplicates}."
    if result.ratio is not None:
        record |= {"ratio": result.ratio, "ratios": result.ratios}
        ratio, least, most = map(figure, (result.ratio, min(result.ratios.values()), max(result.ratios.values())))
        if easy and hard:
            meaning = f"{hard} needs {ratio} times the {measure} of {easy}"
        else:
            meaning = f"they are {ratio} times {'harder' if hard else 'easier'} than their ancestors"
        text += f"\nOn fresh seeds {meaning} (the median; from {least} to {most})."
    answer(as_json, record, text)
