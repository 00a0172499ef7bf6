"""The store of a study: one SQLite file, a folder of models, and a cache."""

from tspsel.workspace.records import Entry, Origin, StoredRun
from tspsel.workspace.store import Workspace

__all__ = ["Entry", "Origin", "StoredRun", "Workspace"]
