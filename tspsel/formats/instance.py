"""A problem together with what its file said about it."""

import numbers
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from tspsel.errors import TspselError
from tspsel.formats.tables import Table
from tspsel.problems import Problem, Tsp


@dataclass(frozen=True)
class Instance:
    problem: Problem
    name: str = "instance"
    ids: Sequence[str] | None = None
    """The user's own id of each city, in the file's order. None means 1, 2, 3, ..."""
    notes: tuple[str, ...] = ()
    """Where the file was not taken at its word, and why."""
    format: str = "array"
    """How the file was understood, in words."""
    table: Table | None = None
    """The user's own rows, one for each city."""
    tour: Sequence[int] | None = None
    """A tour that came in the same file."""

    @property
    def tsp(self) -> Tsp:
        """The problem, for all that needs cities."""
        if not isinstance(self.problem, Tsp):
            raise TspselError(f"{self.name} is a job shop, and this needs a TSP.")
        return self.problem

    @property
    def city_ids(self) -> Sequence[str]:
        return self.ids or [str(number) for number in range(1, self.problem.size + 1)]

    def position(self, city: int | str) -> int:
        """The position from 0 of a city given by that, or as text by its id or any cell that only its row has."""
        if not isinstance(city, str):
            if isinstance(city, bool) or not isinstance(city, numbers.Integral):
                raise TspselError(f"{city!r} is no city. Give a whole position from 0, or an id as text.")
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
            raise TspselError(
                f"{city!r} fits {len(matches)} rows. Give an id: {ids[matches[0]]}, {ids[matches[1]]}, ..."
            )
        return matches[0]


def comparable_id(text: str) -> str:
    """The form in which ids are matched, so that `007` is city `7`, and an accent may be a character of its own."""
    return (text.lstrip("0") or "0") if text.isdecimal() else unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file where its content leaves a choice. Columns are names, or numbers from 1."""

    xy: Sequence[str] = ()
    latlon: Sequence[str] = ()
    id: str | None = None
    key: str | None = None
    """What to take where a file has several: an array, a sheet, a matrix of JSON, or an edge list's cost column."""
    index: int | None = None
    """The one instance to take, from 0, from a file that holds several."""
    no_road: float | None = None
    """The value that stands for a missing road in a matrix."""

    def __post_init__(self) -> None:
        if not isinstance(self.no_road, numbers.Real | None):
            raise TspselError(f"no_road must be a number, not {self.no_road!r}.")
        if len(self.xy) > 3 or len(self.latlon) > 2 or (self.xy and self.latlon):
            raise TspselError("name the coordinate columns with either --xy X,Y[,Z] or --latlon LAT,LON.")
