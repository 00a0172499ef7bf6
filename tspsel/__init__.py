"""Which solver should I run on this TSP instance? See `read`, `select`, `predict`, `solve` and `Study`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tspsel.api import predict as predict
    from tspsel.api import read as read
    from tspsel.api import select as select
    from tspsel.api import solve as solve
    from tspsel.errors import TspselError as TspselError
    from tspsel.formats import Instance as Instance
    from tspsel.problems import JobShop as JobShop
    from tspsel.problems import Tsp as Tsp
    from tspsel.selection.predicting import Prediction as Prediction
    from tspsel.selection.selecting import Selection as Selection
    from tspsel.solving.solution import Interrupted as Interrupted
    from tspsel.solving.solution import Solution as Solution
    from tspsel.study import Study as Study

_MODULES = {
    **dict.fromkeys(["predict", "read", "select", "solve"], "api"),
    **dict.fromkeys(["Interrupted", "Solution"], "solving.solution"),
    **dict.fromkeys(["JobShop", "Tsp"], "problems"),
    "Instance": "formats",
    "Prediction": "selection.predicting",
    "Selection": "selection.selecting",
    "Study": "study",
    "TspselError": "errors",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    """Imports each name on first use, so that the command line and the workers start quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module 'tspsel' has no attribute {name!r}")
    return getattr(import_module(f"tspsel.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
