"""A classification's memory of its training pixels, so that they are never scored as if they were new."""

import base64
import hashlib
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.crs import CRS
from rasterio.transform import Affine

from hsiclust.cube.grid import Grid
from hsiclust.errors import HsiclustError
from hsiclust.labels.classes import label_type
from hsiclust.labels.opening import MOST_PIXELS
from hsiclust.labels.pixels import LabelledPixels
from hsiclust.labels.warping import Warp, counts_pixels


def training_record(pixels: LabelledPixels, grid: Grid) -> dict[str, Any]:
    """What belongs under "training" in the record of a map that was fitted to these pixels."""
    labels = np.zeros(grid.shape, label_type([pixels.values.max(initial=0)]))
    labels[pixels.rows, pixels.columns] = pixels.values
    return layer_record(labels, grid)


def layer_record(labels: NDArray[np.unsignedinteger], grid: Grid) -> dict[str, Any]:
    """The same, from a whole layer of training labels."""
    return {
        "count": int(np.count_nonzero(labels)),
        "digest": digest(labels > 0),
        "shape": list(grid.shape),
        "crs": grid.crs and grid.crs.to_wkt(),
        "transform": list(grid.transform[:6]),
        "bytes": labels.itemsize,
        "labels": base64.b64encode(zlib.compress(np.ascontiguousarray(labels, f"<u{labels.itemsize}").data)).decode(),
    }


def digest(labelled: NDArray[np.bool_]) -> str:
    """Recognises a whole set of pixels, and tells nothing of where they lie."""
    return hashlib.sha256(np.packbits(labelled).data).hexdigest()


def training_labels(record: Mapping[str, Any] | None, grid: Grid, name: str) -> NDArray[np.unsignedinteger] | None:
    """The training labels of a map's record on that map's grid, which differs if it was cropped or made by `apply`."""
    if not record or "labels" not in (training := record.get("training") or {}):
        return None
    try:
        height, width = training["shape"]
        kind = np.dtype({1: "u1", 2: "<u2"}[training["bytes"]])
        size = min(height * width, MOST_PIXELS) * kind.itemsize
        packed = zlib.decompressobj().decompress(base64.b64decode(training["labels"]), size + 1)
        labels = np.frombuffer(packed, kind).reshape(height, width)
        fitted = Grid(
            (height, width), training["crs"] and CRS.from_wkt(training["crs"]), Affine(*training["transform"])
        )
        if digest(labels > 0) != training["digest"]:
            raise ValueError("they are those of another map")
    except (KeyError, TypeError, ValueError, zlib.error) as error:
        raise HsiclustError(
            f"{name}: the record of its training pixels is damaged, or of another map. Make the map again."
        ) from error
    placeable = counts_pixels(fitted) == counts_pixels(grid) and (fitted.georeferenced or grid.georeferenced)
    if fitted.shape != grid.shape and not placeable:
        return None
    warp = Warp(fitted, grid, name)
    if warp.offset == (0, 0) and fitted.shape == grid.shape:
        return labels
    moved = np.zeros(grid.shape, kind)
    warp.resample(lambda window: labels[window.slices], moved)
    return moved
