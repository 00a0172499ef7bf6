"""Reads and writes instances, solutions and tables of results."""

from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.reading import read_instance, read_instances

__all__ = ["Instance", "ReadOptions", "read_instance", "read_instances"]
