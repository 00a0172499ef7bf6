"""The one exception that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class TspselError(Exception):
    """A mistake that the user can fix. The message names the cause and says what to do."""


def unknown(what: str, name: str, known: Iterable[str]) -> TspselError:
    """The error for a name that is not among the known ones. It suggests the closest match."""
    choices = sorted(known)
    close = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    options = f"Choose from: {', '.join(choices)}." if choices else "There are none."
    return TspselError(f"unknown {what} {name!r}.{hint} {options}")
