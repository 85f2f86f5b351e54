"""ENVI's regions of interest: its text export, and the XML file of ENVI 5."""

import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.crs import CRS
from rasterio.errors import CRSError

from hsiclust.errors import HsiclustError
from hsiclust.io.maps import Colour
from hsiclust.io.text import read_text
from hsiclust.labels.formats.features import MOST_TEXT_BYTES, Features, line_or_point, polygon, read_xml


def is_roi_text(path: Path) -> bool:
    return bool(re.search(r"(?m)^\s*; ?ROI name:", read_text(path, MOST_TEXT_BYTES)[:4096]))


def read_roi_text(path: Path) -> Features:
    """Comments give each region's name and size. Rows then list its pixels, with X and Y counted from 1."""
    lines = [line.strip() for line in read_text(path, MOST_TEXT_BYTES).splitlines()]
    comments = "\n".join(line for line in lines if line.startswith(";"))
    rows = [line.replace(",", " ").split(maxsplit=3) for line in lines if line and not line.startswith(";")]
    names = [name.strip() for name in re.findall(r"ROI name:(.*)", comments)]
    sizes = [int(size) for size in re.findall(r"ROI npts: *(\d{1,9})", comments)]
    if len(names) != len(sizes) or sum(sizes) != len(rows):
        raise HsiclustError(
            f"{path.name} lists {len(rows):,} pixels, but its header promises {sum(sizes):,} in {len(names)} regions. "
            "Export the ROIs again."
        )
    titles = re.search(r"(?m)^;[ \t]*(ID[ \t,]+)?(?:File[ _])?X[ \t,]+(?:File[ _])?Y\b", comments)
    if not titles:
        raise HsiclustError(f"{path.name} has no X and Y columns. Export the ROIs again, with the pixels' locations.")
    first = 1 if titles[1] else 0
    try:
        centres = np.array([row[first : first + 2] for row in rows], float).reshape(len(rows), 2) - 0.5
    except ValueError as error:
        raise HsiclustError(f"{path.name} has a row without a readable X and Y. Export the ROIs again.") from error
    size = re.search(r"File Dimension: *(\d{1,9}) *x *(\d{1,9})", comments)
    return Features(
        np.fromiter(map(shapely.MultiPoint, np.split(centres, np.cumsum(sizes)[:-1])), object),
        {"name": np.array(names, object)},
        in_pixels=True,
        image_shape=(int(size[2]), int(size[1])) if size else None,
        colours=_colours(names, re.findall(r"ROI rgb value:(.*)", comments)),
    )


def read_roi_xml(path: Path, field: str | None) -> Features:
    """Regions hold shapes, in map coordinates or in pixels, or lists of pixels as column and row from 0."""
    regions = read_xml(path, "RegionsOfInterest", "ENVI's regions of interest").findall("Region")
    shapes, names, systems = [], [], set()
    for region in regions:
        for part in region:
            try:
                shapes.append(_shape(part))
            except (ValueError, IndexError, shapely.errors.ShapelyError) as error:
                raise HsiclustError(
                    f"{path.name}: the region {region.get('name')} cannot be read ({error}). Export the ROIs as a "
                    "Shapefile or as a classification."
                ) from error
            names.append(region.get("name"))
            system = part.findtext("CoordSysStr", "").strip()
            systems.add("" if system.lower() == "none" else system)
    if len(systems) > 1:
        raise HsiclustError(
            f"{path.name} mixes coordinate systems, or pixels with shapes. Export the ROIs as a classification."
        )
    try:
        crs = CRS.from_wkt(wkt) if (wkt := "".join(systems)) else None
    except CRSError as error:
        raise HsiclustError(f"{path.name} has a coordinate system that cannot be read. Export a Shapefile.") from error
    references = " ".join(element.text or "" for region in regions for element in region.iter("SpatialRef"))
    size = re.search(r"dims=(\d{1,9}),(\d{1,9})", references)
    return Features(
        np.fromiter(shapes, object),
        {"name": np.array(names, object)},
        crs,
        in_pixels=crs is None,
        image_shape=(int(size[2]), int(size[1])) if size else None,
        colours=_colours(*([region.get(key, "") for region in regions] for key in ("name", "color"))),
    )


def _shape(definition: Element) -> Any:
    if definition.tag == "PixelDef":
        return shapely.MultiPoint(_points(definition) + 0.5)
    if definition.tag != "GeometryDef":
        raise ValueError(f"it is defined by <{definition.tag}>")
    parts = []
    for part in definition:
        if part.tag == "Polygon":
            rings = [*part.iterfind("Exterior/LinearRing"), *part.iterfind("Interior/LinearRing")]
            parts.append(polygon([_points(ring) for ring in rings]))
        elif part.tag in ("LineString", "Polyline"):
            parts.append(line_or_point(_points(part)))
        elif part.tag in ("Point", "MultiPoint"):
            parts.append(shapely.MultiPoint(_points(part)))
        elif part.tag != "CoordSysStr":
            raise ValueError(f"it holds a <{part.tag}>")
    return shapely.GeometryCollection([part for part in parts if part is not None])


def _points(element: Element) -> NDArray[np.float64]:
    text = " ".join(found.text or "" for found in element.iter("Coordinates"))
    return np.array(text.replace(",", " ").split(), float).reshape(-1, 2)


def _colours(names: list[str], texts: list[str]) -> dict[str, Colour]:
    levels = ([min(int(level), 255) for level in re.findall(r"\d{1,3}", text)] for text in texts)
    return {name: (rgb[0], rgb[1], rgb[2]) for name, rgb in zip(names, levels, strict=False) if len(rgb) == 3}
