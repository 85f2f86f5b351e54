"""The folder that DLR delivers for EnMAP and DESIS: NAME-METADATA.XML, NAME-SPECTRAL_IMAGE and quality layers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from hsiclust.errors import HsiclustError
from hsiclust.io.envi import open_envi
from hsiclust.io.flags import Flag, add_flags
from hsiclust.io.gdal import open_gdal
from hsiclust.io.header import Header
from hsiclust.io.pairing import header_of
from hsiclust.io.products.common import bands_of, warn_of_missing_flags
from hsiclust.io.source import Source
from hsiclust.io.text import read_bytes

_RASTER = r"(_COG)?\.(tiff?|jp2|bsq|bil|bip)"  # DLR's STAC service adds _COG
PART = re.compile(rf"(?i)(.*?)(METADATA\.xml|SPECTRAL_IMAGE(_VNIR|_SWIR)?({_RASTER}|\.hdr))")


@dataclass(frozen=True)
class Delivery:
    """The files of one product, whose names all begin with `prefix`."""

    folder: Path
    prefix: str

    def find(self, ending: str) -> Path | None:
        pattern = re.compile(re.escape(self.prefix) + ending, re.IGNORECASE)
        return next((path for path in sorted(self.folder.iterdir()) if pattern.fullmatch(path.name)), None)

    def lacks(self, part: str) -> HsiclustError:
        return HsiclustError(f"{self.folder / self.prefix}{part} is missing. Download the whole product.")

    def raster(self, name: str) -> Source | None:
        if (path := self.find(name + _RASTER)) is None:
            return None
        header = header_of(path)
        return open_envi(Header.read(header), path) if header else open_gdal(path)

    def metadata(self) -> ElementTree.Element:
        if (path := self.find(r"METADATA\.xml")) is None:
            raise self.lacks("METADATA.XML, with the wavelengths and the scale,")
        try:
            return ElementTree.fromstring(read_bytes(path, 64 << 20))
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise HsiclustError(f"{path} is truncated or malformed ({error}). Download it again.") from error

    def scene(self, metadata: ElementTree.Element, sensor: str, bands: str, tags: Sequence[str]) -> Source:
        """The image, with what the metadata's `bands` say under the `tags` for wavelength, width, gain and offset."""
        if self.find(f"SPECTRAL_IMAGE_VNIR{_RASTER}"):
            raise HsiclustError(
                f"{self.folder} holds level 1B, whose VNIR and SWIR images are not aligned. Order level 1C or 2A."
            )
        if (image := self.raster("SPECTRAL_IMAGE")) is None:
            raise self.lacks("SPECTRAL_IMAGE.TIF")
        path = self.find(r"METADATA\.xml")
        assert path
        try:
            listed = [[float(band.findtext(tag, "")) for band in metadata.iterfind(bands)] for tag in tags]
            background = float(metadata.findtext("specific/backgroundValue") or "nan")
        except ValueError as error:
            raise HsiclustError(f"{path} lacks one of {', '.join(tags)} for a band. Download it again.") from error
        level = metadata.findtext("base/level") or "".join(re.findall(r"L[12][ABC]", self.prefix)[:1])
        return replace(
            image,
            product=f"{sensor} {level}".strip(),
            files=(*image.files, path.absolute()),
            bands=bands_of(image, listed[0], listed[1]),
            gains=np.array(listed[2]),
            offsets=np.array(listed[3]),
            factor=1.0,
            nodata=background if image.nodata is None and not np.isnan(background) else image.nodata,
        )

    def add_flags(self, scene: Source, flags: dict[str, list[Flag]]) -> None:
        """`flags` are by the name of their layer."""
        layers = {name: self.raster(name) for name in flags}
        if missing := [name for name, layer in layers.items() if layer is None]:
            warn_of_missing_flags(scene, f"its {' and '.join(missing)}")
        add_flags(scene, [(layer, flags[name]) for name, layer in layers.items() if layer])


def deliveries(path: Path) -> list[Delivery]:
    """The products in a folder, or the one that a file is a part of."""
    parts = ((file, PART.fullmatch(file.name)) for file in (sorted(path.iterdir()) if path.is_dir() else [path]))
    return list(dict.fromkeys(Delivery(file.parent, part[1]) for file, part in parts if part))
