"""KML, as Google Earth and field apps write it."""

import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from numpy.typing import NDArray

from hsiclust.errors import HsiclustError
from hsiclust.labels.formats.features import (
    LONGITUDE_LATITUDE,
    Features,
    as_arrays,
    check_count,
    line_or_point,
    polygon,
    read_xml,
    without_defaults,
)

# What Google Earth and GDAL add to a placemark's data, and which says nothing of its class.
_DISPLAY = {"tessellate", "extrude", "visibility", "draworder", "altitudemode", "icon"}


def read_kml(path: Path, field: str | None) -> Features:
    """All placemarks. Their fields are Name, Description, Folder and those of their extended data."""
    document = read_xml(path, "kml", "KML")
    folders = {mark: folder.findtext("name") for folder in document.iter("Folder") for mark in folder}
    placemarks = list(document.iter("Placemark"))
    if not placemarks and document.find(".//NetworkLink") is not None:
        raise HsiclustError(
            f"{path.name} only links to other files, on the network or not. Save the places themselves."
        )
    check_count(len(placemarks), path)
    shapes, records = [], []
    for number, mark in enumerate(placemarks, 1):
        record = {
            "Name": mark.findtext("name"),
            "Description": mark.findtext("description"),
            "Folder": folders.get(mark),
        }
        record |= {data.get("name", ""): data.findtext("value") for data in mark.iter("Data")}
        record |= {data.get("name", ""): data.text for data in mark.iter("SimpleData")}
        records.append({name: text for name, text in record.items() if name.lower() not in _DISPLAY})
        try:
            shapes.append(_shape(mark))
        except (ValueError, IndexError, shapely.errors.ShapelyError) as error:
            raise HsiclustError(f"{path.name}: placemark {number} has malformed coordinates. Draw it again.") from error
    geometries, columns = as_arrays(shapes, records)
    columns = columns if field else without_defaults(columns, ["Description", "Folder"])
    return Features(geometries, columns, LONGITUDE_LATITUDE, path.stem)


def _shape(placemark: Element) -> Any:
    parts = [line_or_point(_points(part)) for tag in ("Point", "LineString") for part in placemark.iter(tag)]
    parts += [polygon([_points(ring)]) for ring in placemark.iterfind("LinearRing")]
    for part in placemark.iter("Polygon"):
        rings = [*part.iterfind("outerBoundaryIs/LinearRing"), *part.iterfind("innerBoundaryIs/LinearRing")]
        parts.append(polygon([_points(ring) for ring in rings]))
    return shapely.GeometryCollection([part for part in parts if part is not None])


def _points(element: Element) -> NDArray[np.float64]:
    """Longitude and latitude from "lon,lat,height lon,lat,height ...", where spaces may follow the commas."""
    tuples = re.sub(r"\s*,\s*", ",", element.findtext("coordinates", "")).split()
    return np.array([text.split(",")[:2] for text in tuples], float).reshape(len(tuples), 2)
