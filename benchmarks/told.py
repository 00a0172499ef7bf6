"""A guide that knows the answer, in a module of its own so that workers can import it."""

from dataclasses import dataclass

from tspsel.solvers import Guess


@dataclass(frozen=True)
class Told:
    optimum: float

    def warm_up(self, kind):
        pass

    def guess(self, problem):
        return Guess(self.optimum, self.optimum)
