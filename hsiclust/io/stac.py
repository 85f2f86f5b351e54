"""STAC items: JSON files that point to an image, and may describe its bands."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsiclust.cube.bands import to_nanometres
from hsiclust.errors import HsiclustError
from hsiclust.io.kinds import not_a
from hsiclust.io.source import Source
from hsiclust.io.text import read_text


class Image(NamedTuple):
    """An item's image: its address, and what is said of each band, such as "scale" and "center_wavelength"."""

    href: str
    bands: list[dict[str, Any]]


def read_item(path: Path) -> Image:
    """The one asset that holds a cube."""
    try:
        assets = json.loads(read_text(path))["assets"]
        images = [asset for asset in assets.values() if "data" in asset.get("roles", ())] or list(assets.values())
        images = [assets["image"]] if "image" in assets else images
        if len(images) != 1:
            raise HsiclustError(
                f"{path} is a STAC item with {len(images)} images, not one. Download them from the network, and give "
                "the scene's own file."
            )
        (asset,) = images
        lists = [asset[key] for key in ("bands", "eo:bands", "raster:bands") if asset.get(key)]
        # Version 1.1 of STAC has one list, in which the keys have such prefixes.
        bands = [
            {key.rpartition(":")[2]: value for part in parts for key, value in part.items()}
            for parts in zip(*lists, strict=False)
        ]
        return Image(str(asset["href"]), bands)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        advice = "It is cut short, or JSON of another kind. Give the image itself."
        raise HsiclustError(not_a(path, "a scene or a whole STAC item", advice)) from error


def describe_bands(scene: Source, image: Image, item: Path) -> None:
    """Add to a scene what its item says, and its own file does not. A scale is thus applied once."""
    scene.files += (item.absolute(),)
    if len(image.bands) != len(scene.bands):
        return

    def listed(key: str) -> np.ndarray | None:
        values = [band.get(key) for band in image.bands]
        return np.array(values, float) if all(isinstance(value, int | float) for value in values) else None

    centres, fwhm = to_nanometres(listed("center_wavelength"), listed("full_width_half_max"), "um")
    if centres is not None and (scene.bands.wavelengths is None or scene.bands.fwhm is None):
        scene.bands = replace(scene.bands, wavelengths=centres, fwhm=fwhm)
    gains, offsets = scene.scale(np.arange(len(scene.bands)))
    if (gains == 1).all() and not offsets.any():
        scene.gains, scene.offsets = listed("scale"), listed("offset")
    if scene.nodata is None and (fills := listed("nodata")) is not None:
        scene.nodata = float(fills[0])
