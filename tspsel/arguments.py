"""The values that commands and Python functions accept, and the checks that both go through."""

import math
import os
from collections.abc import Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from tspsel.errors import TspselError, unknown
from tspsel.wording import option

TaskName: TypeAlias = Literal["select", "hardness", "cost"]
Source: TypeAlias = Literal["measured", "imported", "labels"]
Measure: TypeAlias = Literal["seconds", "effort"]
Names: TypeAlias = str | Iterable[str] | None
PathLike: TypeAlias = str | os.PathLike[str]


def workspace_folder(folder: PathLike | None) -> Path:
    return Path(folder or os.environ.get("TSPSEL_WORKSPACE") or "tspsel-workspace")


def check_choice(name: str, value: str | None, choices: Any) -> None:
    """`choices` is a `Literal` type. None passes, and stands for the default."""
    if value is not None and value not in get_args(choices):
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
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(() if names is None else map(str, names)))


def comma_list(names: Names) -> tuple[str, ...]:
    """As `distinct`, where each text may also list several names between commas."""
    return distinct(item.strip() for text in distinct(names) for item in text.split(",") if item.strip())
