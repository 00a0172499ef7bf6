"""Reads text, and writes files atomically, so that no other process ever sees half of one."""

import fcntl
import gzip
import io
import os
import secrets
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tspsel.errors import TspselError

MAX_BYTES = 10**9


class FormatError(TspselError):
    """An error in a file's content. `errors_in` adds the file's name to the message."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class UnknownFormatError(FormatError):
    """The content is in no known format, as opposed to a known format with an error in it."""


class _LocatedError(TspselError):
    """An error whose message already names the file."""


@contextmanager
def errors_in(path: Path | str) -> Iterator[None]:
    """Starts the message of any error raised in the block with the file's name, and with the line if it is known."""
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


@contextmanager
def on_line(line: int) -> Iterator[None]:
    """Adds this line number to any error raised in the block."""
    try:
        yield
    except TspselError as error:
        raise FormatError(str(error), line) from None


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise FormatError(f"the file is too large. It may hold at most {MAX_BYTES // 10**9} GB once decompressed.")


def read_bytes(path: Path) -> bytes:
    """A file's content, or that of standard input for `-`, decompressed if it is gzip."""
    if str(path) == "-":
        return decompress(io.BytesIO(_read_up_to_limit(sys.stdin.buffer)))
    check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        return decompress(file if path.is_file() else io.BytesIO(_read_up_to_limit(file)))


def decompress(file: BinaryIO) -> bytes:
    is_gzip = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    if not is_gzip:
        return file.read()
    try:
        with gzip.GzipFile(fileobj=file) as stream:
            check_bytes(stream.seek(MAX_BYTES + 1))  # Seeking measures the size without holding the content.
            stream.seek(0)
            return stream.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(f"the gzip data is damaged or cut short ({error}). Get a complete copy.") from None


def _read_up_to_limit(stream: BinaryIO) -> bytes:
    content = bytearray()
    while chunk := stream.read(1 << 24):
        check_bytes(len(content) + len(chunk))
        content += chunk
    return bytes(content)


def decode(content: bytes) -> tuple[str, tuple[str, ...]]:
    """Returns the text, and a note for the user if its encoding had to be assumed."""
    from bs4.dammit import UnicodeDammit

    if not content:  # UnicodeDammit would log that it cannot decode this.
        return "", ()
    # A few names among numbers are too little to guess an encoding from, so these are tried in order after any BOM.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if (text := decoded.unicode_markup) is None or "\0" in text:
        raise UnknownFormatError("this is not text. Save it as plain text in UTF-8.")
    note = "the file is not valid UTF-8, so it is read as Windows-1252. If names look wrong, save it as UTF-8."
    notes = () if str(decoded.original_encoding).startswith("utf") else (note,)
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True), notes


def as_text(content: bytes) -> str:
    return decode(content)[0]


def read_text(path: Path) -> str:
    return as_text(read_bytes(path))


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode(errors="surrogateescape"))


def check_writable(path: Path, keeping: Path) -> None:
    """Raises an error if `path` is not writable or is the input file `keeping`. Call this before any long work."""
    if path.exists() and keeping.exists() and path.samefile(keeping):
        raise TspselError(f"writing to {path} would overwrite the instance. Choose another name.")
    if path.exists():
        writable = not path.is_dir() and os.access(path, os.W_OK)
    else:
        folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
        writable = folder.is_dir() and os.access(folder, os.W_OK)
    if not writable:
        raise TspselError(f"cannot write to {path}. Name a file that you can write to.")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Opens a file whose content reaches `path` only once it is complete. Keeps links, pipes, devices and modes."""
    with errors_in(path):
        target, old = Path(os.path.realpath(path)), path.stat() if path.exists() else None
        stream = old and _standard_stream(old)
        if old and (
            stream or not stat.S_ISREG(old.st_mode) or old.st_nlink > 1 or not os.access(target.parent, os.W_OK)
        ):
            with tempfile.TemporaryFile() as file:
                yield file
                file.seek(0)
                with os.fdopen(os.dup(stream), "wb") if stream else path.open("wb") as destination:
                    shutil.copyfileobj(file, destination)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            with partial.open("xb") as file:
                if old:
                    _inherit_access(partial, old)
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _standard_stream(status: os.stat_result) -> int | None:
    """The descriptor of stdout or stderr if either is this file. Reopening the file would erase what was printed."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


def _inherit_access(path: Path, old: os.stat_result) -> None:
    """Copies the old file's group, owner and mode, as far as the user's rights and the file system allow."""
    for owner in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.chown(path, *owner)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))


@contextmanager
def locked(path: Path, refusal: str | None = None) -> Iterator[None]:
    """Holds an exclusive lock, which ends if the process dies. Others wait, or fail with the message `refusal`."""
    with errors_in(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = path.open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (fcntl.LOCK_NB if refusal else 0))
        except BlockingIOError:
            raise TspselError(refusal) from None
        yield
