"""What a solver is given, and what it must do."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self, cast

from numpy.typing import ArrayLike

from tspsel.errors import TspselError, unknown
from tspsel.plugins import Plugin
from tspsel.problems import JobShop, Problem, Tsp


class Guess(NamedTuple):
    """A predicted optimum, which may be far out."""

    cost: float
    high: float
    """What the optimum is unlikely to be above."""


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
    guess: Callable[[], Guess | None] = lambda: None
    """For a solver that `wants_guess`: predicts the optimum, on the solver's clock."""


@dataclass(frozen=True)
class Solver(Plugin):
    """A solver proposes solutions; the runner times, checks and costs them, and kills it when time is up.

    Each run has a process of its own and one thread. Import heavy libraries in `warm_up`, not with the module.
    """

    role: ClassVar[str] = "solver"
    exact: ClassVar[bool] = False
    """Whether it ends with a proof. Labelling then asks it first for the cost that runs aim at."""
    reads_in_place: ClassVar[bool] = False
    """Whether it works on a large matrix without copying it. Plans for such a matrix keep to solvers that do."""

    @property
    def wants_guess(self) -> bool:
        return False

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
        for spelling in (spec, spec.lower(), solver.spec if (solver := cls.find(spec)) else spec):
            if spelling in stored:
                return spelling
        raise TspselError(f"{unknown('labelled solver', spec, stored)} `tspsel label` adds more.")

    @classmethod
    def find(cls, spec: str) -> Self | None:
        """As `load`, for a stored name, which may not be that of an installed solver."""
        try:
            return cls.load(spec)
        except TspselError:
            return None

    def unsupported(self, problem: Tsp) -> str | None:
        """Why this solver does not apply to a TSP, or None if it does."""
        return None

    def warm_up(self) -> None:
        """Imports and compiles, off the clock. Called once, in the process from which runs are forked."""

    def solve(self, problem: Tsp, search: Search) -> None:
        """Searches for tours until it has nothing more to try, or for ever. There are at least four cities."""
        raise NotImplementedError

    def schedule(self, shop: JobShop, search: Search) -> None:
        """As `solve`, for a job shop. A solution is the start of each operation. A solver defines either or both."""
        raise NotImplementedError

    def takes(self, kind: str) -> bool:
        """Whether it defines the method for this kind of problem."""
        return (
            type(self).schedule is not Solver.schedule if kind == JobShop.kind else type(self).solve is not Solver.solve
        )

    def refusal(self, problem: Problem) -> str | None:
        if not self.takes(problem.kind):
            return "it does not take job shops." if isinstance(problem, JobShop) else "it takes only job shops."
        return None if isinstance(problem, JobShop) else self.unsupported(problem)

    def work_on(self, problem: Problem, search: Search) -> None:
        if isinstance(problem, JobShop):
            self.schedule(problem, search)
        else:
            self.solve(problem, search)
