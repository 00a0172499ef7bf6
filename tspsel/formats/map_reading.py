"""Points in GeoJSON, GPX and KML. Each format is turned into a table, with a row for each point."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from tspsel.formats.coordinates import find_id_column, from_columns, is_coordinate_title
from tspsel.formats.files import FormatError, UnknownFormatError
from tspsel.formats.instance import Instance, ReadOptions
from tspsel.formats.tables import Table, column_key
from tspsel.problems.cities import check_size
from tspsel.wording import option

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

GEOJSON_TYPES = ("FeatureCollection", "Feature", "GeometryCollection", "MultiPoint", "Point", "LineString", "Polygon")


class _Place(NamedTuple):
    properties: dict[str, Any]
    longitude: object
    latitude: object


def from_geojson(document: dict[str, Any], options: ReadOptions) -> Instance:
    others: Counter[str] = Counter()
    try:
        places = list(_geojson_places(document, {}, others))
    except (KeyError, TypeError, AttributeError, ValueError):
        raise FormatError("this GeoJSON has a feature or a point that is incomplete. Correct it.") from None
    system = str(document.get("crs") or "CRS84")
    on_earth = any(name in system for name in ("CRS84", "4326", "4269", "4258"))  # Older files may be projected.
    return _instance(places, others, "GeoJSON", options, on_earth=on_earth)


def _geojson_places(node: dict[str, Any], properties: dict[str, Any], others: Counter[str]) -> Iterator[_Place]:
    kind = node["type"]
    if kind in ("FeatureCollection", "GeometryCollection"):
        for child in node["features" if kind == "FeatureCollection" else "geometries"]:
            yield from _geojson_places(child, properties, others)
    elif kind == "Feature":
        properties = node.get("properties") or {}
        properties = properties if "id" not in node or "name" in properties else {"id": node["id"]} | properties
        yield from _geojson_places(node["geometry"] or {"type": "Point", "coordinates": ["", ""]}, properties, others)
    elif kind in ("Point", "MultiPoint"):
        for longitude, latitude, *_ in [node["coordinates"]] if kind == "Point" else node["coordinates"]:
            yield _Place(properties, longitude, latitude)
    elif kind.removeprefix("Multi") in ("LineString", "Polygon"):
        others[kind] += 1
    else:
        raise FormatError(f"{kind[:40]!r} is not a GeoJSON type. Correct it.")


def parse_xml(text: str, options: ReadOptions) -> Instance:
    from defusedxml import DefusedXmlException, ElementTree

    check_size(max(text.count(tag) for tag in ("<wpt", "<rtept", "<trkpt", "<Point")), matrix=False)
    try:
        root = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise FormatError("the XML declares entities, which are not read. Remove its DOCTYPE.") from None
    except ElementTree.ParseError as error:
        raise FormatError(f"the XML is damaged or cut short ({error}). Correct it, or get a complete copy.") from None
    kind = _tag(root)
    if kind not in ("gpx", "kml"):
        raise UnknownFormatError(f"this is XML of the kind <{kind[:40]}>, which tspsel does not read. Save it as CSV.")
    return _instance(*(_gpx_places if kind == "gpx" else _kml_places)(root), kind.upper(), options)


def _tag(element: "Element") -> str:
    return element.tag.rpartition("}")[2]


def _name(element: "Element") -> dict[str, str]:
    return {"name": element.findtext("{*}name", "").strip()}


def _gpx_places(root: "Element") -> tuple[list[_Place], Counter[str]]:
    """The waypoints, or else the route points, or else the track points. Also counts the points that are left out."""
    found = {
        kind: [_Place(_name(point), point.get("lon", ""), point.get("lat", "")) for point in root.iterfind(path)]
        for kind, path in (("waypoint", "{*}wpt"), ("route point", ".//{*}rtept"), ("track point", ".//{*}trkpt"))
    }
    places = next(filter(None, found.values()), [])
    if len(places) > 1 and places[0] == places[-1]:  # A closed route repeats its first point.
        places.pop()
    used = {place[1:] for place in places}
    return places, Counter(kind for kind, points in found.items() for point in points if point[1:] not in used)


def _kml_places(root: "Element") -> tuple[list[_Place], Counter[str]]:
    places, others = [], Counter[str]()
    for mark in root.iterfind(".//{*}Placemark"):
        shapes = [_tag(shape) for shape in mark.iter() if _tag(shape) in ("LineString", "Polygon", "Track", "Model")]
        others.update(shapes)
        points = [point.findtext("{*}coordinates", "") for point in mark.iterfind(".//{*}Point")]
        for point in points or ([] if shapes else [""]):
            longitude, latitude, *_ = *point.split(","), ""
            places.append(_Place(_name(mark), longitude.strip(), latitude.strip()))
    return places, others


def _instance(
    places: list[_Place], others: Counter[str], form: str, options: ReadOptions, *, on_earth: bool = True
) -> Instance:
    if options.xy or options.latlon:
        raise FormatError(f"a {form} file defines its coordinates. Leave out {option('xy')} and {option('latlon')}.")
    if not places:
        raise FormatError(f"there are no points in this {form} file. Mark each stop with a point.")
    check_size(len(places), matrix=False)
    for number, place in enumerate(places, 1):
        if "" in place[1:] or None in place[1:]:
            name = f" ({place.properties['name']})" if place.properties.get("name") else ""
            raise FormatError(f"point {number}{name} has no coordinates. Add them, or remove it.")
    filled = {key: None for place in places for key, value in place.properties.items() if _cell(value)}
    titles = sorted((key for key in filled if not is_coordinate_title(key)), key=lambda key: column_key(key) != "name")
    rows = [[*(_cell(place.properties.get(key)) for key in titles), str(place[2]), str(place[1])] for place in places]
    table = Table([*titles, *(("lat", "lon") if on_earth else "yx")], rows, [0] * len(rows), ",")
    id_column = find_id_column(table, [len(titles), len(titles) + 1], options)
    counts = ", ".join(f"{count:,} {kind}{'s' if count > 1 else ''}" for kind, count in others.items())
    notes = (f"these are not read as stops: {counts}.",) if others else ()
    # The geometry is read alone, so that no property is mistaken for a column of minutes or hemispheres.
    geometry = replace(table, header=table.header[-2:], rows=[row[-2:] for row in rows])
    instance = from_columns(geometry, [0, 1] if on_earth else [1, 0], ReadOptions(), on_earth=on_earth, notes=notes)
    instance = replace(instance, table=table, format=instance.format.replace("table", form, 1))
    if id_column is None:
        return instance
    described = f"{instance.format}, ids from {table.describe(id_column)}"
    return replace(instance, ids=table.texts(id_column), format=described)


def _cell(value: object) -> str:
    return "" if value is None or isinstance(value, dict | list) else str(value)
