"""Keeps the folder of a report's files up to date, without touching anything that the report did not write."""

import hashlib
import os
from pathlib import Path

from tspsel.errors import TspselError
from tspsel.formats.files import atomic_write, check_writable, errors_in, write_text
from tspsel.wording import option

_MANIFEST = ".tspsel-report"
"""A line with the checksum and the name of each file that the report wrote."""


def checked_outputs(page: Path, workspace: Path, *, with_folder: bool) -> tuple[Path, Path | None]:
    """The page and its folder. It raises an error if they cannot be written, so call it before any long work."""
    if page.suffix.lower() not in (".html", ".htm"):
        raise TspselError(f"{option('out', str(page))} must name an .html file.")
    check_writable(page, keeping=workspace)
    if not with_folder:
        return page, None
    folder = page.with_name(f"{page.stem}-files")
    if os.path.lexists(folder) and not folder.is_dir():
        raise TspselError(f"{folder} is in the way of the report's folder. Move it, or choose another {option('out')}.")
    check_writable(folder / _MANIFEST, keeping=workspace)
    return page, folder


def replace_files(folder: Path, new: list[Path]) -> None:
    """Copies the new files into the folder, and removes the other files of the earlier report."""
    with errors_in(folder):
        manifest = folder / _MANIFEST
        lines = manifest.read_text(errors="replace").splitlines() if manifest.exists() else []
        names = {line.partition("  ")[2] for line in lines}
        old = {path for path in folder.glob("*") if path.name in names and _is_plain(path) and _line(path) in lines}
    targets = [folder / path.name for path in new]
    if foreign := [path.name for path in targets if os.path.lexists(path) and path not in old]:
        raise TspselError(
            f"the report would overwrite {', '.join(foreign)} in {folder}, which it did not write or which you have "
            f"changed since. Move such files away, or choose another {option('out')}."
        )
    written = list(map(_line, new))
    write_text(manifest, "\n".join([*lines, *written, ""]))  # If we are stopped half-way, both sets of files are ours.
    for source, target in zip(new, targets, strict=True):
        with atomic_write(target) as file:
            file.write(source.read_bytes())
    for path in old.difference(targets):
        with errors_in(path):
            path.unlink()
    write_text(manifest, "\n".join([*written, ""]))


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _line(path: Path) -> str:
    return f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}"
