"""Latitudes and longitudes as people write them: `59.91`, `59.91 N`, `N 59 54.6` or `59°54'36"N`."""

import re
from collections.abc import Callable

import numpy as np

from tspsel.formats.files import FormatError
from tspsel.wording import option

HEMISPHERES = ({"n": 1, "north": 1, "s": -1, "south": -1}, {"e": 1, "east": 1, "w": -1, "west": -1})
"""The sign that each hemisphere gives to a coordinate, first for latitudes and then for longitudes."""

_PART = r"\d{1,3}(?:[.,]\d+)?"
_SECONDS = rf"(?P<seconds>{_PART}) ?(?:[\"\u2033\u201d]|['\u2032\u2019]{{2}}|(?-i:s))?"
_MINUTES = rf"(?P<minutes>{_PART})(?:(?: ?['\u2032\u2019\u00b4:m] ?| )(?:{_SECONDS})?)?"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW])? ?(?P<sign>[-+\u2212])?(?P<degrees>{_PART})(?:(?: ?(?:[°º˚:d]|deg) ?| )(?:{_MINUTES})?)?"
    r" ?(?P<after>[NSEW]|north|south|east|west)?",
    re.IGNORECASE,
)


def is_angle(cell: str) -> bool:
    """Whether the cell has a degree sign, or a hemisphere and a fraction or minutes. `N1` is more likely a name."""
    match = _ANGLE.fullmatch(cell.strip())
    if not match:
        return False
    in_parts = match["minutes"] or not match["degrees"].isdecimal()
    return bool(re.search("[°º˚]", cell) or (in_parts and (match["before"] or match["after"])))


def axis_of(cell: str) -> int | None:
    """0 if the cell's hemisphere makes it a latitude, 1 if a longitude, and None if it names no hemisphere."""
    match = _ANGLE.fullmatch(cell.strip())
    hemisphere = match and (match["before"] or match["after"])
    return int(hemisphere.lower() in HEMISPHERES[1]) if hemisphere else None


def parse_angle(cell: str, axis: int, line: int) -> float:
    """The angle in decimal degrees. North and east are positive."""
    match, name = _ANGLE.fullmatch(" ".join(cell.split())), ("latitude", "longitude")[axis]
    if not match:
        fault = f"{cell[:40]!r} is not a {name}" if cell else f"the {name} is missing"
        raise FormatError(f"{fault}. Write it as 59.91 or 59°54'36\"N.", line)
    parts = [float(part.replace(",", ".")) for part in match.group("degrees", "minutes", "seconds") if part]
    if any(part % 1 for part in parts[:-1]) or any(part > 60 for part in parts[1:]):
        raise FormatError(f"{cell!r} is not whole degrees with minutes and seconds below 60. Correct it.", line)
    degrees = sum(part / 60**place for place, part in enumerate(parts))
    degrees = -degrees if match["sign"] in ("-", "\u2212") else degrees
    for hemisphere in filter(None, match.group("before", "after")):
        degrees = in_hemisphere(degrees, hemisphere, axis, line)
    return degrees


def in_hemisphere(degrees: float, hemisphere: str, axis: int, line: int) -> float:
    sign = HEMISPHERES[axis].get(hemisphere.lower())
    if sign is None:
        expected = ("a latitude is N or S", "a longitude is E or W")[axis]
        raise FormatError(
            f"{expected}, not {hemisphere!r}. Correct it, or swap the axes with {option('latlon')}.", line
        )
    if degrees < 0 < sign:
        raise FormatError(f"{degrees:g} is negative, but marked {hemisphere}. Keep the sign or the letter.", line)
    return sign * abs(degrees)


def check_on_earth(points: np.ndarray, line_of: Callable[[int], int], advice: str) -> None:
    if (out_of_range := (np.abs(points) > (90, 360)).any(axis=1)).any():
        city = int(out_of_range.argmax())
        latitude, longitude = points[city]
        raise FormatError(f"latitude {latitude:g}, longitude {longitude:g} is not on Earth. {advice}", line_of(city))


def could_be_degrees(points: np.ndarray) -> bool:
    """Whether the points have decimals, fit the range of degrees and lie away from the origin, unlike most planes."""
    if points.shape[1] != 2 or len(points) < 3 or (np.sort(np.abs(points).max(axis=0)) > (90, 180)).any():
        return False
    away = np.abs(points).min(axis=0) > np.maximum(np.ptp(points, axis=0) / 2, 1)
    return bool(away.any() and (points % 1 > 0).mean() > 0.5)
