"""What the user asked to import."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from tspsel.arguments import check_positive, check_printable
from tspsel.errors import TspselError
from tspsel.formats import Instance, ReadOptions
from tspsel.formats.files import errors_in
from tspsel.formats.reading import read_source
from tspsel.formats.results import ASLIB_RUNS, EXPORT_MARK
from tspsel.wording import option

log = logging.getLogger(__name__)
_EXPORTED = {
    "runs": "runs.csv",
    "references": "reference-runs.csv",
    "labels": "labels.csv",
    "optima": "optima.csv",
    "features": "imported-features.csv",
}


@dataclass(frozen=True)
class ImportSpec:
    """The arguments of `Study.import_`."""

    set_name: str
    paths: Sequence[Path] = ()
    instances: Sequence[Instance] = ()
    tables: Mapping[str, Any] = field(default_factory=dict)
    """A path or a data frame for some of the keys of `_EXPORTED`."""
    aslib: Path | None = None
    is_export: bool = False
    columns: Sequence[str] = ()
    cutoff: float | None = None
    steps: Sequence[str] = ()
    skip_bad: bool = False
    reading: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def of(
        cls, paths: Any, set_name: str | None, tables: dict[str, Any], read_options: dict[str, Any], **rest: Any
    ) -> Self:
        """From the arguments as users give them. Instances that are in memory are read at once."""
        reading, in_memory = ReadOptions.of(**read_options), isinstance(paths, Mapping)
        instances = list(_read_named(paths, reading, rest["skip_bad"])) if in_memory else []
        files = [] if in_memory else _as_paths(paths)
        tables = {
            name: Path(table) if isinstance(table, str | os.PathLike) else table
            for name, table in tables.items()
            if table is not None
        }
        if not (files or instances or tables):
            raise TspselError(f"name the files or folders to import, or give a table, such as {option('runs')}.")
        if set_name is None:
            folders = [path for path in files if len(files) == 1 or (path / ASLIB_RUNS).is_file()]
            set_name = folders[0].resolve().name if folders and folders[0].is_dir() else "imported"
        return cls(set_name, files, instances, tables, reading=reading, **rest)._with_folders()._checked()

    def _with_folders(self) -> Self:
        """An ASlib scenario, and a folder that `export` wrote, bring their own tables."""
        own = [path for path in self.paths if any((path / mark).is_file() for mark in (EXPORT_MARK, ASLIB_RUNS))]
        if not own:
            if inner := next((runs for path in self.paths for runs in path.glob(f"*/{ASLIB_RUNS}")), None):
                raise TspselError(f"{inner.parent} is an ASlib scenario. Import each such folder by its own name.")
            return self
        others = [path for path in self.paths if path != own[0]]
        if (own[0] / ASLIB_RUNS).is_file() and len(own) == 1:
            return replace(self, paths=others, aslib=own[0])
        if others:
            raise TspselError(f"{own[0]} has tables of its own. Import it by itself.")
        tables = {name: own[0] / file for name, file in _EXPORTED.items() if (own[0] / file).exists()}
        return replace(self, paths=list(own[0].glob("instances")), tables={**tables, **self.tables}, is_export=True)

    def _checked(self) -> Self:
        check_printable(set=self.set_name)
        check_positive(cutoff=self.cutoff)
        if (self.columns or self.cutoff) and "runs" not in self.tables:
            raise TspselError(
                f"{option('columns')} and {option('cutoff')} describe a table of runs. Give it with {option('runs')}."
            )
        if self.steps and not self.aslib:
            raise TspselError(f"{option('steps')} is for the folder of an ASlib scenario.")
        return self

    @property
    def may_add_instances(self) -> bool:
        return bool(self.paths or self.instances or self.aslib or self.is_export or self.tables.keys() - {"optima"})


def _as_paths(paths: Any) -> list[Path]:
    is_one = isinstance(paths, str) or hasattr(paths, "columns") or not isinstance(paths, Iterable)
    paths = [] if paths is None else [paths] if is_one else list(paths)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise TspselError("give paths, or for instances in memory a dictionary from their names to them.")
    return list(map(Path, paths))


def _read_named(sources: Mapping[Any, Any], options: ReadOptions, skip_bad: bool) -> Iterator[Instance]:
    for key, source in sources.items():
        if not (name := str(key)).strip("./ "):
            raise TspselError(f"{name!r} cannot be the name of an instance.")
        try:
            with errors_in(name):
                yield replace(read_source(source, options), name=name)
        except TspselError as error:
            if not skip_bad:
                raise
            log.warning("skipped %s", error)
