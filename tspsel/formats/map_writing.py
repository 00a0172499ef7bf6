"""Writes a route as GeoJSON, GPX or KML, with a point for each stop in visiting order and a line through them."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from tspsel.formats.coordinates import is_coordinate_title
from tspsel.formats.instance import Instance

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Stop(NamedTuple):
    id: str
    latitude: float
    longitude: float
    cells: dict[str, str]


def format_map(suffix: str, instance: Instance, tour: np.ndarray, cost: float, *, closed: bool) -> str:
    points, ids, table = in_degrees(instance).tolist(), instance.city_ids, instance.table
    titles = enumerate(table.header if table else ())
    columns = {title: table.texts(c) for c, title in titles if table and title and not is_coordinate_title(title)}
    stops = []
    for city in tour.tolist():
        latitude, longitude = points[city]
        longitude = longitude if -180 <= longitude < 180 else (longitude + 180) % 360 - 180
        stops.append(_Stop(ids[city], latitude, longitude, {title: cells[city] for title, cells in columns.items()}))
    title = f"{instance.name}: {cost:.10g} {instance.tsp.metric.unit}"
    return _WRITERS[suffix](stops, [*stops, stops[0]] if closed or len(stops) == 1 else stops, title)


def in_degrees(instance: Instance) -> np.ndarray:
    problem = instance.tsp
    return np.degrees(problem.measurable[:, :2]) if problem.metric.name == "GEO" else problem.data


def _geojson(stops: list[_Stop], line: list[_Stop], title: str) -> str:
    def feature(kind: str, coordinates: object, properties: dict[str, object]) -> str:
        geometry = {"type": kind, "coordinates": coordinates}
        return json.dumps({"type": "Feature", "properties": properties, "geometry": geometry}, ensure_ascii=False)

    features = [
        feature(
            "Point", [stop.longitude, stop.latitude], {"name": stop.id, **stop.cells, "id": stop.id, "order": order}
        )
        for order, stop in enumerate(stops, 1)
    ]
    features.append(feature("LineString", [[stop.longitude, stop.latitude] for stop in line], {"name": title}))
    return '{"type": "FeatureCollection", "features": [\n' + ",\n".join(features) + "\n]}\n"


def _gpx(stops: list[_Stop], line: list[_Stop], title: str) -> str:
    def add_points(parent: Element, tag: str, points: list[_Stop]) -> None:
        for stop in points:
            _add(SubElement(parent, tag, lat=_decimal(stop.latitude), lon=_decimal(stop.longitude)), "name", stop.id)

    root = Element("gpx", version="1.1", creator="tspsel", xmlns="http://www.topografix.com/GPX/1/1")
    add_points(root, "wpt", stops)
    _add(route := SubElement(root, "rte"), "name", title)
    add_points(route, "rtept", line)
    return _document(root)


def _kml(stops: list[_Stop], line: list[_Stop], title: str) -> str:
    def add_mark(name: str, shape: str, points: list[_Stop]) -> None:
        _add(mark := SubElement(document, "Placemark"), "name", name)
        geometry = SubElement(mark, shape)
        if shape == "LineString":
            _add(geometry, "tessellate", "1")  # Otherwise long legs run under the ground.
        _add(geometry, "coordinates", " ".join(f"{_decimal(at.longitude)},{_decimal(at.latitude)}" for at in points))

    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    _add(document := SubElement(root, "Document"), "name", title)
    for stop in stops:
        add_mark(stop.id, "Point", [stop])
    add_mark(title, "LineString", line)
    return _document(root)


def _decimal(degrees: float) -> str:
    """Degrees without an exponent, which GPX does not allow."""
    return np.format_float_positional(degrees, trim="0")


def _add(parent: Element, tag: str, text: str) -> None:
    SubElement(parent, tag).text = _NOT_XML.sub("\ufffd", text)


def _document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


_WRITERS: dict[str, Callable[[list[_Stop], list[_Stop], str], str]] = {".geojson": _geojson, ".gpx": _gpx, ".kml": _kml}
MAP_SUFFIXES = tuple(_WRITERS)
