"""What every kind of problem can do, so that its users need not ask which kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import IO, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike


class Problem(ABC):
    """An immutable instance of an optimisation problem. It holds no name or optimum, so neither can reach a model."""

    plural: ClassVar[str]
    """What messages call problems of this class."""
    parts: ClassVar[str]
    """What `size` counts."""
    solution_name: ClassVar[str]
    solution_key: ClassVar[str]
    """The attribute and the JSON key under which `solve` gives a solution."""
    cost_name: ClassVar[str]

    data: np.ndarray
    """With `kind` and `metric_name`, this is all that needs to be stored."""
    shared_file: IO[bytes] | None = None
    """The file that holds `data` if that is too large to copy. Another process can map it."""

    @classmethod
    @abstractmethod
    def restore(cls, data: np.ndarray, metric_name: str) -> Self:
        """The problem that had this `data` and `metric_name`."""

    @classmethod
    @abstractmethod
    def example(cls, kind: str) -> Self:
        """A small random problem, on which code can be loaded and compiled before it is timed."""

    @property
    @abstractmethod
    def kind(self) -> str:
        """`tsp`, `atsp` or `jssp`."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    @abstractmethod
    def metric_name(self) -> str: ...

    @property
    @abstractmethod
    def integral(self) -> bool:
        """Whether every cost is a whole number."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """A hash of the content, which identifies it in workspaces and caches."""

    @abstractmethod
    def check(self, solution: ArrayLike) -> np.ndarray:
        """Returns the solution as a flat array, or raises an error that says why it is not one."""

    @abstractmethod
    def cost(self, solution: ArrayLike) -> float:
        """Checks a solution, and returns its cost."""

    @abstractmethod
    def first_solution(self) -> np.ndarray:
        """A rough solution that takes almost no time to find."""

    @abstractmethod
    def lower_bound(self, solution: np.ndarray) -> float:
        """The best bound that can be proved in about a second. A good solution helps, but any gives a true bound."""

    @abstractmethod
    def standard_form(self, solution: np.ndarray) -> np.ndarray:
        """The solution in the form in which users receive it."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The facts that `inspect` shows besides the kind, size and metric."""

    @property
    def has_coordinates(self) -> bool:
        return False

    @property
    def cost_unit(self) -> str:
        return ""

    @property
    def lacks_roads(self) -> bool:
        """Whether some solutions pass `check`, but use a missing road."""
        return False

    def shared_file_loader(self) -> Callable[[IO[bytes]], Self]:
        """A picklable function that rebuilds this problem from its `shared_file`, if it has one."""
        raise NotImplementedError

    def greatest_feasible_cost(self) -> float:
        """A solution that costs more than this uses a missing road."""
        return np.inf

    def trivial_solution(self) -> np.ndarray | None:
        """The optimum, if the problem is too small to hand to a solver."""
        return None

    def rotated(self, degrees: float) -> Self:
        """The problem rotated about its centre, or the problem itself if a rotation would change its costs."""
        return self


def reaches(cost: float, target: float) -> bool:
    """Whether a cost meets a target. Near misses are tiny, so only floating-point noise is forgiven."""
    if float(cost).is_integer():
        return cost <= target
    return cost <= target + 1e-11 * abs(target)
