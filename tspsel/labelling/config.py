"""Which runs labelling should make."""

from collections.abc import Sequence
from dataclasses import dataclass

from tspsel.arguments import Measure, check_choice, check_positive, check_whole
from tspsel.errors import TspselError
from tspsel.scenario.limits import default_limit
from tspsel.solvers import Solver
from tspsel.wording import option
from tspsel.workspace import InstanceRecord

REFERENCE_SOLVERS = {"tsp": "eax:agree=3:population=100", "atsp": "eax:agree=3:population=100", "jssp": "tabu"}
"""For each kind of problem, the solver that looks for the best cost before timed runs aim at it."""
REFERENCE_SEED = 2**31 - 1
"""No timed run has this seed. One that did would replay the very run that set its target."""
REFERENCE_LIMITS = 3
"""A reference run may take this many times the limit."""


@dataclass(frozen=True)
class LabelConfig:
    solvers: Sequence[Solver]
    runs: int = 3
    time_limit: float | None = None
    retry_failed: bool = False
    measure: Measure = "seconds"

    def __post_init__(self) -> None:
        if not self.solvers:
            raise TspselError(f"{option('solvers')} names none. Choose from: {', '.join(Solver.installed())}.")
        check_whole("runs", self.runs, 0, 10_000)
        check_positive(time_limit=self.time_limit)
        check_choice("measure", self.measure, Measure)

    @property
    def depends_on_machine(self) -> bool:
        return self.measure == "seconds"

    def limit(self, record: InstanceRecord) -> float:
        return self.time_limit or default_limit(record.size)
