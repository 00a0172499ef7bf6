"""Finds solvers, models and generators by entry point, and configures them from `name:key=value` text."""

import dataclasses
import math
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from itertools import product
from typing import Any, ClassVar, Literal, Self

from tspsel.errors import TspselError, unknown
from tspsel.wording import command

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_MOST_COMBINATIONS = 64


@dataclass(frozen=True)
class Plugin:
    """Base of every plugin: a frozen dataclass whose fields are its parameters.

    Fields may be `int`, `float`, `bool`, `str` or a `Literal` of strings, and all have defaults.
    """

    role: ClassVar[str]
    """`solver`, `model` or `generator`."""

    if typing.TYPE_CHECKING:
        name: str = dataclasses.field(init=False)
    else:
        name = ""

    @classmethod
    def unavailable(cls) -> str | None:
        """Says why this plugin cannot run here and how to fix that, or returns None if it can run."""
        return None

    @property
    def spec(self) -> str:
        """The canonical text for this configuration: the name, then the non-default parameters in sorted order."""
        return self._format_spec(lambda field: getattr(self, field.name) != field.default)

    @property
    def full_spec(self) -> str:
        """Like `spec`, but with every parameter, so that it keeps its meaning if the defaults change."""
        return self._format_spec(lambda _: True)

    def _format_spec(self, shown: Callable[[dataclasses.Field], bool]) -> str:
        values = {
            field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.init and shown(field)
        }
        texts = {key: str(value).lower() if isinstance(value, bool) else value for key, value in values.items()}
        return ":".join([self.name, *(f"{key}={texts[key]}" for key in sorted(texts))])

    def require(self, condition: bool, rule: str) -> None:
        """Checks the parameters. Call it from `__post_init__`.

        Args:
            condition: Whether the parameters are valid.
            rule: The message of the error that is raised if they are not.
        """
        if not condition:
            raise TspselError(rule)

    def named(self, name: str) -> Self:
        object.__setattr__(self, "name", name)
        return self

    @classmethod
    def installed(cls) -> list[str]:
        return sorted(_installed(cls.role))

    @classmethod
    def load(cls, spec: str) -> Self:
        """Creates an installed plugin.

        Args:
            spec: The plugin's name and any parameters, such as `eax` or `eax:population=300`.
        """
        return cls._configure(spec, allow_alternatives=False)[0]

    @classmethod
    def alternatives(cls, spec: str) -> list[Self]:
        """Creates a plugin for each combination of the values in a spec, in the order typed and without duplicates.

        Args:
            spec: A spec in which `/` separates alternative values, such as `mp-ge:hidden=16/32:layers=2/3`. A `str`
                parameter is never split, since it may be a path.
        """
        if spec.partition(":")[0].strip().lower() not in map(str.lower, _installed(cls.role)):
            return [cls.load(spec)]  # A subclass may know more names, as `Solver` knows the user's commands.
        return cls._configure(spec, allow_alternatives=True)

    @classmethod
    def _configure(cls, spec: str, *, allow_alternatives: bool) -> list[Self]:
        name, *settings = (part.strip() for part in spec.split(":"))
        name = name.lower() if name.lower() in _installed(cls.role) else name
        plugin = cls._load_class(name)
        if reason := plugin.unavailable():
            raise TspselError(f"{cls.role} {name!r} is unavailable: {reason}")
        try:
            choices = _parse_settings(plugin, settings, allow_alternatives)
            return [plugin(**values).named(name) for values in _combinations(choices)]
        except TspselError as error:
            raise TspselError(f"{spec}: {error}") from None

    @classmethod
    def listings(cls) -> Iterator["Listing"]:
        """Every installed plugin of this role. A broken one is listed with its error."""
        for name in cls.installed():
            try:
                if name in _installed(cls.role):
                    plugin = cls._load_class(name)
                    defaults = {field.name: field.default for field in dataclasses.fields(plugin) if field.init}
                else:
                    plugin, defaults = type(cls.load(name)), {}
                summary = (plugin.__doc__ or "").strip().partition("\n")[0]
                yield Listing(name, summary, defaults, plugin.unavailable())
            except Exception as error:
                yield Listing(name, "", {}, str(error))

    @classmethod
    def _load_class(cls, name: str) -> type[Self]:
        installed = _installed(cls.role)
        if name not in installed:
            raise unknown(cls.role, name, cls.installed())
        try:
            plugin = installed[name].load()
        except (Exception, SystemExit) as error:
            raise TspselError(
                f"{cls.role} {name!r} failed to load ({type(error).__name__}: {error}). "
                "Reinstall or remove the package that provides it."
            ) from error
        if not (isinstance(plugin, type) and issubclass(plugin, cls)):
            raise TspselError(f"{cls.role} {name!r} is broken: it is not a subclass of {cls.__name__}.")
        return plugin


@dataclass(frozen=True)
class Listing:
    name: str
    summary: str
    parameters: dict[str, Any]
    reason: str | None
    """Why the plugin is unavailable, or None if it is available."""


@cache
def _installed(role: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=f"tspsel.{role}s")}


def _parse_settings(plugin: type[Plugin], settings: list[str], allow_alternatives: bool) -> dict[str, list[Any]]:
    """The distinct values of each parameter that is set."""
    hints = typing.get_type_hints(plugin)
    types = {field.name: hints[field.name] for field in dataclasses.fields(plugin) if field.init}
    values = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if key not in types:
            raise unknown("parameter", key, types)
        if not equals or key in values:
            raise TspselError(f"give {key!r} once, as {key}=VALUE.")
        texts = _split_alternatives(text, types[key])
        if len(texts) > 1 and not allow_alternatives:
            raise TspselError(
                f"give {key} one value here. Alternatives such as {text} are for "
                f"{command('label')}, {command('train')} and {command('evaluate')}."
            )
        values[key] = list(dict.fromkeys(_parse_value(key, each, types[key]) for each in texts))
    return values


def _split_alternatives(text: str, annotation: Any) -> list[str]:
    if typing.get_origin(annotation) is Literal:
        is_split = text.lower() not in typing.get_args(annotation)  # A choice may itself contain a slash.
    else:
        is_split = annotation in (int, float, bool)
    return [part.strip() for part in text.split("/")] if is_split else [text]


def _combinations(choices: dict[str, list[Any]]) -> list[dict[str, Any]]:
    if (count := math.prod(map(len, choices.values()))) > _MOST_COMBINATIONS:
        raise TspselError(
            f"these alternatives make {count:,} combinations, and at most {_MOST_COMBINATIONS} are allowed. "
            "Give fewer values."
        )
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def _parse_value(key: str, text: str, annotation: Any) -> Any:
    if typing.get_origin(annotation) is Literal:
        if text.lower() not in typing.get_args(annotation):
            raise unknown(key, text, typing.get_args(annotation))
        return text.lower()
    try:
        value = _BOOLEANS[text.lower()] if annotation is bool else annotation(text)
        if annotation is float and not math.isfinite(value):
            raise ValueError(text)
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number"}.get(annotation, "a number")
        raise TspselError(f"{key} must be {expected}, not {text!r}.") from None
    return value
