"""What a solver is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, Self, cast

from numpy.typing import ArrayLike

from tspsel.errors import TspselError, unknown
from tspsel.plugins import Plugin
from tspsel.problems import Tsp


@dataclass(frozen=True)
class Search:
    """The terms of one run, and the solver's line to the runner."""

    seed: int
    time_limit: float
    """CPU seconds. The runner enforces it; only a solver that is not `anytime` should plan by it."""
    target: float | None
    """The runner ends the run when a solution reaches this cost."""
    report: Callable[[ArrayLike], None]
    """Proposes a solution, stamped with the CPU time so far. Call it with each improvement."""
    report_bound: Callable[[float], None]
    """States a proven lower bound. One that meets the best cost proves it optimal."""
    report_effort: Callable[[int], None]
    """States the work done so far, in a unit that does not depend on the machine."""


@dataclass(frozen=True)
class Solver(Plugin, ABC):
    """A solver proposes solutions; the runner times, checks and costs them, and kills it when time is up.

    Each run has a process of its own and one thread. Import heavy libraries in `warm_up`, not with the module.
    """

    role: ClassVar[str] = "solver"

    @property
    def anytime(self) -> bool:
        """Whether it searches the same way whatever the limit, so that a long run stands for all shorter ones."""
        return True

    @property
    def version(self) -> str:
        """Runs are stored under it, so change it whenever the search changes."""
        return "1"

    @classmethod
    def installed(cls) -> list[str]:
        """Entry points, and the user's own commands."""
        from tspsel.solvers.configuration import read_config

        return sorted({*super().installed(), *read_config()})

    @classmethod
    def load(cls, spec: str) -> Self:
        if spec.partition(":")[0].strip().lower() not in super().installed():
            from tspsel.solvers.command import Command

            if command := Command.configured(spec):
                return cast(Self, command)
        return super().load(spec)

    @classmethod
    def spelling_among(cls, spec: str, stored: Collection[str]) -> str:
        """The spelling under which a solver's results are stored. It need not be installed."""
        spellings = [spec, spec.lower()]
        with suppress(TspselError):
            spellings.append(cls.load(spec).spec)
        for spelling in spellings:
            if spelling in stored:
                return spelling
        raise TspselError(f"{unknown('labelled solver', spec, stored)} `tspsel label` adds more.")

    @classmethod
    def is_anytime(cls, spec: str) -> bool:
        """Stored runs of a solver that is no longer installed are taken to be."""
        try:
            return cls.load(spec).anytime
        except TspselError:
            return True

    def unsupported(self, problem: Tsp) -> str | None:
        """Why this solver does not apply to a problem, or None if it does."""
        return None

    def warm_up(self) -> None:
        """Imports and compiles, off the clock. Called once, in the process from which runs are forked."""

    @abstractmethod
    def solve(self, problem: Tsp, search: Search) -> None:
        """Searches until it has nothing more to try, or for ever. The problem has at least four cities."""
