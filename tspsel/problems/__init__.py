"""Problems, their distances, and checks of their solutions."""

from tspsel.problems.tsp import MAX_CITIES, MAX_MATRIX_CITIES, Tsp, reaches

__all__ = ["MAX_CITIES", "MAX_MATRIX_CITIES", "Tsp", "reaches"]
