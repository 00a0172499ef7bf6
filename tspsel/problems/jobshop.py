"""The job-shop scheduling problem."""

import hashlib
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tspsel.errors import TspselError
from tspsel.problems.problem import Problem

MAX_OPERATIONS = 2_000_000


class JobShop(Problem):
    """A job shop, in which each job visits the machines in its own order. A solution is each operation's start.

    Args:
        machines: A row for each job, with the machine of each of its operations, numbered from 0.
        durations: The same rows, with the whole number of time units that each operation takes.
    """

    plural, parts, solution_name, cost_name = "job shops", "operations", "schedule", "makespan"
    solution_key = "starts"
    kind = "jssp"
    metric_name = "MAKESPAN"
    integral = True

    def __init__(self, machines: ArrayLike, durations: ArrayLike) -> None:
        if np.ndim(machines) != 2 or np.shape(machines) != np.shape(durations) or not np.size(machines):
            raise TspselError("a job shop needs a machine and a duration for each operation of each job.")
        check_operations(int(np.size(machines)))
        given = np.array([machines, durations], dtype=np.float64)
        if not ((given >= 0) & (given < 2**31) & (given == np.rint(given))).all():
            raise TspselError("machines and durations must be whole numbers from 0 to 2**31 - 1.")
        self.data = given.astype(np.int64)
        """(2, jobs, operations of a job): the machines, then the durations."""
        self.data.flags.writeable = False

    @classmethod
    def restore(cls, data: np.ndarray, metric_name: str) -> Self:
        return cls(*data)

    @classmethod
    def example(cls, kind: str) -> Self:
        rng = np.random.default_rng(0)
        return cls(rng.random((6, 6)).argsort(axis=1), rng.integers(1, 99, (6, 6)))

    def __repr__(self) -> str:
        return f"<JobShop: {len(self.machines)} jobs of {self.machines.shape[1]} operations>"

    def __reduce__(self) -> tuple[type[Self], tuple[np.ndarray, np.ndarray]]:
        return type(self), (self.machines, self.durations)

    @property
    def machines(self) -> np.ndarray:
        """(jobs, operations of a job): the machine of each operation."""
        return self.data[0]

    @property
    def durations(self) -> np.ndarray:
        """(jobs, operations of a job): how long each operation takes."""
        return self.data[1]

    @property
    def size(self) -> int:
        """The number of operations."""
        return self.machines.size

    @cached_property
    def dense_machines(self) -> np.ndarray:
        """The machines numbered without gaps."""
        return np.unique(self.machines, return_inverse=True)[1].reshape(self.machines.shape)

    @cached_property
    def machine_count(self) -> int:
        return int(self.dense_machines.max()) + 1

    @cached_property
    def work_left(self) -> np.ndarray:
        """For each operation, its duration plus the durations of the later operations of its job."""
        return np.ascontiguousarray(self.durations[:, ::-1].cumsum(axis=1)[:, ::-1])

    def check(self, solution: ArrayLike) -> np.ndarray:
        """Checks a schedule, and returns the start of each operation, job by job, in one flat array.

        An operation that takes no time still cannot fall inside another on its machine.
        """
        starts = np.asarray(solution)
        if starts.shape not in (self.machines.shape, (self.size,)):
            raise TspselError(f"the schedule has {starts.size} starts, but there are {self.size} operations.")
        if starts.dtype.kind not in "iu" or starts.min() < 0 or starts.max() >= 2**62:
            raise TspselError("the schedule's starts must be whole numbers from 0.")
        table = starts.astype(np.int64).reshape(self.machines.shape)
        if (early := np.argwhere(table[:, 1:] < (table + self.durations)[:, :-1])).size:
            raise TspselError(f"job {early[0, 0]} starts its operation {early[0, 1] + 1} before the last has ended.")
        starts, ends, machines = table.ravel(), (table + self.durations).ravel(), self.machines.ravel()
        order = np.lexsort([ends, starts, machines])
        before, after = order[:-1], order[1:]
        if (clashes := after[(machines[before] == machines[after]) & (starts[after] < ends[before])]).size:
            raise TspselError(f"machine {machines[clashes[0]]} has two operations at time {starts[clashes[0]]}.")
        return starts

    def cost(self, solution: ArrayLike) -> float:
        """Checks a schedule, and returns its makespan."""
        return int((self.check(solution) + self.durations.ravel()).max())

    def first_solution(self) -> np.ndarray:
        """Schedules every job's first operation, then every second one, and so on, each as early as possible."""
        ready, free, starts = [0] * len(self.machines), [0] * self.machine_count, []
        for machines, durations in zip(self.dense_machines.T.tolist(), self.durations.T.tolist(), strict=True):
            for job, (machine, duration) in enumerate(zip(machines, durations, strict=True)):
                starts.append(max(ready[job], free[machine]))
                ready[job] = free[machine] = starts[-1] + duration
        return np.reshape(starts, self.machines.T.shape).T.ravel()

    def machine_bounds(self) -> np.ndarray:
        from tspsel.problems.makespans import jackson_bounds

        return jackson_bounds(self.dense_machines, self.durations, self.work_left)

    def lower_bound(self, solution: np.ndarray) -> float:
        return int(max(self.machine_bounds().max(), self.work_left.max()))

    def standard_form(self, solution: np.ndarray) -> np.ndarray:
        return solution.reshape(self.machines.shape)

    def describe(self) -> dict[str, Any]:
        return {"jobs": len(self.machines), "machines": self.machine_count}

    @cached_property
    def digest(self) -> str:
        header = f"{self.metric_name} {len(self.machines)}\n".encode()
        return hashlib.sha256(header + self.data.astype("<i8").tobytes()).hexdigest()[:32]


def check_operations(count: int) -> None:
    if count > MAX_OPERATIONS:
        raise TspselError(f"{count:,} operations are too many: a job shop may have at most {MAX_OPERATIONS:,}.")
