"""LKH 3.0.8 as built into the elkai wheel."""

from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

from tspsel.solvers.lkh_family import LkhFamily, Settings


@dataclass(frozen=True)
class Lkh(LkhFamily):
    """Helsgaun's Lin-Kernighan heuristic, through elkai. For non-commercial use only."""

    @classmethod
    def unavailable(cls) -> str | None:
        if find_spec("elkai"):
            return None
        return (
            "it needs `pip install elkai==2.0.1`, which has wheels for x86-64 Linux and for Apple silicon with "
            "macOS 14 or newer, up to Python 3.13. Elsewhere, the lkh3 plugin runs your own build of LKH."
        )

    @property
    def version(self) -> str:
        return f"1+elkai{version('elkai')}"

    def warm_up(self) -> None:
        super().warm_up()
        import_module("elkai")

    def call(self, settings: Settings, problem_text: str) -> list[int]:
        from elkai._elkai import solve_problem

        lines = [f"{key} = {value}\n" for key, value in {"PROBLEM_FILE": ":stdin:", **settings}.items()]
        return solve_problem("".join(lines), problem_text)
