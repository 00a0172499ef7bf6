"""Progress bars for a terminal or a notebook. Anywhere else, long work logs a line now and then."""

import io
import logging
import sys
import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

log = logging.getLogger(__name__)

_SHORTEST_GAP, _LONGEST_GAP = 30.0, 3600.0
"""The seconds between logged lines."""
_GAP_SHARE = 0.1
"""Within those limits, the gap is this share of the time so far, so that a long job's log stays short."""


def progress(what: str, items: Iterable[Any] | None = None, **options: Any) -> Any:
    options = {"desc": what, "leave": False, "delay": 0.3} | options
    if "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        with warnings.catch_warnings(action="ignore"):  # Without ipywidgets, tqdm warns that it draws a bar of text.
            import tqdm.auto

        return tqdm.auto.tqdm(items, **options)
    if hasattr(sys.stderr, "isatty") and sys.stderr.isatty():
        import tqdm

        return tqdm.tqdm(items, disable=False, **options)
    # With a file of its own, the bar is not cleared and redrawn around each note. With `miniters=0`, tqdm reads the
    # clock at every item, so quick items at the start do not silence slow ones later.
    options |= {"file": io.StringIO(), "delay": 0, "mininterval": _SHORTEST_GAP, "miniters": 0}
    return _logging_bar()(items, **options)


@cache
def _logging_bar() -> Any:
    """The class is defined on first use, because tqdm is slow to import."""
    from tqdm import tqdm

    class LoggingBar(tqdm):  # type: ignore[misc]
        due = 0.0
        """When the next line is due. Raising `mininterval` instead would make tqdm's loop count items twice."""

        def display(self, *_: Any, **__: Any) -> None:
            pass

        def update(self, n: float = 1) -> None:
            if super().update(n) and (elapsed := self.format_dict["elapsed"]) >= self.due:
                self.due = elapsed + min(_GAP_SHARE * elapsed, _LONGEST_GAP)
                log.info("%s", _describe(self.format_dict))

    return LoggingBar


def _describe(state: dict[str, Any]) -> str:
    """Turns the `format_dict` of a bar into a sentence."""
    done, total, rate = state["n"], state["total"], state["rate"]
    unit = "" if state["unit"] == "it" else state["unit"]
    if not total:
        amount = f"{done:,.0f}{unit}"
    elif state["bar_format"]:  # Bars with their own layout measure shares or seconds, rather than count items.
        amount = f"{done / total:.0%}"
    else:
        amount = f"{done:,.0f} of {total:,.0f}{unit}"
    parts = [f"{state['prefix']}: {amount} after {_clock(state['elapsed'])}"]
    if total and rate and rate > 0 and done < total:
        parts.append(f"about {_clock((total - done) / rate)} left")
    if state["postfix"]:
        parts.append(state["postfix"])
    return f"{', '.join(parts)}."


def _clock(seconds: float) -> str:
    from tqdm import tqdm

    return str(tqdm.format_interval(seconds)).removeprefix("0")
