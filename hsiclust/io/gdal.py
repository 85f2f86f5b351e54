"""GeoTIFF, COG, VRT and the other formats that rasterio reads for us."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags

from hsiclust.cube.grid import Grid
from hsiclust.cube.sampling import BLOCK, spread_blocks
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.io.datasets import UnknownFormatError, opened
from hsiclust.io.gdal_bands import band_metadata
from hsiclust.io.header import Header
from hsiclust.io.kinds import kind_of, not_a
from hsiclust.io.pairing import headers_of
from hsiclust.io.references import References, references_of
from hsiclust.io.source import Source, check_shape, states_of


@dataclass(kw_only=True, eq=False)
class GdalSource(Source):
    path: Path | str
    indexes: np.ndarray  # GDAL's numbers for the bands
    alpha: int | None = None
    pages: tuple[str, ...] = ()  # of a TIFF that has a page for each band
    plain_strips: bool = False  # whether the file is in strips that need no decoding
    is_mixed: bool = False  # whether the bands differ in type or nodata, as those of a virtual stack may
    remote: bool = False

    def stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        if self.plain_strips and window.width == BLOCK[1]:  # the sample needs little of each strip
            return self.read_stored(bands, window)
        return super().stored(bands, window)

    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        if self.pages:
            return np.concatenate([self._read(self.pages[band], [1], window) for band in bands])
        if self.is_mixed:
            return self._read_mixed(self.indexes[bands].tolist(), window)
        return self._read(self.path, self.indexes[bands].tolist(), window)

    def _read_mixed(self, indexes: list[int], window: Window) -> np.ndarray:
        """Each band in a type that holds them all. Where their nodata values differ, each one's becomes NaN."""
        out = np.empty((len(indexes), *window.shape), self.dtype)
        with opened(self.path, self.name, remote=self.remote) as dataset:
            for place, index in enumerate(indexes):
                band = dataset.read(index, window=_ranges(window), masked=True)
                out[place] = band.astype(self.dtype).filled(self.fill or 0)
        return out

    def read_mask(self, window: Window) -> np.ndarray:
        if self.alpha:
            return self._read(self.path, [self.alpha], window)[0] != 0
        with opened(self.path, self.name, remote=self.remote) as dataset:
            return dataset.read_masks(1, window=_ranges(window)) != 0

    def _read(self, path: Path | str, indexes: list[int], window: Window) -> np.ndarray:
        with opened(path, self.name, remote=self.remote) as dataset:
            return dataset.read(indexes, window=_ranges(window))


def _ranges(window: Window) -> tuple[tuple[int, int], tuple[int, int]]:
    return (window.top, window.bottom), (window.left, window.right)


def open_gdal(path: Path, remote: bool = False, has_alpha: bool = True) -> GdalSource:
    """A local file, with its sidecars and whatever else it refers to. Without `has_alpha`, every band is data."""
    references = references_of(path, remote)
    watched, header = states_of(*references.pixel_files), _sidecar(path)
    try:
        with opened(path.absolute(), path, remote=remote) as dataset:
            source = _described(dataset, path.absolute(), str(path), header, references, has_alpha)
    except UnknownFormatError as error:
        kind = kind_of(path)
        if kind and kind.name in ("a TIFF file", "a PNG picture"):
            raise HsiclustError(f"{path} is truncated: its header is incomplete. Copy it again.") from error
        wanted = "a raster that we can read" if kind else "in a supported format, and has no ENVI header beside it"
        advice = "Give a sensor's product, or an ENVI, GeoTIFF, VRT, NetCDF, Zarr, .mat or .npy file."
        raise HsiclustError(not_a(path, wanted, advice)) from error
    files = (*sorted(references.files), *([header.path.absolute()] if header else []))
    return replace(source, files=files, watched=watched, remote=remote)


def open_virtual(path: str, name: str, drivers: Sequence[str], remote: bool = False) -> GdalSource:
    """A file in one of GDAL's virtual file systems, such as /vsizip/ or /vsicurl/. It is read without sidecars."""
    with opened(path, name, drivers, remote) as dataset:
        return replace(_described(dataset, path, name, None, References()), remote=remote)


def _described(
    dataset: Any, path: Path | str, name: str, header: Header | None, references: References, has_alpha: bool = True
) -> GdalSource:
    check_shape(name, (dataset.count, *dataset.shape))
    alpha, pages = _alpha_band(dataset) if has_alpha else None, _pages(dataset, name)
    indexes = np.repeat([index for index in dataset.indexes if index != alpha], len(pages) or 1)
    if any(dtype.startswith("complex") for dtype in dataset.dtypes):
        raise HsiclustError(f"{name} holds complex numbers. Convert it with gdal_translate -ot Float32.")
    dtype, nodata = np.result_type(*dataset.dtypes), dataset.nodatavals
    fills = tuple(nodata[index - 1] for index in indexes)
    one_fill = len(set(map(str, fills))) == 1
    bands, good = band_metadata(dataset, indexes.tolist(), header, paged=bool(pages))
    gains, offsets, factor = _scale(dataset, indexes, header, references)
    rows, columns = dataset.block_shapes[0]
    flags = dataset.mask_flag_enums[0]
    is_plain = dataset.driver == "GTiff" and not dataset.compression and isinstance(path, Path)
    return GdalSource(
        name=name,
        dtype=dtype if one_fill else np.result_type(dtype, np.float32),
        grid=Grid.of_dataset(dataset),
        bands=bands,
        good=good,
        nodata=np.nan if not one_fill else header.nodata if header and fills[0] is None else fills[0],
        gains=gains,
        offsets=offsets,
        factor=factor,
        header=header,
        tags=dataset.tags(),
        block=(max(rows, 128), max(columns, 2048)) if pages or dataset.driver == "VRT" else (rows, columns),
        has_mask=bool(alpha) or (MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags),
        path=path,
        indexes=indexes,
        alpha=alpha,
        pages=pages,
        plain_strips=is_plain and columns == dataset.width,
        is_mixed=len(set(dataset.dtypes)) > 1 or not one_fill,
    )


def _alpha_band(dataset: Any) -> int | None:
    """GDAL marks the last of four byte bands as alpha by default, so one that is mostly in between is a measurement."""
    roles = dataset.colorinterp
    if ColorInterp.alpha not in roles[1:]:
        return None
    index = roles.index(ColorInterp.alpha, 1) + 1
    if dataset.count > 4:
        return index
    windows = spread_blocks(dataset.shape, 24)
    values = np.concatenate([dataset.read(index, window=_ranges(window)).ravel() for window in windows])
    values = values[values != 0]
    return None if len(values) and np.mean(values == values.max()) < 0.5 else index


def _pages(dataset: Any, path: str) -> tuple[str, ...]:
    """The pages of a TIFF that has one for each band. Pages of another size, such as thumbnails, are passed over."""
    if dataset.driver != "GTiff":
        return ()
    listed = dataset.tags(ns="SUBDATASETS")
    kinds = {key: text.partition("(")[2] for key, text in listed.items() if key.endswith("_DESC")}
    size = f"{dataset.width}P x {dataset.height}L"
    numbers = sorted(int(key.split("_")[1]) for key, kind in kinds.items() if kind.startswith(size))
    pages = tuple(listed[f"SUBDATASET_{number}_NAME"] for number in numbers) if len(numbers) > 1 else ()
    if pages and not all(kinds[f"SUBDATASET_{number}_DESC"].endswith(" 1B)") for number in numbers):
        raise HsiclustError(f"{path} has {len(pages)} pages of several bands each. Save each scene as its own file.")
    stated = re.search(r"(?s)^ImageJ=.*\nimages=(\d+)", dataset.tags().get("TIFFTAG_IMAGEDESCRIPTION", ""))
    if stated and int(stated[1]) > max(len(pages), dataset.count):
        raise HsiclustError(f"{path} is an ImageJ stack whose {stated[1]} pages are not all listed. Save it as ENVI.")
    check_shape(path, (len(pages) or 1, *dataset.shape))
    return pages


def _scale(
    dataset: Any, indexes: np.ndarray, header: Header | None, references: References
) -> tuple[np.ndarray, np.ndarray, float]:
    """Gains, offsets and ENVI's reflectance scale factor, which GDAL does not read.

    The factor counts only while the gains are ENVI's own. Other gains were set by someone who has folded it in.
    """
    gains, offsets = np.array(dataset.scales)[indexes - 1], np.array(dataset.offsets)[indexes - 1]
    if header:
        own_gains, own_offsets = header.calibration(len(indexes))
        if (gains == 1).all() and not offsets.any():
            gains, offsets = gains if own_gains is None else own_gains, offsets if own_offsets is None else own_offsets
        same = np.allclose(gains, 1 if own_gains is None else own_gains, rtol=1e-9, atol=0)
        return gains, offsets, header.factor if same else 1.0
    parts = references.envi
    if not parts or references.rescaled:
        return gains, offsets, 1.0
    if len({part.factor for part in parts}) > 1:
        raise HsiclustError(
            f"{dataset.name} joins ENVI files with different reflectance scale factors. Bring them to one scale."
        )
    their_gains = np.concatenate([np.ones(1) if part.gains is None else part.gains for part in parts])
    same = np.isclose(gains[:, None], np.unique(their_gains), rtol=1e-9, atol=0).any(1).all()
    return gains, offsets, parts[0].factor if same else 1.0


def _sidecar(path: Path) -> Header | None:
    """The header that ENVI keeps beside a TIFF or JPEG 2000 file. One that describes another file is ignored."""
    for candidate in headers_of(path):
        try:
            header = Header.read(candidate)
        except HsiclustError:
            continue
        if path.suffix.lower() in header.image_suffixes:
            return header
    return None
