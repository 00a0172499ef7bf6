"""Puts generated instances in a workspace."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tspsel.formats.files import write_text
from tspsel.formats.tsplib import format_tsplib
from tspsel.generators import Generated, Generator, Order, Sizes
from tspsel.study.progress import progress
from tspsel.workspace import Workspace

_VARIED_KINDS = ("uniform", "clustered")
_VARIED_COUNT = 60
_VARIED_SIZES = Sizes(50, 1000)


def varied(order: Order) -> Iterator[Generated]:
    """A mix of kinds and sizes that is labelled in a minute or two."""
    count = order.count or _VARIED_COUNT
    for place, kind in enumerate(_VARIED_KINDS):
        if share := len(range(place, count, len(_VARIED_KINDS))):
            yield from Generator.load(kind).generate(replace(order, count=share, sizes=order.sizes or _VARIED_SIZES))


def generate(
    workspace: Workspace, made: Iterator[Generated], set_name: str, out: Path | None = None
) -> tuple[int, int]:
    """Returns how many instances were made, and how many of those are new to the set."""
    count = added = 0
    for instance, family, optimum in progress("generating", made, unit=" instances"):
        with workspace.transaction():
            key, new = workspace.add(set_name, instance, family)
            if optimum is not None:
                workspace.set_optimum(key, optimum)
        if out:
            write_text(
                out / f"{instance.name}.{instance.problem.kind}",
                format_tsplib(instance.problem, instance.name),
            )
        count, added = count + 1, added + new
    return count, added
