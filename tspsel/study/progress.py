"""Progress bars, on stderr and only on a terminal."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(what: str, items: Iterable[Any] | None = None, **options: Any) -> Any:
    return tqdm(items, desc=what, **{"disable": None, "leave": False, "delay": 0.3} | options)
