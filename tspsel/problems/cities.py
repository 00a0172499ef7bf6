"""Cities and the distances between them."""

import hashlib
from collections.abc import Callable
from functools import cached_property, partial
from typing import IO, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tspsel.errors import TspselError, unknown
from tspsel.problems.large_matrices import LARGE_MATRIX, is_symmetric, mapped, row_blocks, shared_copy, shared_zeros
from tspsel.problems.metrics import Metric, measurable, measure, on_unit_sphere

MAX_CITIES = 2_000_000
MAX_MATRIX_CITIES = 10_000
MAX_MAGNITUDE = 1e15
"""Beyond this, floats no longer hold every whole number that a distance may round to."""
NO_ROAD = MAX_MAGNITUDE
"""The weight of a missing road. No weight may be greater, so it is still recognised after storage or export."""


class Cities:
    """Cities given by coordinates and a metric, or by a matrix (the metric `EXPLICIT`). Immutable."""

    def __init__(self, data: ArrayLike, metric: Metric | str) -> None:
        if isinstance(metric, str) and metric.upper() not in Metric.__members__:
            raise unknown("metric", metric, Metric.__members__)
        self.metric = Metric[metric.upper()] if isinstance(metric, str) else metric
        copy, file = _private_copy(_as_numbers(data), self.metric)
        self.data = copy
        """(n, 2) or (n, 3) coordinates, or the (n, n) matrix with a zero diagonal."""
        self.shared_file = file
        """For a large matrix, the file that holds it, which another process can map."""
        self.extremes = _checked_extremes(copy, self.metric)
        """The least and the greatest number of `data`."""

    @classmethod
    def _wrap_matrix(cls, data: np.ndarray, file: IO[bytes] | None, **known: Any) -> Self:
        """Uses the matrix without copying or checking it. `known` sets attributes that were already computed."""
        problem = cls.__new__(cls)
        vars(problem).update(known, metric=Metric.EXPLICIT, data=data, shared_file=file)
        return problem

    @classmethod
    def _from_shared_file(cls, file: IO[bytes], size: int, **known: Any) -> Self:
        return cls._wrap_matrix(mapped(file, size), file, **known)

    def shared_file_loader(self) -> Callable[[IO[bytes]], Self]:
        """The loader carries the attributes that would take another pass over the whole matrix to compute."""
        known = {name: getattr(self, name) for name in ("extremes", "symmetric", "integral")}
        return partial(self._from_shared_file, size=self.size, **known)

    def with_hub(self, outward: np.ndarray, inward: np.ndarray) -> Self:
        """Adds a city at these distances. The result may exceed the size limit, and the matrix is copied only once."""
        size = self.size + 1
        data, file = shared_zeros(size) if size > LARGE_MATRIX else (np.zeros((size, size)), None)
        data[:-1, :-1], data[-1, :-1], data[:-1, -1] = self.data, outward, inward
        data.flags.writeable = False
        return self._wrap_matrix(data, file, extremes=_checked_extremes(data, self.metric))

    @classmethod
    def from_array(cls, array: ArrayLike) -> Self:
        """Creates a problem from coordinates, with unrounded Euclidean distances, or from a distance matrix.

        Args:
            array: A row of two or three coordinates for each city, or a square matrix. A 2 x 2 or 3 x 3 array is a
                matrix only if its diagonal is all zero or all non-finite.
        """
        array = _as_numbers(array)
        if is_matrix(array):
            return cls(array, Metric.EXPLICIT)
        rows, columns = array.shape
        if columns not in (2, 3):
            raise TspselError(f"expected n x 2 or n x 3 coordinates or an n x n matrix, not {rows} x {columns}.")
        return cls(array, Metric.EXACT_2D if columns == 2 else Metric.EXACT_3D)

    def __reduce__(self) -> tuple[type[Self], tuple[np.ndarray, Metric]]:
        return type(self), (self.data, self.metric)

    @property
    def size(self) -> int:
        """The number of cities."""
        return len(self.data)

    @property
    def metric_name(self) -> str:
        return self.metric.name

    @property
    def has_coordinates(self) -> bool:
        return self.metric is not Metric.EXPLICIT

    @cached_property
    def symmetric(self) -> bool:
        """Whether each distance is the same in both directions."""
        return self.has_coordinates or is_symmetric(self.data)

    @cached_property
    def integral(self) -> bool:
        """Whether every distance is a whole number."""
        if self.has_coordinates:
            return self.metric.rounds
        return all(np.array_equal(self.data[rows], np.rint(self.data[rows])) for rows in row_blocks(self.size))

    @cached_property
    def digest(self) -> str:
        """A hash of the content, which identifies the problem in workspaces and caches."""
        digest = hashlib.sha256(f"{self.metric.name} {self.size}\n".encode())
        digest.update(self.data.astype("<f8", copy=False).data)
        return digest.hexdigest()[:32]

    @cached_property
    def measurable(self) -> np.ndarray:
        return measurable(self.metric, self.data)

    @property
    def points(self) -> np.ndarray:
        """The cities in Euclidean space: the coordinates, or points on the unit sphere."""
        return on_unit_sphere(self.measurable) if self.metric.on_sphere else self.data

    def distances(self, origins: np.ndarray, destinations: np.ndarray) -> np.ndarray:
        """The distance from each city in `origins` to its counterpart in `destinations`. The two arrays broadcast."""
        if not self.has_coordinates:
            return self.data[origins, destinations]
        axes = self.measurable.T
        found = measure(self.metric, *axes[:, origins], *axes[:, destinations])
        return np.where(origins == destinations, 0.0, found)

    def matrix(self) -> np.ndarray:
        """All distances. This needs quadratic memory, so use it only where nothing else will do."""
        if not self.has_coordinates:
            return self.data
        cities = np.arange(self.size)
        blocks = np.array_split(cities, self.size // 64 + 1)
        return np.concatenate([self.distances(block[:, None], cities[None]) for block in blocks])

    def subset(self, cities: np.ndarray) -> Self:
        return type(self)(self.data[cities] if self.has_coordinates else self.data[np.ix_(cities, cities)], self.metric)


def is_matrix(array: np.ndarray) -> bool:
    """Whether an array holds distances rather than coordinates.

    A 2 x 2 or 3 x 3 array could be either. It is a matrix if its diagonal is all zero or all non-finite.
    """
    if array.ndim != 2 or array.shape[0] != array.shape[1] or not array.size or array.dtype.kind not in "fiub":
        return False
    diagonal = array.diagonal()
    return len(array) not in (2, 3) or not diagonal.any() or not np.isfinite(diagonal).any()


def _as_numbers(data: ArrayLike) -> np.ndarray:
    if type(data) is not np.ndarray and np.ma.is_masked(data):  # The first test avoids importing numpy.ma.
        raise TspselError("some entries are masked. Pass the array to tspsel.read, which reads them as missing roads.")
    try:
        array = np.asarray(data)
        if array.dtype.kind == "c":
            raise TypeError("they are complex")
        if array.dtype.kind not in "fiu":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise TspselError(f"the cities are not a table of real numbers: {error}.") from None
    if array.ndim != 2 or not array.size:
        raise TspselError(f"expected a row for each of one or more cities, not the shape {array.shape}.")
    return array


def _private_copy(array: np.ndarray, metric: Metric) -> tuple[np.ndarray, IO[bytes] | None]:
    """A read-only copy in floats, and its file if it is a large matrix. -0.0 becomes 0.0, to hash the same."""
    explicit = metric is Metric.EXPLICIT
    size, columns = array.shape
    check_size(size, matrix=explicit)
    if columns != (expected := size if explicit else metric.axes):
        raise TspselError(f"{metric.name} needs {expected} numbers for each city, not {columns}.")
    if explicit and size > LARGE_MATRIX:
        copy, file = shared_copy(array)
    else:
        copy, file = np.add(array, 0.0, dtype=np.float64, order="C"), None
    if explicit:
        np.fill_diagonal(copy, 0.0)
    copy.flags.writeable = False
    return copy, file


def _checked_extremes(array: np.ndarray, metric: Metric) -> tuple[float, float]:
    lowest, highest = float(array.min()), float(array.max())
    if not (lowest >= -MAX_MAGNITUDE and highest <= MAX_MAGNITUDE):
        row, column = np.argwhere(~(np.abs(array) <= MAX_MAGNITUDE))[0]
        raise TspselError(
            f"row {row + 1} holds {array[row, column]}; numbers must be finite and at most {MAX_MAGNITUDE:g}."
        )
    if metric is Metric.GREAT_CIRCLE and np.abs(array[:, 0]).max() > 90:
        raise TspselError("a latitude is beyond 90 degrees. Give latitude first, then longitude.")
    return lowest, highest


def check_size(size: int, *, matrix: bool) -> None:
    limit, form = (MAX_MATRIX_CITIES, "a distance matrix") if matrix else (MAX_CITIES, "an instance")
    if size > limit:
        raise TspselError(f"{size:,} cities are too many: {form} may have at most {limit:,}.")
