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

from tspsel.errors import TspselError

if TYPE_CHECKING:
    from tspsel.formats import Instance, ReadOptions
    from tspsel.study.advisers import Advisers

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


def printable(text: str) -> str:
    """Keeps control characters in users' text from reaching the terminal as such."""
    return "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text)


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


def figure(value: float) -> str:
    """Three significant digits, with no exponent for large numbers."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def for_each_instance(paths: Sequence[Path], reading: "ReadOptions", handle: Callable[[str, "Instance"], None]) -> None:
    """Also those in folders and archives. A bad file is reported, the others are handled, and the command fails."""
    from tspsel.formats.files import about
    from tspsel.formats.folders import members
    from tspsel.formats.reading import stem

    faults = []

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
                    for instance in member.instances(stem(member.path), reading):
                        label, handled = str(member.path) + instance.name.removeprefix(stem(member.path)), handled + 1
                        note_all(instance.notes, label)
                        with about(label):
                            handle(label, instance)
            if not handled and len(faults) == before:
                raise TspselError(f"{path}: there are no instances in it. `tspsel inspect FILE` says why.")
    if faults:
        raise typer.Exit(1)


def for_each_advised(
    paths: Sequence[Path],
    reading: "ReadOptions",
    wanted: tuple[str, Path, str | None],
    handle: Callable[["Advisers", str, "Instance"], None],
) -> None:
    """As `for_each_instance`, with the models for a task, a workspace and perhaps a name."""
    from tspsel.study.advisers import Advisers

    advisers = cache(lambda: Advisers(*wanted))
    if any(path.exists() or str(path) == "-" for path in paths):  # Otherwise the file is the first thing to mend.
        advisers()
    for_each_instance(paths, reading, lambda label, instance: handle(advisers(), label, instance))
