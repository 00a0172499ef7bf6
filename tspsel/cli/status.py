from collections import Counter, defaultdict

from tspsel.cli.options import DEFAULT_WORKSPACE, JsonOption, SetsOption, WorkspaceOption, distinct
from tspsel.cli.output import answer, format_table


def run(sets: SetsOption = None, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """Show what a workspace holds."""
    from tspsel.study.inventory import take_inventory

    inventory = take_inventory(workspace, *distinct(sets))
    parts = [f"{workspace}: {inventory.instances} instances, {inventory.runs} runs, {len(inventory.models)} models"]
    if not inventory.instances:
        parts.append("Begin with `tspsel generate` or `tspsel import`.")
    else:
        parts.append(format_table(["set", "instances"], inventory.sets.items()))
    if inventory.outcomes:
        statuses = list(dict.fromkeys(row["status"] for row in inventory.outcomes))
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for row in inventory.outcomes:
            counts[row["solver"], row["origin"]][row["status"]] = row["runs"]
        rows = ([*key, *(count[status] for status in statuses)] for key, count in counts.items())
        parts.append(format_table(["solver", "origin", *statuses], rows, text_columns=2))
    parts += [f"{row['solver']} failed in {row['runs']} runs: {row['message']}" for row in inventory.failures]
    if any(inventory.references.values()):
        parts.append(
            "References: {proven} proven, {unproven} unproven (the best cost found).".format(**inventory.references)
        )
    if inventory.models:
        rows = (
            [model["name"], ", ".join(model["solvers"]), "yes" if model["beats_baseline"] else "no"]
            for model in inventory.models
        )
        parts.append(format_table(["model", "chooses among", "beat its baseline"], rows, text_columns=3))
    answer(as_json, vars(inventory), "\n\n".join(parts))
