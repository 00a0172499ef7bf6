"""What a study knows about its instances, as named arrays. Nothing here needs a workspace."""

from tspsel.scenario.runs import Runs
from tspsel.scenario.scenario import Scenario

__all__ = ["Runs", "Scenario"]
