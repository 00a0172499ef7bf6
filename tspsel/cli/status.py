from collections import Counter, defaultdict
from typing import Any

from tspsel.cli import options
from tspsel.cli.output import answer, format_table
from tspsel.study import Study


@options.like(Study.status)
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Show what a workspace holds."""
    status = study.status(**given)
    parts = [f"{study.folder}: {status.instances} instances, {status.runs} runs, {len(status.models)} models"]
    if not status.instances:
        parts.append("Begin with `tspsel generate` or `tspsel import`.")
    else:
        parts.append(format_table(["set", "instances"], status.sets.items()))
    if status.outcomes:
        statuses = list(dict.fromkeys(row["status"] for row in status.outcomes))
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for row in status.outcomes:
            counts[row["solver"], row["origin"]][row["status"]] = row["runs"]
        rows = ([*key, *(count[name] for name in statuses)] for key, count in counts.items())
        parts.append(format_table(["solver", "origin", *statuses], rows, text_columns=2))
    parts += [f"{row['solver']} failed in {row['runs']} runs: {row['message']}" for row in status.failures]
    if any(status.references.values()):
        parts.append(
            "References: {proven} proven, {unproven} unproven (the best cost found).".format(**status.references)
        )
    if status.models:
        rows = (
            [model["name"], ", ".join(model["solvers"]), "yes" if model["beats_baseline"] else "no"]
            for model in status.models
        )
        parts.append(format_table(["model", "chooses among", "beat its baseline"], rows, text_columns=3))
    answer(as_json, vars(status), "\n\n".join(parts))
