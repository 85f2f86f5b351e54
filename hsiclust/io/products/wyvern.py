"""Wyvern's Dragonette scenes: a GeoTIFF, with a STAC item and a data mask of the same name."""

import re
from pathlib import Path

import numpy as np

from hsiclust.io.flags import Flag, add_flags
from hsiclust.io.gdal import open_gdal
from hsiclust.io.products.common import warn_of_missing_flags
from hsiclust.io.request import Request
from hsiclust.io.source import Source
from hsiclust.io.stac import describe_bands, read_item

_IMAGE = re.compile(r"(?i)wyvern_dragonette-\d+_\d{8}T\d{6}_[0-9a-f]+(_l2a|_l1b)?\.tiff?")
_FLAGS = (Flag("cloud", 1), Flag("shadow", 3))  # of the bands clear, cloud, haze and shadow


def is_image(path: Path) -> bool:
    return bool(_IMAGE.fullmatch(path.name))


def open_product(request: Request) -> Source:
    path = request.path
    scene = open_gdal(path)
    is_reflectance = path.stem.lower().endswith("_l2a")
    scene.product = "Wyvern Dragonette L2A" if is_reflectance else "Wyvern Dragonette L1B"
    if (item := path.with_suffix(".json")).is_file():
        describe_bands(scene, read_item(item), item)
    if is_reflectance and scene.dtype == np.uint16 and (scene.scale(np.arange(len(scene.bands)))[0] == 1).all():
        scene.gains = np.full(len(scene.bands), 1e-4)  # not every image declares it
    if request.keep_clouds:
        return scene
    if (mask := path.with_stem(f"{path.stem}_data_mask")).is_file():
        add_flags(scene, [(open_gdal(mask, has_alpha=False), _FLAGS)])
    else:
        warn_of_missing_flags(scene, mask.name)
    return scene
