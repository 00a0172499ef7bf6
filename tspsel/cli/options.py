"""Options that several commands share. The library checks their values."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand, TyperOption

from tspsel import arguments
from tspsel.errors import TspselError


class StrictCommand(TyperCommand):
    """Refuses an option that takes one value but is given twice. The parser would silently keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                raise TspselError(f"{option.opts[0]} takes one value, and was given {count} times. Keep one.")
        return super().parse_args(ctx, args)


Files = Annotated[list[Path], Argument(show_default=False)]
Workspace = Annotated[
    Path | None, Option(metavar="DIR", help="The study's folder.  [default: $TSPSEL_WORKSPACE, or tspsel-workspace]")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="NAME", help="Use this set; repeat for more.  [default: all]")
]
NewSet = Annotated[str | None, Option("--set", metavar="NAME", help="The set to add to.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same random choices.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")]
RunLimit = Annotated[
    float | None, Option(metavar="SECONDS", help="CPU time for a run.  [default: cities / 100, from 1 to 120]")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler, not local cores.")
]
HardAbove = Annotated[
    float | None, Option(metavar="COST", help="For hardness: the PAR10 that is hard.  [default: the median]")
]
Task = Annotated[arguments.TaskName, Option(help="What to learn.")]
Measure = Annotated[arguments.Measure, Option(help="What a run costs. Search effort is the same on any machine.")]
Epochs = Annotated[int | None, Option(metavar="N", help="Run exactly N.  [default: up to 150, or 40 on a small set]")]
Model = Annotated[
    str | None, Option(metavar="NAME", help="See `tspsel list models`.  [default: mp-ge, or bounded for cost]")
]
Split = Annotated[
    str | None, Option(metavar="50/30/20", help="Percent to learn from, to choose the epoch on, and to test on.")
]
Device = Annotated[str, Option(metavar="cpu|cuda|mps", help="Where to train.")]
TrainedModel = Annotated[
    str | None, Option(metavar="NAME|PATH", help="[default: the workspace's latest, or the shipped one]")
]
Solvers = Annotated[list[str] | None, Option(metavar="A,B", help="Use only these.  [default: all labelled]")]
Source = Annotated[arguments.Source | None, Option(help="The results to use.  [default: those that cover most]")]
Xy = Annotated[str | None, Option(metavar="X,Y[,Z]", help="A table's coordinate columns.")]
LatLon = Annotated[str | None, Option(metavar="LAT,LON", help="A table's latitude and longitude columns.")]
Id = Annotated[str | None, Option(metavar="COLUMN", help="A table's id column.")]
Key = Annotated[str | None, Option(metavar="NAME", help="The array, sheet, matrix or cost column to take, of several.")]
Index = Annotated[int | None, Option(metavar="N", help="The instance to take from a file of several, from 0.")]
NoRoad = Annotated[float | None, Option(metavar="VALUE", help="This value in a matrix means that there is no road.")]
