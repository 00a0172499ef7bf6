"""The values that commands and Python functions accept, and the checks that both go through."""

import math
import os
from collections.abc import Callable, Iterable
from functools import wraps
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeAlias, TypeVar, get_args

from tspsel.errors import TspselError, unknown
from tspsel.wording import option

TaskName: TypeAlias = Literal["select", "hardness", "cost"]
Source: TypeAlias = Literal["measured", "imported", "labels"]
Measure: TypeAlias = Literal["seconds", "effort"]
Breakdown: TypeAlias = Literal["set", "size"]
Names: TypeAlias = str | Iterable[str] | None
PathLike: TypeAlias = str | os.PathLike[str]
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def workspace_folder(folder: PathLike | None) -> Path:
    return Path(folder or os.environ.get("TSPSEL_WORKSPACE") or "tspsel-workspace").expanduser()


def with_plain_numbers(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Turns NumPy's numbers among the keyword arguments into Python's, since SQLite and JSON cannot store them."""

    @wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        kwargs.update({name: value.item() for name, value in kwargs.items() if getattr(value, "ndim", None) == 0})  # type: ignore[attr-defined]
        return function(*args, **kwargs)

    return call


def check_choice(name: str, value: str | None, choices: Any) -> None:
    """`choices` is a `Literal` type."""
    if value not in get_args(choices):
        raise unknown(name, str(value), get_args(choices))


def check_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise TspselError(f"{option(name)} must be a positive number, not {value!r}.")


def check_whole(name: str, value: int | None, least: int, most: int = 2**63 - 1, *, optional: bool = False) -> None:
    if not ((optional and value is None) or (isinstance(value, Integral) and least <= int(value) <= most)):
        upper = f" to {most:,}" if isinstance(value, Integral) and int(value) > most else ""
        raise TspselError(f"{option(name)} must be a whole number from {least}{upper}, not {value!r}.")


def check_printable(**values: str | None) -> None:
    for name, value in values.items():
        if value is not None and not (isinstance(value, str) and value.strip() and value.isprintable()):
            raise TspselError(f"{option(name)} must be a name, not {value!r}.")


def distinct(names: Names) -> tuple[str, ...]:
    """One name or several, without repeats."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return () if names is None else (str(names),)
    return tuple(dict.fromkeys(map(str, names)))


def set_names(sets: Names, name: str = "set") -> tuple[str, ...]:
    """None stands for all sets. An empty list must not, since a filter that matches nothing gives one."""
    if not (names := distinct(sets)) and sets is not None:
        raise TspselError(f"{option(name)} names no set. Name one, or leave it out.")
    return names


def comma_list(names: Names) -> tuple[str, ...]:
    """As `distinct`, where each text may also list several names between commas."""
    return distinct(item.strip() for text in distinct(names) for item in text.split(",") if item.strip())
