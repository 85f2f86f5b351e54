"""The table of readers. Each gives a `Source`, whose `cube()` is the lazy array that analysis sees."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hsiclust.errors import HsiclustError
from hsiclust.io.addresses import address_in, open_address
from hsiclust.io.archives import open_archive, split_archive
from hsiclust.io.arrays import open_npy
from hsiclust.io.envi import open_envi
from hsiclust.io.esri import is_esri_header, open_esri
from hsiclust.io.gdal import open_gdal
from hsiclust.io.header import Header
from hsiclust.io.kinds import first_bytes
from hsiclust.io.matlab import open_matlab
from hsiclust.io.pairing import header_of, image_of
from hsiclust.io.products import desis, dlr, enmap, specim, wyvern
from hsiclust.io.request import Request
from hsiclust.io.source import Source
from hsiclust.io.stac import describe_bands, read_item
from hsiclust.io.text import read_text


class Reader(NamedTuple):
    takes: Callable[[Path], bool]
    open: Callable[[Request], Source]
    has_variables: bool = False


def _ending_in(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: path.suffix.lower() in suffixes


def _is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray")) if path.is_dir() else False


def _open_zarr(request: Request) -> Source:
    from hsiclust.io.containers import open_zarr  # it imports h5py, which most runs do not need

    return open_zarr(request)


def _is_container(path: Path) -> bool:
    starts_as_one = (first_bytes(path) or b"").startswith((b"\x89HDF\r\n", b"CDF\x01", b"CDF\x02"))
    return starts_as_one or _ending_in(".nc", ".nc4", ".h5", ".he5", ".hdf", ".hdf5")(path)


def _open_container(request: Request) -> Source:
    from hsiclust.io.containers import open_container

    return open_container(request)


def _is_delivery(path: Path) -> bool:
    """An image without its metadata counts only if its name is the sensor's, and so promises them."""
    return any(
        own.find(r"METADATA\.xml") or own.prefix.upper().startswith(("ENMAP", "DESIS")) for own in dlr.deliveries(path)
    )


def _open_delivery(request: Request) -> Source:
    delivery, *others = dlr.deliveries(request.path)
    if others:
        raise HsiclustError(f"{request.path} holds {len(others) + 1} products. Give the METADATA.XML file of one.")
    alone = None if delivery.find(r"METADATA\.xml") else delivery.raster("SPECTRAL_IMAGE")
    if alone and alone.bands.wavelengths is not None:  # it has been converted, and describes itself
        return alone
    metadata = delivery.metadata()
    for product in enmap, desis:
        if product.recognises(metadata):
            return product.open_product(delivery, metadata, request.keep_clouds)
    raise HsiclustError(f"{request.path}: its METADATA.XML lacks the list of bands that EnMAP's and DESIS's have.")


def _open_folder(request: Request) -> Source:
    """A folder in which one product or one scene has been unpacked."""
    paths = sorted(path for path in request.path.iterdir() if not path.name.startswith((".", "__MACOSX")))
    products = [path for path in paths if wyvern.is_image(path) or (path.is_dir() and _is_delivery(path))]
    products += [path for path in paths if path.match("EMIT_L??_R[FA][LD]_*.nc") or path.match("PRS_L*.he5")]
    if len(products) != 1:
        raise HsiclustError(f"{request.path} is a folder, and not that of one product. Give the scene's file.")
    return _open_local(replace(request, path=products[0]))


def _open_item(request: Request) -> Source:
    """A STAC item's image is looked for beside it, before its address is considered."""
    path, image = request.path, read_item(request.path)
    address = address_in(image.href)
    local = path.parent / (image.href.partition("?")[0].rpartition("/")[2] if address else image.href)
    if local.is_file() and local.suffix.lower() != ".json":
        scene = _open_local(replace(request, path=local))
    elif not address:
        raise HsiclustError(f"{path} describes the image {image.href[:200]}, which is missing. Download it too.")
    elif request.remote:
        scene = open_address(address, remote=True)
    else:
        raise HsiclustError(
            f"{path} is a STAC item whose image is on the network. Download it to the same folder, or if you trust "
            "the item, give --remote (remote=True)."
        )
    describe_bands(scene, image, path)
    return scene


def _open_with_header(request: Request) -> Source:
    is_header = request.path.suffix.lower() == ".hdr"
    path = request.path if is_header else header_of(request.path)
    binary = None if is_header else request.path
    assert path
    text = read_text(path)
    if is_esri_header(text):
        return open_esri(path, binary)
    header = Header.parse(text, path)
    return (
        open_gdal(image_of(header), request.remote)
        if is_header and header.image_suffixes
        else open_envi(header, binary)
    )


READERS = {  # the first that takes a file or folder opens it
    "EnMAP or DESIS": Reader(_is_delivery, _open_delivery),
    "Specim capture": Reader(specim.is_capture, specim.open_product),
    "Zarr": Reader(_is_zarr, _open_zarr, has_variables=True),
    "Folder of a product": Reader(Path.is_dir, _open_folder),
    "Wyvern": Reader(wyvern.is_image, wyvern.open_product),
    "STAC item": Reader(_ending_in(".json"), _open_item),
    "MATLAB": Reader(_ending_in(".mat"), open_matlab, has_variables=True),
    "NumPy": Reader(_ending_in(".npy"), lambda request: open_npy(request.path, request.dimensions)),
    "HDF5 or NetCDF": Reader(_is_container, _open_container, has_variables=True),
    "ENVI or ESRI": Reader(lambda path: _ending_in(".hdr")(path) or header_of(path) is not None, _open_with_header),
    "GDAL": Reader(lambda path: True, lambda request: open_gdal(request.path, request.remote)),
}


def open_source(
    path: str | os.PathLike[str],
    dimensions: int = 3,
    variable: str | None = None,
    remote: bool = False,
    keep_clouds: bool = False,
) -> Source:
    """Open a file, a folder, a member of a zip archive or a URL. The other arguments are those of `Request`."""
    if address := address_in(path):
        return open_address(address, remote)
    request = Request(Path(path).expanduser(), dimensions, variable, remote, keep_clouds)
    try:
        if packed := split_archive(path):
            return open_archive(replace(request, path=packed[0]), packed[1], _open_local)
        return _open_local(request)
    except OSError as error:
        raise HsiclustError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from error


def _open_local(request: Request) -> Source:
    path = request.path
    if not (path.is_file() or path.is_dir()):
        raise HsiclustError(f"{path} does not exist.")
    reader = next(reader for reader in READERS.values() if reader.takes(path))
    if request.variable is not None and not reader.has_variables:
        raise HsiclustError(f"{path} holds one image, so it has no variable or field '{request.variable}'.")
    return reader.open(request)
