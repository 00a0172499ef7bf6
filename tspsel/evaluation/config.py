"""How models are trained and scored."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from tspsel.arguments import Breakdown, check_choice, check_positive, check_printable, check_whole
from tspsel.errors import TspselError
from tspsel.portfolio.objectives import ExcessAtLimit, Objective, TimeToTarget
from tspsel.running import cores_for
from tspsel.selection.tasks import SELECT, Task, task_named
from tspsel.wording import option


@dataclass(frozen=True)
class TrainConfig:
    """`Study.evaluate` describes these fields."""

    task: Task = SELECT
    hard_above: float | None = None
    split: tuple[int, ...] | None = None
    epochs: int | None = None
    seed: int = 0
    jobs: int = 1
    device: str = "cpu"
    folds: int | None = None
    time_limit: float | None = None
    scheduler: str | None = None
    calibration: bool = True
    shuffle_labels: bool = False
    test_sets: tuple[str, ...] = ()
    leave_one_set_out: bool = False
    repeats: int = 1
    by: Breakdown | None = None
    rotate: bool = False
    angle: float | None = None
    has_alternatives: bool = False
    """Whether fits choose among alternative parameters, which needs inner folds even without calibration."""
    training_share: float = 1.0
    """For learning curves: the share of each fold's training instances that is used."""

    @classmethod
    def of(
        cls, task: str = "select", split: str | Sequence[int] | None = None, jobs: int | None = None, **rest: Any
    ) -> Self:
        """From the arguments as users give them."""
        return cls(task_named(task), split=_percentages(split), jobs=cores_for(jobs), **rest)

    def __post_init__(self) -> None:
        check_positive(hard_above=self.hard_above, time_limit=self.time_limit)
        check_whole("epochs", self.epochs, 1, optional=True)
        check_whole("folds", self.folds, 2, optional=True)
        check_whole("seed", self.seed, 0)
        check_printable(scheduler=self.scheduler)
        check_whole("repeats", self.repeats, 1, 1000)
        if self.by is not None:
            check_choice("by", self.by, Breakdown)
        if self.angle is not None and not math.isfinite(self.angle):
            raise TspselError(f"{option('angle')} must be a number of degrees.")
        if len(ways := [name for name, value in self._ways_to_split.items() if value]) > 1:
            raise TspselError(f"give {option(ways[0])} or {option(ways[1])}, not both.")
        if self.time_limit and not self.task.chooses_solvers:
            raise TspselError(f"{option('time_limit')} is for {option('task', 'select')}.")

    @property
    def _ways_to_split(self) -> dict[str, object]:
        return {
            "folds": self.folds,
            "split": self.split,
            "test_set": self.test_sets,
            "leave_one_set_out": self.leave_one_set_out,
        }

    def unused_by_stored_models(self, only_stored: bool) -> str | None:
        """An option that was given, but would do nothing or mislead beside a model that is already trained."""
        given = self._ways_to_split | {"test_set": None, "epochs": self.epochs, "repeats": self.repeats > 1}
        options = {"shuffle_labels": self.shuffle_labels, **(given if only_stored else {})}
        return next((name for name, value in options.items() if value), None)

    @property
    def rotates(self) -> bool:
        return self.rotate or self.angle is not None

    @property
    def objective(self) -> Objective:
        return ExcessAtLimit(self.time_limit) if self.time_limit else TimeToTarget()


def _percentages(split: str | Sequence[int] | None) -> tuple[int, ...] | None:
    """From three numbers, or from text such as `50/30/20`."""
    if split is None:
        return None
    parts = re.split(r"[/,:]", split) if isinstance(split, str) else list(map(str, split))
    if (
        len(parts) != 3
        or not all(re.fullmatch(r"\s*[1-9]\d?\s*", part) for part in parts)
        or sum(map(int, parts)) != 100
    ):
        raise TspselError(
            f"{option('split')} must be three percentages that add up to 100, such as 50/30/20, not {split!r}."
        )
    return tuple(map(int, parts))
