"""Stores a study in one SQLite file and a cache. It also imports, exports, and loads scenarios."""

from tspsel.workspace.records import InstanceRecord, Origin, StoredRun
from tspsel.workspace.store import Workspace

__all__ = ["InstanceRecord", "Origin", "StoredRun", "Workspace"]
