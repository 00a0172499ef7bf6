"""Your own build of LKH-3, through the `lkh` package. It takes the parameters of the built-in `lkh`."""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TextIO

from tspsel.solvers.lkh_family import LkhFamily, Settings

_UNDO_SPECIAL: Settings = {"GAIN23": "YES", "KICK_TYPE": 0, "MOVE_TYPE": 5, "POPULATION_SIZE": 0}
"""The `lkh` package always sets SPECIAL, which leaves gaps of 1 to 2% on a plain TSP. These settings undo that."""


def _program() -> Path | None:
    # The path is not a parameter, since workspaces and models store those, and must never name a program to run.
    found = shutil.which(os.environ.get("TSPSEL_LKH3") or "LKH")
    return Path(found).absolute() if found else None


_PROGRAM = _program()  # Found at import, since a relative path would mean another file in a run's folder.


@dataclass(frozen=True)
class Lkh3(LkhFamily):
    """Your own LKH-3 binary. For non-commercial use only."""

    @classmethod
    def unavailable(cls) -> str | None:
        if not find_spec("lkh"):
            return "it needs `pip install lkh`."
        return None if _PROGRAM else "it needs LKH-3. Put `LKH` on the PATH, or its path in TSPSEL_LKH3."

    @property
    def version(self) -> str:
        return f"1+{hashlib.sha256(_PROGRAM.read_bytes() if _PROGRAM else b'').hexdigest()[:8]}"

    def warm_up(self) -> None:
        super().warm_up()
        import_module("lkh")

    def call(self, settings: Settings, problem_text: str) -> list[int]:
        import lkh

        class Verbatim(lkh.LKHProblem):  # type: ignore[misc]
            """Writes our text unchanged. The package would parse and rewrite it, slowly and with fewer digits."""

            def write(self, file: TextIO) -> None:
                file.write(problem_text)

        size = int(re.findall(r"DIMENSION : (\d+)", problem_text[:200])[0])
        parameters = _UNDO_SPECIAL | {"MAX_SWAPS": size} | settings
        return lkh.solve(str(_PROGRAM), Verbatim(dimension=size), **parameters)[0]
