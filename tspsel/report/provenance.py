"""The commands and the software that made a report."""

import platform
import shlex
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple, Self

from tspsel.wording import printable
from tspsel.workspace import history

_PACKAGES = ("tspsel", "numpy", "scipy", "pandas", "scikit-learn", "numba", "torch", "ortools", "elkai", "matplotlib")


class Provenance(NamedTuple):
    history: list[str]
    """The commands that the workspace has recorded."""
    command: str
    versions: dict[str, str]

    @classmethod
    def of(cls, workspace: Path, arguments: Mapping[str, Any]) -> Self:
        """`arguments` are those of `Study.report` that do not have their defaults."""
        versions = {}
        for package in _PACKAGES:
            with suppress(PackageNotFoundError):
                versions[package] = version(package)
        command = printable(shlex.join(history.words_of("report", arguments)))
        return cls(history.commands(workspace), command, versions | {"Python": platform.python_version()})

    @property
    def lacks_beginning(self) -> bool:
        """Every workspace begins with new instances, so a history that does not was started later."""
        return not self.history or self.history[0].split()[1:2] not in (["generate"], ["import"])
