from typing import Any

import typer

from tspsel.cli import options
from tspsel.cli.conclusions import noise_text
from tspsel.cli.output import answer, format_table, log
from tspsel.study import Study
from tspsel.wording import figure


@options.like(Study.label)
def run(study: Study, as_json: bool, **given: Any) -> None:
    """Time solvers on the instances. Only runs that are not stored yet are made."""
    from tspsel.labelling.labelling import LabellingInterrupted

    measure = given["measure"]
    try:
        result = study.label(**given)
    except LabellingInterrupted as interruption:
        result = interruption.result
    parts = [f"Made {result.executed} runs, of which {result.failed} failed, and reused {result.reused}."]
    if result.solvers:
        parts.append(
            format_table(["solver", "wins", f"PAR10 ({measure})", "solved", "excess"], map(_row, result.solvers))
        )
    if len(result.solvers) > 1:
        parts += noise_text(vars(result))
    answer(as_json, vars(result), "\n\n".join(parts))
    if result.interrupted:
        log.warning("interrupted. The same command carries on from here.")
        raise typer.Exit(130)


def _row(solver: dict[str, Any]) -> list[str]:
    par10 = "-" if solver["par10"] is None else figure(solver["par10"])
    excess = "-" if solver["excess"] is None else f"{solver['excess']:.3%}"
    return [solver["solver"], f"{solver['wins']:.10g}", par10, f"{solver['solved']:.0%}", excess]
