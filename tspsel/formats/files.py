"""Reading text, and writing files so that a reader never sees half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tspsel.errors import TspselError


class FormatError(TspselError):
    """A fault in a file's content. `about` adds the file's name."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class _LocatedError(TspselError):
    """Its message already names the file."""


@contextmanager
def about(path: Path | str) -> Iterator[None]:
    """Puts the file's name, and the line where known, before errors raised inside."""
    try:
        yield
    except (_LocatedError, BrokenPipeError):
        raise
    except FileNotFoundError:
        raise _LocatedError(f"{path}: no such file or folder. Check the path.") from None
    except OSError as error:
        raise _LocatedError(f"{path}: {(error.strerror or str(error)).lower()}.") from None
    except TspselError as error:
        line = error.line if isinstance(error, FormatError) else None
        raise _LocatedError(f"{path}, line {line}: {error}" if line else f"{path}: {error}") from None


def read_text(path: Path) -> str:
    text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    if "\0" in text:
        raise FormatError("this is not UTF-8 text. Save it as plain text in UTF-8.")
    return text


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="surrogateescape"))


def check_writable(path: Path, keeping: Path) -> None:
    """Fails before the work, rather than after it, if its result could not be written."""
    if path.resolve() == keeping.resolve():
        raise TspselError(f"writing to {path} would overwrite the instance. Choose another name.")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise TspselError(f"cannot write to {path}. Name a file in a folder that you can write to.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    with about(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
