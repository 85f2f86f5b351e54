"""What every vector format gives, and what their readers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.crs import CRS

from hsiclust.errors import HsiclustError
from hsiclust.io.kinds import kind_of
from hsiclust.io.text import read_bytes

MOST_FEATURES = 1_000_000
MOST_TEXT_BYTES = 128 << 20
LONGITUDE_LATITUDE = CRS.from_epsg(4326)


@dataclass(frozen=True)
class Features:
    """One layer's shapes, with None where a feature has none, and its columns by name."""

    shapes: NDArray[Any]
    columns: Mapping[str, NDArray[Any]]
    crs: CRS | None = None
    layer: str = ""
    style: str = ""  # QGIS's QML
    in_pixels: bool = False  # x counts the scene's columns and y its rows, whatever its georeferencing
    image_shape: tuple[int, int] | None = None  # of the image that such pixels were chosen in, if the file says
    may_be_degrees: bool = False  # the format cannot state a CRS, and is often used for degrees
    colours: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)  # by class name


def check_count(count: int, path: Path) -> None:
    if count > MOST_FEATURES:
        raise HsiclustError(
            f"{path.name} has {count:,} features, where the limit is {MOST_FEATURES:,}. Clip it to the scene, or give "
            "the labels as a raster."
        )


def as_arrays(
    shapes: Sequence[Any], records: Sequence[Mapping[str, Any]]
) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
    """The shapes and columns of features that were read one by one."""
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: np.fromiter((record.get(name) for record in records), object) for name in names}
    return np.fromiter(shapes, object), columns


def without_defaults(columns: dict[str, NDArray[Any]], names: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The columns, less those of `names` that say the same of every feature, as a program's default does."""
    return {name: column for name, column in columns.items() if name not in names or len(set(column)) > 1}


def read_xml(path: Path, root: str, what: str) -> ElementTree.Element:
    """A document with this root element, without its namespaces."""
    try:
        document = ElementTree.fromstring(read_bytes(path, MOST_TEXT_BYTES).lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise unreadable(path, what, f"its XML is cut short or malformed ({error})") from error
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]
    if document.tag != root:
        raise unreadable(path, what, f"it is XML of another kind, <{document.tag}>")
    return document


def unreadable(path: Path, what: str, cause: object) -> HsiclustError:
    """The error for a file that is not `what` its suffix promises."""
    if kind := kind_of(path):
        advice = kind.advice or "Give it its proper suffix, or check that it is the right file."
        return HsiclustError(f"{path.name} is {kind.name}, not {what}. {advice}")
    return HsiclustError(f"{path.name} cannot be read as {what}: {cause}. Export it again.")


def line_or_point(points: NDArray[np.float64]) -> Any:
    """A line through (x, y) points, or the one point, or None."""
    return shapely.LineString(points) if len(points) > 1 else shapely.Point(points[0]) if len(points) else None


def polygon(rings: Sequence[NDArray[np.float64]]) -> Any:
    """A polygon from its outer ring and its holes. An outer ring of too few points is a line or a point."""
    if len(rings[0]) < 3:
        return line_or_point(rings[0])
    return shapely.Polygon(rings[0], [hole for hole in rings[1:] if len(hole) >= 3])
