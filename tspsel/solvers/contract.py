"""What a solver is given, and what it must do."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from numpy.typing import ArrayLike

from tspsel.errors import TspselError, unknown
from tspsel.plugins import Plugin
from tspsel.problems import KINDS, JobShop, Problem, Tsp
from tspsel.solvers.configuration import read_config
from tspsel.wording import command

_METHODS = {Tsp.solution_name: "solve", JobShop.solution_name: "schedule"}
"""The method of `Solver` that searches for each sort of solution."""


class Guess(NamedTuple):
    """A model's prediction of the optimal cost. It proves nothing, and may be far from the truth."""

    cost: float
    """The predicted optimum."""
    high: float
    """A cost that the optimum is unlikely to exceed."""


@dataclass(frozen=True)
class Search:
    """The settings of one run, and the functions through which the solver reports to the runner."""

    seed: int
    """The seed for every random choice. The same seed should give the same search."""
    time_limit: float
    """The limit in CPU seconds. The runner enforces it, and only a solver that is not `anytime` should read it."""
    target: float | None
    """The runner ends the run as soon as a solution costs no more than this. None means that there is no target."""
    report: Callable[[ArrayLike], None]
    """Call this with each improved solution. The runner notes the CPU time, checks the solution and finds its cost."""
    report_bound: Callable[[float], None]
    """Call this with a proven lower bound on the cost. A bound that meets the best cost proves that cost optimal."""
    report_effort: Callable[[int], None]
    """Call this with the total work done so far, in any unit that does not depend on the machine, such as moves."""
    guess: Callable[[], Guess | None] = lambda: None
    """Predicts the optimum for a solver that `wants_guess`, or returns None. Its time counts towards the limit."""


@dataclass(frozen=True)
class Solver(Plugin):
    """The base class of solvers. A subclass is a frozen dataclass that defines `solve`, `schedule` or both.

    A solver only proposes solutions. The runner times and checks them, computes their costs, and kills the solver
    at its time limit or target. Each run has one thread, in a separate process and a temporary folder.
    """

    role: ClassVar[str] = "solver"
    exact: ClassVar[bool] = False
    """Whether the solver ends by proving optimality. Labelling asks such solvers first for each reference cost."""
    reads_in_place: ClassVar[bool] = False
    """Whether the solver reads a large matrix without copying it. Plans for a large matrix use only such solvers."""
    reports_effort: ClassVar[bool] = False
    """Whether every run reports its effort. Labelling by effort then repeats stored runs that have none."""
    licence_limit: ClassVar[str] = ""
    """A limit on who may use the solver, such as "LKH is for non-commercial use only". A plan with it says so."""

    @property
    def wants_guess(self) -> bool:
        """Whether the solver calls `search.guess`. A cost model is loaded only for solvers that do."""
        return False

    @property
    def anytime(self) -> bool:
        """Whether the search is the same under any time limit, so that a long run also tells how shorter ones end.

        Return False if the solver reads `search.time_limit`. It is then labelled separately for each limit.
        """
        return True

    @property
    def version(self) -> str:
        """The version under which runs are stored. Change it whenever the search changes, or old runs are reused."""
        return "1"

    def unsupported(self, problem: Tsp) -> str | None:
        """Returns the reason why the solver does not apply to this TSP, or None if it does apply."""
        return None

    def warm_up(self) -> None:
        """Import heavy libraries and compile code here, since this time does not count towards any limit.

        It is called once, in the process from which runs are forked.
        """

    def solve(self, problem: Tsp, search: Search) -> None:
        """Searches for tours. It may return when it has nothing more to try, or run until it is killed.

        Args:
            problem: A TSP of at least four cities. A tour lists each city once, numbered from 0.
            search: The settings of the run. Pass each improved tour to `search.report`.
        """
        raise NotImplementedError

    def schedule(self, shop: JobShop, search: Search) -> None:
        """Searches for schedules of a job shop, in the way that `solve` searches for tours.

        Args:
            shop: The job shop. A schedule lists the start time of each operation, job by job.
            search: The settings of the run. Pass each improved schedule to `search.report`.
        """
        raise NotImplementedError

    def takes(self, kind: str) -> bool:
        """Whether the solver defines the method for this kind of problem."""
        method = _METHODS[KINDS[kind].solution_name]
        return getattr(type(self), method) is not getattr(Solver, method)

    def refusal(self, problem: Problem) -> str | None:
        """Returns the reason why the solver does not apply to a problem of any kind, or None if it does apply."""
        if not self.takes(problem.kind):
            return f"it does not take {problem.plural}."
        return self.unsupported(problem) if isinstance(problem, Tsp) else None

    def work_on(self, problem: Problem, search: Search) -> None:
        """Calls `solve` or `schedule`, whichever suits the problem."""
        getattr(self, _METHODS[problem.solution_name])(problem, search)

    @classmethod
    def installed(cls) -> list[str]:
        """The names of the installed solvers, and of the commands in the user's configuration."""
        return sorted({*super().installed(), *read_config()})

    @classmethod
    def load(cls, spec: str) -> Self:
        """The installed solver or configured command that a spec such as `eax:population=300` names."""
        name = spec.partition(":")[0].strip().lower()
        if name not in super().installed() and name in read_config():
            # The plugin that runs commands depends on this module, so it is found by entry point, like any other.
            plugin: Any = Solver._load_class("command")
            return plugin.configured(name, spec)
        return super().load(spec)

    @classmethod
    def find(cls, spec: str) -> Self | None:
        """Like `load`, but returns None on failure, since a stored spec may name a solver that is not installed."""
        try:
            return cls.load(spec)
        except TspselError:
            return None

    @classmethod
    def spelling_among(cls, spec: str, stored: Collection[str]) -> str:
        """Finds which of the `stored` specs means the same as `spec`. The solver need not be installed."""
        for spelling in (spec, spec.lower(), solver.spec if (solver := cls.find(spec)) else spec):
            if spelling in stored:
                return spelling
        raise TspselError(f"{unknown('labelled solver', spec, stored)} {command('label')} adds more.")
