"""GPX, as GPS receivers and phones write it."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from hsiclust.errors import HsiclustError
from hsiclust.labels.formats.features import (
    LONGITUDE_LATITUDE,
    Features,
    as_arrays,
    check_count,
    line_or_point,
    read_xml,
    without_defaults,
)

_FIELDS = ("name", "cmt", "desc", "sym", "type")


def read_gpx(path: Path, field: str | None) -> Features:
    """The waypoints. Tracks are mostly the walk between them, so tracks and routes count only in a file without any."""
    document = read_xml(path, "gpx", "GPX")
    items = document.findall("wpt") or [*document.findall("trk"), *document.findall("rte")]
    check_count(len(items), path)
    try:
        shapes = [_shape(item) for item in items]
    except (KeyError, ValueError) as error:
        raise HsiclustError(f"{path.name} has a point without a readable lat and lon. Export it again.") from error
    records = [
        {name: item.findtext(name) for name in _FIELDS}
        | {extra.tag: extra.text for extra in item.iterfind("extensions/*")}
        for item in items
    ]
    geometries, columns = as_arrays(shapes, records)
    return Features(
        geometries, columns if field else without_defaults(columns, _FIELDS[1:]), LONGITUDE_LATITUDE, path.stem
    )


def _shape(item: Element) -> shapely.Geometry:
    def line(points: Iterable[Element]) -> shapely.Geometry:
        return line_or_point(np.array([(point.attrib["lon"], point.attrib["lat"]) for point in points], float))

    if item.tag == "wpt":
        return line([item])
    runs = [item.findall("rtept"), *(segment.findall("trkpt") for segment in item.iter("trkseg"))]
    return shapely.GeometryCollection([line(run) for run in runs if run])
