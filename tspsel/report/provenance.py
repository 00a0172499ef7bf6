"""The commands and the software that made a report."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from tspsel.evaluation.provenance import versions
from tspsel.wording import printable
from tspsel.workspace import history


class Provenance(NamedTuple):
    history: list[str]
    """The commands that the workspace has recorded."""
    lacks_beginning: bool
    command: str
    versions: dict[str, str]

    @classmethod
    def of(cls, workspace: Path, arguments: Mapping[str, Any]) -> Self:
        """`arguments` are those of `Study.report` that do not have their defaults."""
        command = printable(shlex.join(history.words_of("report", arguments)))
        return cls(history.commands(workspace), not history.is_whole(workspace), command, versions())
