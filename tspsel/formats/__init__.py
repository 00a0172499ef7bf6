"""Files in and out."""

from tspsel.formats.instance import Instance
from tspsel.formats.reading import read_instance

__all__ = ["Instance", "read_instance"]
