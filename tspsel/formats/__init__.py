"""Files in and out."""

from tspsel.formats.instance import Instance, Reading
from tspsel.formats.reading import read_instance, read_instances

__all__ = ["Instance", "Reading", "read_instance", "read_instances"]
