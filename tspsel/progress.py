"""Progress bars. They are shown in a terminal or a notebook, and nowhere else."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any


def progress(what: str, items: Iterable[Any] | None = None, **options: Any) -> Any:
    options = {"desc": what, "leave": False, "delay": 0.3} | options
    if "ipykernel" not in sys.modules:
        import tqdm

        return tqdm.tqdm(items, disable=None, **options)
    with warnings.catch_warnings(action="ignore"):  # Without ipywidgets, tqdm warns that it draws a bar of text.
        import tqdm.auto

    return tqdm.auto.tqdm(items, **options)
