"""A problem together with what its file said about it."""

from collections.abc import Sequence
from dataclasses import dataclass

from tspsel.errors import TspselError
from tspsel.problems import Tsp


@dataclass(frozen=True)
class Instance:
    problem: Tsp
    name: str = "instance"
    ids: Sequence[str] | None = None
    """The user's own id of each city, in the file's order. None means 1, 2, 3, ..."""
    notes: tuple[str, ...] = ()
    """Where the file was not taken at its word, and why."""

    @property
    def city_ids(self) -> Sequence[str]:
        return self.ids or [str(number) for number in range(1, self.problem.size + 1)]

    def position(self, city: int | str) -> int:
        """The position from 0 of a city given by its id as text, or by that position."""
        if not isinstance(city, str):
            if not 0 <= city < self.problem.size:
                raise TspselError(f"there is no city at position {city}: they run from 0 to {self.problem.size - 1}.")
            return city
        ids = self.city_ids
        matches = [place for place, name in enumerate(ids) if comparable_id(name) == comparable_id(city.strip())]
        if not matches:
            raise TspselError(f"{self.name} has no city {city!r}. Its ids run from {ids[0]!r} to {ids[-1]!r}.")
        return matches[0]


def comparable_id(text: str) -> str:
    """The form in which ids are matched, so that `007` is city `7`."""
    return (text.lstrip("0") or "0") if text.isdecimal() else text
