"""The instance files in a folder or an archive. Archives are read in memory and never unpacked."""

import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from tspsel.formats.files import FormatError, UnknownFormatError, check_bytes, decompress, errors_in, read_bytes
from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.numpy_files import is_npy_file
from tspsel.formats.reading import parse_instances

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
INSTANCE_SUFFIXES = {".tsp", ".atsp", ".jssp", ".jsp"}
_POSSIBLE_SUFFIXES = {"", ".csv", ".tsv", ".txt", ".dat", ".npy", ".npz", ".xlsx", ".geojson", ".gpx", ".kml", ".kmz"}


@dataclass(frozen=True)
class Member:
    """A file in a folder or an archive, or a file that the user named."""

    path: Path
    """For a file in an archive, this is the archive's path followed by the file's path inside it."""
    read: Callable[[], bytes]
    named: bool = False
    """Whether the user named this file itself, rather than its folder or archive."""

    @property
    def name(self) -> str:
        return re.sub(r"(?i)\.gz$", "", self.path.name)

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def may_be_instance(self) -> bool:
        return self.named or self.suffix in INSTANCE_SUFFIXES | _POSSIBLE_SUFFIXES

    def instances(self, name: str, options: ReadOptions) -> list[Instance]:
        """The file's instances. A file of unknown format that we found in a folder, such as a README, has none."""
        with errors_in(self.path):
            try:
                has_instance_suffix = self.suffix in INSTANCE_SUFFIXES
                options = replace(options, xy=(), latlon=()) if has_instance_suffix and not self.named else options
                return list(parse_instances(self.path if is_npy_file(self.path) else self.read(), name, options))
            except UnknownFormatError:
                if self.named or has_instance_suffix:
                    raise
                return []


def is_collection(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith(_ARCHIVES)


def members(path: Path) -> Iterator[Member]:
    """The visible files of a folder or archive, or else the file itself. Read each member before taking the next."""
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file() and _is_visible(file.relative_to(path).as_posix()):
                yield Member(file, partial(read_bytes, file))
    elif is_collection(path):
        with errors_in(path):
            try:
                yield from _zipped(path) if path.suffix.lower() == ".zip" else _tarred(path)
            except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                cause = str(error).splitlines()[0]
                raise FormatError(f"the archive cannot be read ({cause}). Get a complete copy.") from None
    else:
        yield Member(path, partial(read_bytes, path), named=True)


def _is_visible(name: str) -> bool:
    return not any(part.startswith((".", "__MACOSX")) and part != ".." for part in PurePosixPath(name).parts)


def _member(archive: Path, name: str, content: bytes) -> Member:
    inside = [part for part in PurePosixPath(name).parts if part not in ("/", "..")]
    return Member(archive.joinpath(*inside), lambda: decompress(io.BytesIO(content)))


def _zipped(path: Path) -> Iterator[Member]:
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(info.file_size for info in archive.infolist()))
        for info in archive.infolist():
            if not info.is_dir() and _is_visible(info.filename):
                yield _member(path, info.filename, archive.read(info))


def _tarred(path: Path) -> Iterator[Member]:
    total = 0
    with tarfile.open(path) as archive:
        for info in archive:
            check_bytes(total := total + info.size)
            if info.isfile() and _is_visible(info.name) and (file := archive.extractfile(info)):
                yield _member(path, info.name, file.read())
