"""An instance, which is a problem with the name and ids from its file, and the options for reading one."""

import numbers
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from tspsel.errors import TspselError
from tspsel.formats.tables import Table
from tspsel.problems import Problem, Tsp
from tspsel.wording import option

Columns: TypeAlias = str | Sequence[str | int] | None


@dataclass(frozen=True)
class Instance:
    """A problem together with what its file said about it."""

    problem: Problem
    """The `Tsp` or `JobShop` to solve."""
    name: str = "instance"
    """The file's name without its ending. If the file holds several instances, `#0`, `#1`, ... is appended."""
    ids: Sequence[str] | None = None
    """The id that the file gives each city, in the file's order. None means 1, 2, 3, ..."""
    notes: tuple[str, ...] = ()
    """Warnings about what the reader assumed, changed or left out."""
    format: str = "array"
    """A description of the format and the columns that were read."""
    table: Table | None = None
    """The rows of the file's table, one for each city, if the file was a table of coordinates."""
    tour: Sequence[int] | None = None
    """A tour that came in the same file."""

    @property
    def tsp(self) -> Tsp:
        """The problem as a `Tsp`, for code that needs cities. Raises an error for a job shop."""
        if not isinstance(self.problem, Tsp):
            raise TspselError(f"{self.name} is a job shop, and this needs a TSP.")
        return self.problem

    @property
    def city_ids(self) -> Sequence[str]:
        """The ids, or the numbers from 1 if the file gave none."""
        return self.ids or [str(number) for number in range(1, self.problem.size + 1)]

    def position(self, city: int | str) -> int:
        """The position of a city, counted from 0.

        Args:
            city: A position, or as text, the city's id or any cell that appears in its row alone.
        """
        if not isinstance(city, str):
            if isinstance(city, bool) or not isinstance(city, numbers.Integral):
                raise TspselError(f"{city!r} is not a city. Give a whole position from 0, or an id as text.")
            if not 0 <= city < self.problem.size:
                raise TspselError(f"there is no city at position {city}: they run from 0 to {self.problem.size - 1}.")
            return int(city)
        ids, wanted = self.city_ids, comparable_id(city.strip())
        matches = [place for place, name in enumerate(ids) if comparable_id(name.strip()) == wanted]
        if not matches and self.table:
            rows = ([cell.strip().casefold() for cell in row] for row in self.table.rows)
            matches = [place for place, row in enumerate(rows) if city.strip().casefold() in row]
        if not matches:
            raise TspselError(f"{self.name} has no city {city!r}. Its ids run from {ids[0]!r} to {ids[-1]!r}.")
        if len(matches) > 1:
            examples = f"{ids[matches[0]]}, {ids[matches[1]]}, ..."
            raise TspselError(f"{city!r} fits {len(matches)} rows. Give an id: {examples}")
        return matches[0]


class LazyInstances(Sequence[Instance]):
    """The instances of a file that holds many. Each is built only when it is asked for."""

    def __init__(self, count: int, build: Callable[[int], Instance]) -> None:
        self._count, self._build = count, build

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._build(range(self._count)[index])


def comparable_id(text: str) -> str:
    """The form in which ids are matched. `007` equals `7`, and composed and decomposed accents are equal."""
    return (text.lstrip("0") or "0") if text.isdecimal() else unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices for a file that could be read in several ways. Columns are titles, or numbers from 1."""

    xy: Sequence[str] = ()
    """The columns of x, y and perhaps z, or one column that holds pairs."""
    latlon: Sequence[str] = ()
    """The columns of latitude and longitude, or one column that holds pairs."""
    id: str | None = None
    """The column of the cities' ids."""
    key: str | None = None
    """Which array, sheet, JSON matrix or edge-list cost column to read, if the file has several."""
    index: int | None = None
    """Which instance to read, counted from 0, if the file holds several."""
    no_road: float | None = None
    """The value that stands for a missing road in a matrix."""

    @classmethod
    def of(
        cls,
        xy: Columns = None,
        latlon: Columns = None,
        id: str | None = None,
        key: str | None = None,
        index: int | None = None,
        no_road: float | None = None,
    ) -> Self:
        """From the options as users give them, where columns may be numbers, or one text with commas."""
        return cls(_column_names(xy), _column_names(latlon), id, key, index, no_road)

    def __post_init__(self) -> None:
        if not isinstance(self.no_road, numbers.Real | None):
            raise TspselError(f"no_road must be a number, not {self.no_road!r}.")
        if len(self.xy) > 3 or len(self.latlon) > 2 or (self.xy and self.latlon):
            choices = f"{option('xy', 'X,Y')}, {option('xy', 'X,Y,Z')} or {option('latlon', 'LAT,LON')}"
            raise TspselError(f"name the coordinate columns with just one of {choices}.")


def _column_names(columns: Columns) -> tuple[str, ...]:
    if isinstance(columns, str):
        return tuple(filter(None, map(str.strip, columns.split(","))))
    return () if columns is None else tuple(map(str, columns))
