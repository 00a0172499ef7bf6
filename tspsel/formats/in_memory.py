"""Reads instances from arrays and data frames."""

from typing import Any

import numpy as np

from tspsel.errors import TspselError
from tspsel.formats.files import FormatError
from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.roads import with_no_roads
from tspsel.problems import Tsp
from tspsel.problems.cities import check_size, is_matrix


def from_array(source: Any, options: ReadOptions) -> Instance:
    """Reads an array of points, or a matrix in which masked values, NaN and infinity are missing roads."""
    array = _unmasked(source)
    if named := options.xy or options.latlon:
        width = array.shape[-1] if array.ndim == 2 else 0
        if len(named) < 2 or not all(column.isdecimal() and 1 <= int(column) <= width for column in named):
            raise FormatError(f"name two or three of the array's columns, by their numbers from 1 to {width}.")
        points = array[:, [int(column) - 1 for column in named]]
        return Instance(Tsp(points, "GREAT_CIRCLE" if options.latlon else f"EXACT_{len(named)}D"))
    if is_matrix(array):
        check_size(len(array), matrix=True)
        return Instance(with_no_roads(array))
    if np.ma.is_masked(source):
        raise TspselError("some coordinates are masked. Fill them in, or drop their rows with numpy.ma.compress_rows.")
    return Instance(Tsp.from_array(array))


def _unmasked(source: Any) -> np.ndarray:
    try:
        array = np.asarray(source)
        if array.dtype.kind == "O":  # A list that contains None gives an array of objects.
            array = array.astype(np.float64)
        return np.where(source.mask, np.nan, array) if np.ma.is_masked(source) else array
    except (TypeError, ValueError) as error:
        raise TspselError(f"the cities are not a table of real numbers: {error}.") from None


def frame_as_csv(source: Any) -> str | None:
    """A pandas or Polars frame as CSV. Returns None for other objects, and for a frame of numbers with no titles."""
    if hasattr(source, "write_csv"):
        check_size(len(source), matrix=False)
        return str(source.write_csv())
    if not (hasattr(source, "to_csv") and hasattr(source, "columns")):
        return None
    check_size(len(source), matrix=False)
    columns, index = list(source.columns), list(source.index)
    if columns == list(range(len(columns))) == index:
        return None
    # An unnamed index of integers is not used as ids, since it may be left over from filtering or sorting.
    has_ids = any(source.index.names) or source.index.dtype.kind not in "iu" or set(index) == set(columns)
    has_titles = has_ids or source.columns.dtype.kind not in "iu"  # Column numbers would be read as a city.
    if not has_titles and all(dtype.kind in "fiu" for dtype in source.dtypes):
        return None
    return str(source.to_csv(index=has_ids, header=has_titles, lineterminator="\n"))
