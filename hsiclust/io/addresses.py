"""Scenes on the network, which GDAL reads by ranges."""

import os
import re
from pathlib import PurePath
from urllib.parse import urlsplit

from hsiclust.errors import HsiclustError
from hsiclust.io.datasets import DRIVERS
from hsiclust.io.gdal import open_virtual
from hsiclust.io.source import Source

_STORES = {"s3": "/vsis3/", "gs": "/vsigs/", "az": "/vsiaz/"}


def address_in(given: str | os.PathLike[str]) -> str | None:
    """The URL that a user gave, also in GDAL's form, and also if pathlib has made one slash of its two."""
    text = given.as_posix() if isinstance(given, PurePath) else os.fspath(given)
    for scheme, prefix in _STORES.items():
        text = re.sub(f"^{prefix}", f"{scheme}://", text)
    found = re.fullmatch(r"(?is)(?:/vsizip/+)?(?:/?vsicurl/)?(https?|s3|gs|az):/+(.+)", text)
    return f"{found[1].lower()}://{found[2]}" if found else None


def open_address(address: str, remote: bool) -> Source:
    """A GeoTIFF at a URL, or in a zip there. A VRT could refer to other addresses, so it needs `remote`."""
    try:
        parts = urlsplit(address)
    except ValueError as error:
        raise HsiclustError(f"The scene's address is not a URL: {error}.") from error
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"  # without a password or a signature
    if re.search(r"(?i)\.(nc4?|h5|he5|hdf5?|zarr|mat|npy|hdr|img|bsq|bil|bip|xml|json|zip|gz)/?$", parts.path):
        raise HsiclustError(f"{name}: only GeoTIFF and JPEG 2000 are read over the network. Download this one first.")
    path = _STORES[parts.scheme] + address.partition("://")[2] if parts.scheme in _STORES else f"/vsicurl/{address}"
    path = f"/vsizip/{path}" if ".zip/" in parts.path.lower() else path
    try:
        return open_virtual(path, name, DRIVERS if remote else ("GTiff", "JP2OpenJPEG", "PNG"), remote=True)
    except HsiclustError as error:
        cause = str(error.__cause__ or error).replace(path, name).replace(address, name).rstrip(". ")
        advice = {
            "s3": "For a public bucket set AWS_NO_SIGN_REQUEST=YES, and for another your AWS credentials.",
        }.get(parts.scheme, "Check that it is a GeoTIFF, and needs no login. A VRT needs --remote.")
        raise HsiclustError(f"Cannot read {name}: {cause}. {advice}") from None
