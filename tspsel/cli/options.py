"""Options that several commands share."""

import math
import re
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from tspsel.errors import TspselError

if TYPE_CHECKING:
    from tspsel.formats import ReadOptions

DEFAULT_WORKSPACE = Path("tspsel-workspace")


class StrictCommand(TyperCommand):
    """Refuses to be given an option twice that takes one value, where the parser would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                raise TspselError(f"{option.opts[0]} takes one value, and was given {count} times. Keep one.")
        return super().parse_args(ctx, args)


def positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("it must be a positive number.")
    return value


def _named(value: str | None) -> str | None:
    if value is not None and not (value.strip() and value.isprintable()):
        raise typer.BadParameter("it must be a name.")
    return value


def comma_list(*texts: str | None) -> list[str]:
    return [item.strip() for text in texts for item in (text or "").split(",") if item.strip()]


def all_listed(repeats: list[str] | None) -> list[str]:
    """The items of an option that takes a list, and may be repeated."""
    return comma_list(*repeats or ())


def distinct(repeats: list[str] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(repeats or ()))


def percentages(split: str | None) -> tuple[int, int, int] | None:
    if split is None:
        return None
    match = re.fullmatch(r"\s*([1-9]\d?)\s*[/,:]\s*([1-9]\d?)\s*[/,:]\s*([1-9]\d?)\s*", split)
    if not match or sum(map(int, match.groups())) != 100:
        raise TspselError(f"--split must be three percentages that add up to 100, such as 50/30/20, not {split!r}.")
    return int(match[1]), int(match[2]), int(match[3])


class Task(StrEnum):
    SELECT = "select"
    HARDNESS = "hardness"
    COST = "cost"

    @property
    def default_model(self) -> str:
        return "bounded" if self is Task.COST else "mp-ge"


class Source(StrEnum):
    MEASURED = "measured"
    IMPORTED = "imported"
    LABELS = "labels"


class Measure(StrEnum):
    SECONDS = "seconds"
    EFFORT = "effort"


WorkspaceOption = Annotated[
    Path, typer.Option("--workspace", envvar="TSPSEL_WORKSPACE", metavar="DIR", help="The study's folder.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
SetsOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME", help="Use this set; repeat for more.  [default: all]")
]
NewSetOption = Annotated[str | None, typer.Option("--set", metavar="NAME", callback=_named, help="The set to add to.")]
SeedOption = Annotated[
    int, typer.Option(min=0, max=2**63 - 1, metavar="N", show_default=False, help="Fixes all chance.")
]
JobsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cores to use.  [default: all]")]
TimeLimitOption = Annotated[
    float | None,
    typer.Option(
        callback=positive,
        metavar="SECONDS",
        help="CPU time for a run.  [default: cities / 100, from 1 to 120]",
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(callback=_named, metavar="ADDRESS", help="Use the workers of this Dask scheduler, not local cores."),
]
HardAboveOption = Annotated[
    float | None,
    typer.Option(
        callback=positive, metavar="COST", help="For hardness: the PAR10 that is hard.  [default: the median]"
    ),
]
TaskOption = Annotated[Task, typer.Option(help="What to learn.")]
MeasureOption = Annotated[Measure, typer.Option(help="What a run costs. Search effort is the same on any machine.")]
EpochsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Run exactly N.  [default: up to 150, or 40 on a small set]")
]
ModelOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="See `tspsel list models`.  [default: mp-ge, or bounded for cost]")
]
SplitOption = Annotated[
    str | None, typer.Option(metavar="50/30/20", help="Percent to learn from, to choose the epoch on, and to test on.")
]
DeviceOption = Annotated[str, typer.Option(metavar="cpu|cuda|mps", help="Where to train.")]
TrainedModelOption = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME|PATH", help="[default: the workspace's latest, or the shipped one]"),
]
SolversOption = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="Use only these.  [default: all labelled]")
]
SourceOption = Annotated[Source | None, typer.Option(help="The results to use.  [default: those that cover most]")]
XyOption = Annotated[str | None, typer.Option(metavar="X,Y[,Z]", help="A table's coordinate columns.")]
LatLonOption = Annotated[str | None, typer.Option(metavar="LAT,LON", help="A table's latitude and longitude columns.")]
IdOption = Annotated[str | None, typer.Option("--id", metavar="COLUMN", help="A table's id column.")]
KeyOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The array, sheet, matrix or cost column to take, of several.")
]
IndexOption = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="The instance to take from a file of several.")
]
NoRoadOption = Annotated[
    float | None, typer.Option(metavar="VALUE", help="This value in a matrix means that there is no road.")
]


def reading(
    xy: str | None,
    latlon: str | None,
    id_column: str | None,
    key: str | None,
    index: int | None,
    no_road: float | None,
) -> "ReadOptions":
    from tspsel.formats import ReadOptions

    return ReadOptions(comma_list(xy), comma_list(latlon), id_column, key, index, no_road)
