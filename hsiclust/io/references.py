"""The other files that GDAL would open for a raster: the sources of a VRT, to any depth, and masks and overviews.

GDAL opens those with any of its drivers, some of which fetch what a file names. So each is checked here first.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from hsiclust.errors import HsiclustError
from hsiclust.io.datasets import DRIVERS, UnknownFormatError, opened
from hsiclust.io.envi import frame_offsets, open_envi
from hsiclust.io.header import Header
from hsiclust.io.pairing import header_of
from hsiclust.io.raw import RawSource

ADDRESS = re.compile(r"(?i)\b(https?|ftp|s3|gs|az|abfss?|oss|swift|hdfs)://|/vsi(curl|s3|gs|az|adls|oss|swift|\w*hdfs)")
_MOST_VRT_BYTES = 64 << 20
_NAMES_A_FILE = re.compile(r"(?i)source(filename|dataset)|dempath|[xy]_dataset|overview_file|.*dataset_?filename.*")
_NAMES_A_CRS = re.compile(r"(?i).*srs")
_RESCALES = re.compile(r"(?i)scaleratio|scaleoffset|exponent|lut|pixelfunctiontype|processingsteps")
_IN_ARCHIVE = re.compile(r"(?i)/vsi(?:zip|tar|gzip)/\{?(.+?\.(?:zip|tar|tgz|gz))\}?(/.*)?")
_IN_CONTAINER = re.compile(r'(?i)(?:(?:NETCDF|HDF5):"?(?P<file>.+?)"?:[^:]+|GTIFF_DIR:\d+:(?P<tiff>.+))')
_SOURCE_DRIVERS = (*DRIVERS, "ENVI", "EHdr", "JPEG", "netCDF", "HDF5", "HDF5Image")


@dataclass
class References:
    """What a raster is made of."""

    files: set[Path] = field(default_factory=set)
    pixel_files: set[Path] = field(default_factory=set)
    envi: list[RawSource] = field(default_factory=list)  # the ENVI scenes among the sources
    rescaled: bool = False  # whether a VRT computes its values, and does not just copy them


def references_of(path: Path, remote: bool) -> References:
    """Refuses a file that refers to the network, unless `remote`, or to something that is missing or unsupported."""
    found = References()
    _visit(path.absolute(), found, remote)
    return found


def _visit(path: Path, found: References, remote: bool) -> None:
    if path.resolve() in found.pixel_files:
        return
    found.pixel_files.add(path.resolve())
    found.files.add(path)
    for suffix in ".msk", ".MSK", ".ovr", ".OVR":
        if (sidecar := path.with_name(path.name + suffix)).is_file():
            _visit_source(sidecar, path, found, remote)
    if (metadata := path.with_name(f"{path.name}.aux.xml")).is_file():
        found.files.add(metadata)
        if b"overview_file" in metadata.read_bytes().lower():
            _visit_xml(metadata, found, remote)
    if _is_vrt(path):
        _visit_xml(path, found, remote)


def _is_vrt(path: Path) -> bool:
    with path.open("rb") as file:
        return b"<VRTDataset" in file.read(1024)


def _visit_xml(path: Path, found: References, remote: bool) -> None:
    if path.stat().st_size > _MOST_VRT_BYTES:
        raise HsiclustError(f"{path} is too large for a VRT: the limit is {_MOST_VRT_BYTES >> 20} MB.")
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise HsiclustError(f"{path} is damaged: its XML has a fault, {error}.") from error
    for parent in root.iter():
        found.rescaled |= bool(_RESCALES.fullmatch(_tag(parent)))
        is_raw = _attributes(parent).get("subclass") == "VRTRawRasterBand"
        # GDAL takes an attribute for a child element of the same name, in any case.
        entries: list[tuple[str, str, dict[str, str]]] = [(key, text, {}) for key, text in parent.attrib.items()]
        entries += [(_tag(child), child.text or "", _attributes(child)) for child in parent]
        for tag, text, attributes in entries:
            key, text = attributes.get("key", attributes.get("name", tag)), text.strip()
            names_a_file = _NAMES_A_FILE.fullmatch(key) or _NAMES_A_FILE.fullmatch(tag)
            if (names_a_file or _NAMES_A_CRS.fullmatch(key)) and ADDRESS.search(text) and "[" not in text[:20]:
                if not remote:
                    raise HsiclustError(
                        f"{path} refers to the network: {text[:80]}. If you trust it, give --remote (remote=True)."
                    )
            elif names_a_file and text:
                relative = attributes.get("relativetovrt", "1" if is_raw else "0") != "0"
                _visit_named(text, relative, is_raw, path, found, remote)


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {key.lower(): value for key, value in element.attrib.items()}


def _visit_named(name: str, relative: bool, is_raw: bool, owner: Path, found: References, remote: bool) -> None:
    archive, container = _IN_ARCHIVE.fullmatch(name), _IN_CONTAINER.fullmatch(name)
    if archive:
        file = archive[1]
    elif container:
        file = container["file"] or container["tiff"]
    else:
        file, relative = name.removeprefix(":::BASE:::"), relative or name.startswith(":::BASE:::")
    path = owner.resolve().parent / file if relative else Path(file).absolute()
    if not path.is_file():
        raise HsiclustError(f"{owner} refers to {name[:200]}, which is not a file on this machine.")
    if archive and not remote:  # a VRT inside it cannot be checked
        with opened(name, f"{name}, in {owner.name},", [driver for driver in _SOURCE_DRIVERS if driver != "VRT"]):
            pass
    if archive or container or is_raw:
        found.files.add(path)
        found.pixel_files.add(path.resolve())
    else:
        _visit_source(path, owner, found, remote)


def _visit_source(path: Path, owner: Path, found: References, remote: bool) -> None:
    if path.resolve() in found.pixel_files:
        return
    _visit(path, found, remote)
    if _is_vrt(path):
        return
    header_path = header_of(path)
    if header_path and header_path.read_bytes()[:16].upper().lstrip(b"\xef\xbb\xbf \r\n").startswith(b"ENVI"):
        header = Header.read(header_path)
        found.envi.append(open_envi(header, path))  # GDAL would pad a truncated binary with zeros
        found.files.add(header_path)
        by_band = header.get("interleave").lower() == "bsq"
        if any(frame_offsets(header, "minor")) or (by_band and any(frame_offsets(header, "major"))):
            raise HsiclustError(f"{path} has frame offsets, which GDAL misreads in {owner.name}. Give it directly.")
    try:
        with opened(path, drivers=_SOURCE_DRIVERS):
            pass
    except UnknownFormatError:
        raise HsiclustError(
            f"{owner} refers to {path.name}, which is not in a supported format and might reach the network. "
            "Convert that file to GeoTIFF."
        ) from None
