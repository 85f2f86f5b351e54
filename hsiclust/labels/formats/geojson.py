"""GeoJSON. GDAL's reader would drop a mistyped feature without a word, and fetch a linked CRS."""

import json
import re
from pathlib import Path
from typing import Any

import shapely.geometry
from rasterio.crs import CRS
from rasterio.errors import CRSError

from hsiclust.errors import HsiclustError
from hsiclust.io.text import read_text
from hsiclust.labels.formats.features import (
    LONGITUDE_LATITUDE,
    MOST_TEXT_BYTES,
    Features,
    as_arrays,
    check_count,
    unreadable,
)


def read_geojson(path: Path, field: str | None) -> Features:
    """A collection of features, one feature, or a bare geometry."""
    try:
        document = _lower_keys(json.loads(read_text(path, MOST_TEXT_BYTES), strict=False))
    except (ValueError, RecursionError) as error:
        raise unreadable(path, "GeoJSON", f"its JSON is cut short or malformed ({error})") from error
    features = document.get("features", [document])
    is_geojson = {"features", "geometry", "coordinates", "geometries"} & set(document)
    if not is_geojson or not isinstance(features, list) or "geometrytype" in document:
        raise unreadable(path, "GeoJSON", "it is JSON of another kind")
    check_count(len(features), path)
    shapes, records = [], []
    for number, feature in enumerate(map(_lower_keys, features), 1):
        try:
            is_bare = "coordinates" in feature or "geometries" in feature
            shapes.append(_shape(feature if is_bare else feature["geometry"]))
            records.append(dict(feature.get("properties") or {}))
        except (LookupError, TypeError, ValueError, AttributeError, shapely.errors.ShapelyError) as error:
            raise HsiclustError(
                f"{path.name}: feature {number} is malformed ({error!r}). Mend or remove it."
            ) from error
    return Features(*as_arrays(shapes, records), _crs(document.get("crs"), path), str(document.get("name", path.stem)))


def _lower_keys(member: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in member.items()} if isinstance(member, dict) else {}


def _shape(geometry: Any) -> Any:
    return None if geometry is None else shapely.force_2d(shapely.geometry.shape(_lower_keys(geometry)))


def _crs(member: Any, path: Path) -> CRS:
    """Files from before the standard of 2016 may name a CRS. Only its code is used, and never an address."""
    text = json.dumps(member)
    if not member or "CRS84" in text:
        return LONGITUDE_LATITUDE
    if code := re.search(r"(?i)(EPSG|ESRI)(?:\W+[\d.]*|.{1,30}code)\W+(\d{4,6})\b|(EPSG|ESRI)\W(\d{4,6})\b", text):
        try:
            return CRS.from_authority((code[1] or code[3]).upper(), code[2] or code[4])
        except CRSError:
            pass
    raise HsiclustError(
        f"{path.name} gives its CRS as {text[:100]}, which is no known EPSG code. A link on the network is not "
        "followed. Export the layer as a GeoPackage, or in longitude and latitude."
    )
