"""Declares the options of commands. A study command takes them from its `Study` method, so they are written once."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from typer import Argument, Option
from typer.core import TyperCommand, TyperOption

from tspsel.arguments import Names
from tspsel.errors import TspselError
from tspsel.study import Study
from tspsel.wording import flag

Command: TypeAlias = Callable[..., None]
Files = Annotated[list[Path], Argument(show_default=False)]
FilesUnlessFeatures = Annotated[list[Path] | None, Argument(show_default=False)]
Features = Annotated[
    Path | None,
    Option(metavar="CSV", help="For a model of imported features: a row for each instance, with or without its file."),
]
Workspace = Annotated[
    Path | None, Option(metavar="DIR", help="The study's folder.  [default: $TSPSEL_WORKSPACE, or tspsel-workspace]")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
TrainedModel = Annotated[
    str | None, Option(metavar="NAME|PATH", help="[default: the workspace's latest, or the shipped one]")
]
PlanSolvers = Annotated[list[str] | None, Option(metavar="A,B", help="Plan with only these solvers.")]
_READ_OPTIONS = {
    "xy": (str, Option(metavar="X,Y[,Z]", help="A table's coordinate columns.")),
    "latlon": (str, Option(metavar="LAT,LON", help="A table's latitude and longitude columns.")),
    "id": (str, Option(metavar="COLUMN", help="A table's id column.")),
    "key": (str, Option(metavar="NAME", help="The array, sheet, matrix or cost column to take, of several.")),
    "index": (int, Option(metavar="N", help="The instance to take from a file of several, from 0.")),
    "no_road": (float, Option(metavar="VALUE", help="This value in a matrix means that there is no road.")),
}
_TYPES = {Names: list[str] | None} | {plain: plain for plain in (int, bool, int | None, float | None)}
"""How the command line takes an argument of each type. Any other is taken as a `Literal`'s choice, or as text."""
_METAVARS = {
    **dict.fromkeys(["set", "test_set", "name", "model", "solver", "easy", "hard", "device"], "NAME"),
    **dict.fromkeys(["time_limit", "cutoff"], "SECONDS"),
    **dict.fromkeys(["solvers", "columns", "steps"], "A,B"),
    **dict.fromkeys(["out", "runs", "labels", "optima", "features"], "PATH"),
    **{"size": "N|LOW-HIGH", "scheduler": "ADDRESS", "hard_above": "COST", "split": "A/B/C", "angle": "DEGREES"},
}


class StrictCommand(TyperCommand):
    """Refuses an option that takes one value but is given twice. The parser would silently keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                raise TspselError(f"{option.opts[0]} takes one value, and was given {count} times. Keep one.")
        return super().parse_args(ctx, args)


def reads_instances(run: Command) -> Command:
    """Gives a command the readers' options in place of its `**read_options`."""
    return _with_parameters(run, _spread(inspect.signature(run)))


def like(method: Callable[..., Any], *positional: str, **own: Any) -> Callable[[Command], Command]:
    """Gives `run(study, as_json, **arguments)` an option for each argument of a method, with its default and its help.

    Args:
        method: The `Study` method.
        positional: The arguments that are typed without a flag.
        own: Annotations for the arguments that the command line takes in its own way.
    """
    helps, names = _helps(Study.train) | _helps(Study) | _helps(method), inspect.signature(method).parameters

    def declared(parameter: inspect.Parameter) -> inspect.Parameter:
        if (name := parameter.name) in _READ_OPTIONS:
            return parameter
        kind = parameter.annotation if "Literal" in str(parameter.annotation) else _TYPES.get(parameter.annotation)
        metavar = "N" if kind in (int, int | None) else _METAVARS.get(name)
        text = re.sub(r"`(\w+)`", lambda word: flag(word[1]) if word[1] in names else word[0], helps[name])
        flags = [flag(name)] if parameter.default is False else []
        how = Argument(help=text) if name in positional else Option(*flags, metavar=metavar, help=text)
        annotation, default = own.get(name, (Annotated[kind or str | None, how], parameter.default))
        return parameter.replace(annotation=annotation, default=default)

    def decorate(run: Command) -> Command:
        def command(workspace: Path | None, as_json: bool, **arguments: Any) -> None:
            run(Study(workspace), as_json, **arguments)

        _, *parameters = _spread(inspect.signature(method))
        shared = _keyword("workspace", Workspace, None), _keyword("as_json", Json, False)
        command.__doc__ = run.__doc__
        return _with_parameters(command, [*map(declared, parameters), *shared])

    return decorate


def _helps(described: Callable[..., Any]) -> dict[str, str]:
    """What a docstring says of each argument, up to any sentence that begins with "In Python"."""
    entries = re.findall(r"(?m)^(?:    |- `)(\w+)`?: (.*(?:\n {6,}.*)*)", inspect.getdoc(described) or "")
    return {name: " ".join(text.split()).partition(" In Python")[0] for name, text in entries}


def _spread(signature: inspect.Signature) -> Iterator[inspect.Parameter]:
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            yield from (
                _keyword(name, Annotated[kind | None, how], None) for name, (kind, how) in _READ_OPTIONS.items()
            )
        else:
            yield parameter


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _with_parameters(command: Any, parameters: Iterable[inspect.Parameter]) -> Command:
    command.__signature__ = inspect.Signature(list(parameters))
    command.__annotations__ = {name: each.annotation for name, each in command.__signature__.parameters.items()}
    return command
