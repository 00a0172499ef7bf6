"""Answers go to stdout; notes and errors go to stderr."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from tspsel.arguments import workspace_folder
from tspsel.errors import TspselError
from tspsel.wording import printable

if TYPE_CHECKING:
    from tspsel.formats import Instance
    from tspsel.selection.resolver import ModelResolver
    from tspsel.selection.subjects import Subject

log = logging.getLogger("tspsel")


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        if (text := record.getMessage()) not in self.said:
            self.said.add(text)
            tqdm.write(f"note: {printable(text)}", file=sys.stderr)


def show_notes() -> None:
    log.handlers = [_Notes()]
    log.setLevel(logging.INFO)


def note_all(notes: Iterable[str], about: object = None) -> None:
    for note in notes:
        log.warning("%s", f"{about}: {note}" if about else note)


def complain(error: Exception | str) -> None:
    print(f"error: {printable(str(error))}", file=sys.stderr)


def answer(as_json: bool, record: dict[str, Any], text: str) -> None:
    print(json.dumps(record, allow_nan=False) if as_json else printable(text), flush=True)


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1) -> str:
    """The first columns are set left, and the figures right."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place < text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )


def for_each_instance(
    paths: Sequence[Path], read_options: dict[str, Any], handle: Callable[[str, "Instance"], None]
) -> None:
    """Paths may be folders and archives too. A bad file is reported, the others are handled, and the command fails."""
    from tspsel.formats import ReadOptions
    from tspsel.formats.files import errors_in
    from tspsel.formats.folders import members
    from tspsel.formats.reading import stem

    faults, options = [], ReadOptions.of(**read_options)

    @contextmanager
    def reported() -> Iterator[None]:
        try:
            yield
        except TspselError as error:
            complain(error)
            faults.append(error)

    for path in paths:
        before, handled = len(faults), 0
        with reported():
            for member in (member for member in members(path) if member.may_be_instance):
                with reported():
                    for instance in member.instances(stem(member.path), options):
                        label, handled = str(member.path) + instance.name.removeprefix(stem(member.path)), handled + 1
                        note_all(instance.notes, label)
                        with errors_in(label):
                            handle(label, instance)
            if not handled and len(faults) == before:
                raise TspselError(f"{path}: there are no instances in it. `tspsel inspect FILE` says why.")
    if faults:
        raise typer.Exit(1)


def for_each_subject(
    paths: Sequence[Path] | None,
    features: Path | None,
    read_options: dict[str, Any],
    wanted: tuple[str, Path | None, str | None],
    handle: Callable[["ModelResolver", "Subject"], None],
) -> None:
    """Handles each instance, or else each row of features, with the models for a task, a workspace and a name."""
    from tspsel.selection.resolver import ModelResolver
    from tspsel.selection.subjects import FeatureTable
    from tspsel.selection.tasks import task_named

    (task, workspace, model), table = wanted, FeatureTable(features)
    resolver = cache(lambda: ModelResolver(task_named(task), workspace_folder(workspace), model))
    if not paths:
        for subject in table.subjects():
            handle(resolver(), subject)
        return
    if any(path.exists() or str(path) == "-" for path in paths):  # Otherwise the file is the first thing to mend.
        resolver()
    for_each_instance(
        paths,
        read_options,
        lambda label, each: handle(resolver(), table.with_instance(each, label)._replace(name=label)),
    )
