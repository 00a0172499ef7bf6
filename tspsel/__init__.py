"""Which solver should I run on this TSP instance? See `read`, `select`, `predict` and `solve`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tspsel.errors import TspselError

if TYPE_CHECKING:
    from tspsel.api import (
        Instance,
        Interrupted,
        JobShop,
        Prediction,
        Selection,
        Solution,
        Tsp,
        predict,
        read,
        select,
        solve,
    )

__all__ = [
    "Instance",
    "Interrupted",
    "JobShop",
    "Prediction",
    "Selection",
    "Solution",
    "Tsp",
    "TspselError",
    "predict",
    "read",
    "select",
    "solve",
]


def __getattr__(name: str) -> Any:
    """Imports the API on first use, so that the command line and the workers start without it."""
    if name not in __all__:
        raise AttributeError(f"module 'tspsel' has no attribute {name!r}")
    return getattr(import_module("tspsel.api"), name)
