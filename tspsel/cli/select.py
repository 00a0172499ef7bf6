from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tspsel.arguments import comma_list
from tspsel.cli import options
from tspsel.cli.output import answer, for_each_subject, note_all
from tspsel.wording import figure

if TYPE_CHECKING:
    from tspsel.selection.explaining import Explanation
    from tspsel.selection.resolver import ModelResolver
    from tspsel.selection.selecting import Selection
    from tspsel.selection.subjects import Subject

_MOST_SCORES, _LONGEST_LINE = 5, 110
_MEANINGS = {
    "seconds": "expected PAR10 seconds",
    "effort": "expected effort",
    "excess": "expected excess",
    "error": "chance of not being the best",
}


@options.reads_instances
def run(
    files: options.FilesUnlessFeatures = None,
    model: options.TrainedModel = None,
    solvers: options.PlanSolvers = None,
    features: options.Features = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Aim at the shortest tour by then.  [default: at the optimum]"),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Name the features, or the similar training instances, behind the pick.")
    ] = False,
    workspace: options.Workspace = None,
    as_json: options.Json = False,
    **read_options: Any,
) -> None:
    """Say which solver to run on each file, and how to share the time among solvers."""
    from dataclasses import asdict

    from tspsel.selection.selecting import select

    def show(resolver: "ModelResolver", subject: "Subject") -> None:
        selection = select(resolver, subject, time_limit, solvers=comma_list(solvers), explain=explain)
        note_all(selection.notes)
        answer(as_json, asdict(selection), f"{subject.name}: {_text(selection)}")

    for_each_subject(files, features, read_options, ("select", workspace, model), show)


def _text(selection: "Selection") -> str:
    from tspsel.running.plans import describe

    shown = (lambda share: f"{100 * share:.2g}%") if selection.unit == "excess" else figure
    ranking = sorted(selection.scores.items(), key=lambda item: item[1])
    scores = ", ".join(f"{solver} {shown(score)}" for solver, score in ranking[:_MOST_SCORES])
    scores += f", and {len(ranking) - _MOST_SCORES} more" if len(ranking) > _MOST_SCORES else ""
    basis = f"  ({_MEANINGS[selection.unit]} by {selection.model}: {scores})" if scores else ""
    opening = selection.plan[0].shares
    pick_opens = opening.get(selection.solver) == max(opening.values())
    headline = f"run {selection.solver}" if pick_opens else f"run {selection.solver} if you run only one solver"
    plan = describe(selection.plan)
    if len(plan) > _LONGEST_LINE:
        plan = ",\n        then ".join(describe((phase,)) for phase in selection.plan)
    text = f"{headline}{basis}\n  plan: {plan}\n  why:  {selection.why}"
    return "\n".join([text, *_explanation(selection.explanation, selection.solver)]) if selection.explanation else text


def _explanation(explanation: "Explanation", pick: str) -> Iterator[str]:
    if explanation.note:
        yield f"  {explanation.note}"
    if explanation.features:
        yield f"  The features that most change the chance that {pick} wins, against their medians in training:"
    for each in explanation.features:
        value, median = ("missing" if each[key] is None else figure(each[key]) for key in ("value", "median"))
        meaning = f" {each['meaning']}" if each["meaning"] else ""
        yield f"    {100 * each['effect']:+5.1f} points: {each['feature']} is {value}, not {median}.{meaning}"
    if explanation.similar:
        yield "  The most similar training instances:"
    for each in explanation.similar:
        yield f"    {each['instance']}, won by {each['winner'] or 'no one solver'}"
