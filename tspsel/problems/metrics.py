"""Distance functions: those of TSPLIB, and real-valued ones.

`measure` uses only what NumPy arrays and numba scalars both support, so solvers compile this same code.
"""

from enum import IntEnum
from typing import Any

import numpy as np

EARTH_RADIUS_KM = 6371.0088
_TSPLIB_EARTH_RADIUS_KM = 6378.388
_TSPLIB_PI = 3.141592


class Metric(IntEnum):
    """A distance function. Metrics are stored by name, so their numbers are free to change."""

    EXPLICIT = 0
    EUC_2D = 1
    EUC_3D = 2
    CEIL_2D = 3
    ATT = 4
    MAN_2D = 5
    MAN_3D = 6
    MAX_2D = 7
    MAX_3D = 8
    XRAY1 = 9
    XRAY2 = 10
    GEO = 11
    GEOM = 12
    EXACT_2D = 13
    EXACT_3D = 14
    GREAT_CIRCLE = 15

    @property
    def axes(self) -> int:
        return 3 if self.name.endswith("3D") or self.name.startswith("XRAY") else 2

    @property
    def rounds(self) -> bool:
        return self not in (Metric.EXACT_2D, Metric.EXACT_3D, Metric.GREAT_CIRCLE)

    @property
    def unit(self) -> str:
        return "m" if self is Metric.GEOM else "km" if self.on_sphere else ""

    @property
    def on_sphere(self) -> bool:
        return self in (Metric.GEO, Metric.GEOM, Metric.GREAT_CIRCLE)


def measurable(metric: Metric, coordinates: np.ndarray) -> np.ndarray:
    """Coordinates as `measure` takes them: (n, 3), with latitude and longitude in radians."""
    if metric is Metric.GEO:  # Written as degrees.minutes.
        degrees = np.trunc(coordinates)
        coordinates = _TSPLIB_PI * (degrees + 5.0 * (coordinates - degrees) / 3.0) / 180.0
    elif metric.on_sphere:
        coordinates = np.radians(coordinates)
    return np.pad(coordinates, ((0, 0), (0, 3 - metric.axes)))


def measure(metric: int, ax: Any, ay: Any, az: Any, bx: Any, by: Any, bz: Any) -> Any:
    """The distance from point a to point b, as floats."""
    dx, dy, dz = np.abs(ax - bx), np.abs(ay - by), np.abs(az - bz)
    squared = dx * dx + dy * dy + dz * dz
    if metric == Metric.EUC_2D or metric == Metric.EUC_3D:
        return np.floor(np.sqrt(squared) + 0.5)
    if metric == Metric.EXACT_2D or metric == Metric.EXACT_3D:
        return np.sqrt(squared)
    if metric == Metric.CEIL_2D:
        return np.ceil(np.sqrt(squared))
    if metric == Metric.ATT:
        return np.ceil(np.sqrt(squared / 10.0))
    if metric == Metric.MAN_2D or metric == Metric.MAN_3D:
        return np.floor(dx + dy + dz + 0.5)
    if metric == Metric.MAX_2D or metric == Metric.MAX_3D:
        return np.floor(np.maximum(dx, np.maximum(dy, dz)) + 0.5)
    if metric == Metric.XRAY1 or metric == Metric.XRAY2:  # The slowest of three motors. The first one rotates.
        turn = np.minimum(dx, np.abs(dx - 360.0))
        if metric == Metric.XRAY2:
            turn, dy, dz = turn / 1.25, dy / 1.5, dz / 1.15
        return np.floor(100.0 * np.maximum(turn, np.maximum(dy, dz)) + 0.5)
    haversine = np.sin(dx / 2.0) ** 2 + np.cos(ax) * np.cos(bx) * np.sin(dy / 2.0) ** 2
    angle = 2.0 * np.arcsin(np.sqrt(np.minimum(np.abs(haversine), 1.0)))
    if metric == Metric.GEO:
        return np.floor(_TSPLIB_EARTH_RADIUS_KM * angle + 1.0)
    if metric == Metric.GEOM:
        return np.floor(1000.0 * _TSPLIB_EARTH_RADIUS_KM * angle + 1.0)
    return EARTH_RADIUS_KM * angle


def on_unit_sphere(radians: np.ndarray) -> np.ndarray:
    latitude, longitude = radians[:, 0], radians[:, 1]
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
