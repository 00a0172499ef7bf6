"""Reads the external programs that the user has configured as solvers.

They come only from the user's configuration file, and never from a workspace, a model or the current folder. Files that
someone else sends can therefore never name a program to run.
"""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from tspsel.errors import TspselError
from tspsel.formats.files import errors_in, read_text


def config_path() -> Path:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return Path(os.environ.get("TSPSEL_CONFIG") or home / "tspsel" / "solvers.toml").absolute()


def read_config() -> dict[str, dict[str, Any]]:
    """The `[solvers.NAME]` tables by name."""
    path = config_path()
    if not (path.exists() or os.environ.get("TSPSEL_CONFIG")):
        return {}
    with errors_in(path):
        try:
            content = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise TspselError(f"this is not valid TOML: {error}.") from None
        tables = content.pop("solvers", {})
        if content or not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
            raise TspselError("the file may hold only tables of the form [solvers.NAME].")
        for name in tables:
            if not re.fullmatch(r"[\w.+-]+", name):
                raise TspselError(f"{name!r} cannot name a solver. Use letters, digits, '-' and '_'.")
        return {name.lower(): table for name, table in tables.items()}
