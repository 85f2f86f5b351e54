"""EnMAP L2A reflectance and L1C radiance."""

import re
from xml.etree.ElementTree import Element

import numpy as np

from hsiclust.io.flags import Flag
from hsiclust.io.products.common import outside, without_overlap
from hsiclust.io.products.dlr import Delivery
from hsiclust.io.source import Source

_BANDS = "specific/bandCharacterisation/bandID"
_TAGS = ("wavelengthCenterOfBand", "FWHMOfBand", "GainOfBand", "OffsetOfBand")
_FLAGS = {
    "QL_QUALITY_CLOUD": [Flag("cloud")],
    "QL_QUALITY_CIRRUS": [Flag("cirrus", values=(1, 2, 3))],  # from thin to thick
    "QL_QUALITY_CLOUDSHADOW": [Flag("shadow")],
}


def recognises(metadata: Element) -> bool:
    return metadata.find(_BANDS) is not None


def open_product(delivery: Delivery, metadata: Element, keep_clouds: bool) -> Source:
    scene = delivery.scene(metadata, "EnMAP", _BANDS, _TAGS)
    swir = re.findall(r"\d{1,9}", metadata.findtext("specific/swirProductQuality/expectedChannelsList", ""))
    scene.good = without_overlap(scene.bands, np.isin(scene.bands.numbers, np.array(swir, int)))
    if scene.product == "EnMAP L2A":
        scene.good &= outside(scene.bands)
    if not keep_clouds:
        delivery.add_flags(scene, _FLAGS)
    return scene
