"""The job-shop scheduling problem."""

import hashlib
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tspsel.errors import TspselError

MAX_OPERATIONS = 2_000_000


class JobShop:
    """Each job visits machines, numbered from 0, in its own order. The cost is the makespan. Immutable."""

    kind = "jssp"
    metric_name = "MAKESPAN"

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

    def __repr__(self) -> str:
        return f"<JobShop: {len(self.machines)} jobs of {self.machines.shape[1]} operations>"

    def __reduce__(self) -> tuple[type[Self], tuple[np.ndarray, np.ndarray]]:
        return type(self), (self.machines, self.durations)

    @property
    def machines(self) -> np.ndarray:
        return self.data[0]

    @property
    def durations(self) -> np.ndarray:
        return self.data[1]

    @property
    def size(self) -> int:
        """The number of operations."""
        return self.machines.size

    @cached_property
    def digest(self) -> str:
        header = f"{self.metric_name} {len(self.machines)}\n".encode()
        return hashlib.sha256(header + self.data.astype("<i8").tobytes()).hexdigest()[:32]


def check_operations(count: int) -> None:
    if count > MAX_OPERATIONS:
        raise TspselError(f"{count:,} operations are too many: a job shop may have at most {MAX_OPERATIONS:,}.")
