"""Many instances in one file."""

from collections.abc import Callable, Sequence
from typing import Any

from tspsel.formats.instance import Instance


class Batch(Sequence[Instance]):
    """Builds each instance only when it is asked for."""

    def __init__(self, count: int, build: Callable[[int], Instance]) -> None:
        self._count, self._build = count, build

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._build(range(self._count)[index])
