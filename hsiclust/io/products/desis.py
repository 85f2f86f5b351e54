"""DESIS L2A reflectance, and L1B and L1C radiance."""

from xml.etree.ElementTree import Element

from hsiclust.io.flags import Flag
from hsiclust.io.products.dlr import Delivery
from hsiclust.io.source import Source

_BANDS = ".//band[wavelengthCenterOfBand]"
_TAGS = ("wavelengthCenterOfBand", "wavelengthWidthOfBand", "gainOfBand", "offsetOfBand")
_FLAGS = {"QL_QUALITY-2": [Flag("shadow", 0), Flag("cloud", 5), Flag("cloud", 6)]}  # over land, and over water


def recognises(metadata: Element) -> bool:
    return metadata.find(_BANDS) is not None


def open_product(delivery: Delivery, metadata: Element, keep_clouds: bool) -> Source:
    scene = delivery.scene(metadata, "DESIS", _BANDS, _TAGS)
    if scene.product == "DESIS L2A" and not keep_clouds:  # level 1 has no such layer
        delivery.add_flags(scene, _FLAGS)
    return scene
