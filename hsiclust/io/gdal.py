"""GeoTIFF, COG and VRT, through rasterio."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from hsiclust.cube.bands import Bands, to_nanometres, wavelengths_in_names
from hsiclust.cube.grid import Grid, Window
from hsiclust.errors import HsiclustError
from hsiclust.io.header import Header
from hsiclust.io.pairing import headers_of
from hsiclust.io.source import Source, check_shape

CACHE_BYTES = 4 << 20  # reads are aligned with the file's blocks, so a larger cache would only hold a second copy
_DRIVERS = ("GTiff", "VRT", "HFA", "JP2OpenJPEG", "PNG")
_CONTAINERS = (".nc", ".nc4", ".h5", ".he5", ".hdf", ".hdf5")

# Scenes without georeferencing are common, and `catch_warnings` is not safe in threads.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@contextmanager
def opened(path: Path, name: object = None, **options: Any) -> Iterator[Any]:
    """A rasterio dataset. A file that GDAL fails on, now or when it is read, is bad input."""
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), rasterio.open(path, **options) as dataset:
            yield dataset
    except (RasterioError, UnicodeError) as error:
        if "not recognized" in str(error):
            raise HsiclustError(
                f"{name or path} is not in a supported format, and has no ENVI header beside it. "
                "Give an ENVI, GeoTIFF, VRT, .mat or .npy file."
            ) from error
        raise HsiclustError(f"Cannot read {name or path}, which may be damaged: {error.__cause__ or error}") from error


@dataclass(kw_only=True, eq=False)
class GdalSource(Source):
    path: Path
    indexes: np.ndarray  # GDAL's numbers for the bands
    alpha: int | None
    has_mask: bool

    def read_each(self, bands: np.ndarray, windows: Sequence[Window]) -> Iterator[np.ndarray]:
        region = Window.around(windows)
        with opened(self.path, self.name) as dataset:
            stored = dataset.read(self.indexes[bands].tolist(), window=_ranges(region))
        for window in windows:
            yield stored[:, *window.within(region)]

    def inside(self, window: Window) -> np.ndarray | None:
        if not (self.alpha or self.has_mask):
            return None
        with opened(self.path, self.name) as dataset:
            read = dataset.read if self.alpha else dataset.read_masks
            return read(self.alpha or 1, window=_ranges(window)) != 0


def _ranges(window: Window) -> tuple[tuple[int, int], tuple[int, int]]:
    return (window.top, window.bottom), (window.left, window.right)


def open_gdal(path: Path) -> GdalSource:
    if path.suffix.lower() in _CONTAINERS:
        raise HsiclustError(f"{path}: NetCDF and HDF are not supported. Convert the scene to ENVI or GeoTIFF.")
    with opened(path) as dataset:
        if dataset.driver not in _DRIVERS:
            raise HsiclustError(
                f"{path}: the {dataset.driver} format is not supported. Convert it with gdal_translate."
            )
        check_shape(path, (dataset.count, *dataset.shape))
        roles = dataset.colorinterp
        alpha = roles.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in roles[1:] else None
        indexes = np.array([n for n in dataset.indexes if n != alpha])
        if len(set(dataset.dtypes)) > 1 or dataset.dtypes[0].startswith("complex"):
            raise HsiclustError(f"{path} has complex or mixed data types. Convert it with gdal_translate -ot Float32.")
        if len({str(value) for n, value in enumerate(dataset.nodatavals, 1) if n != alpha}) > 1:
            raise HsiclustError(
                f"{path} has a different nodata value in each band. Give it one, with gdalwarp -dstnodata."
            )
        header = _sidecar(path)
        bands, good = _band_metadata(dataset, indexes.tolist(), header)
        gains, offsets = np.array(dataset.scales)[indexes - 1], np.array(dataset.offsets)[indexes - 1]
        nodata, factor = dataset.nodata, None
        if header and nodata is None:
            nodata = header.number("data ignore value")
        if header and (gains == 1).all():
            factor = header.number("reflectance scale factor")
        rows, columns = dataset.block_shapes[0]
        files = [Path(name).absolute() for name in dataset.files if Path(name).is_file()]
        return GdalSource(
            name=str(path),
            files=(*files, *([header.path.absolute()] if header else [])),
            dtype=np.dtype(dataset.dtypes[0]),
            grid=Grid.of_dataset(dataset),
            bands=bands,
            good=good,
            nodata=nodata,
            gains=gains,
            offsets=offsets,
            factor=factor or 1.0,
            header=header,
            tags=dataset.tags(),
            chunk=(rows, columns) if dataset.driver != "VRT" else (rows, max(columns, 2048)),
            path=path.absolute(),
            indexes=indexes,
            alpha=alpha,
            has_mask=MaskFlags.per_dataset in dataset.mask_flag_enums[0],
        )


def _sidecar(path: Path) -> Header | None:
    """The header that ENVI keeps beside a TIFF. One that describes another file is none of ours, even if unreadable."""
    for candidate in headers_of(path):
        try:
            header = Header.read(candidate)
        except HsiclustError:
            continue
        if header.describes_tiff:
            return header
    return None


def _band_metadata(dataset: Any, indexes: list[int], sidecar: Header | None) -> tuple[Bands, np.ndarray | None]:
    """Each list from the first of the places that tools put it in, the most exact first."""
    count, path = len(indexes), Path(dataset.name)

    def spaced(tags: dict[str, str]) -> dict[str, str]:
        return {key.lower().replace("_", " "): value.strip("{} ") for key, value in tags.items()}

    def of_bands(domain: str | None) -> dict[str, str]:
        tags = [spaced(dataset.tags(n, ns=domain)) for n in indexes]
        shared = [key for key in tags[0] if all(re.fullmatch(r"[-+.\deE]+", band.get(key, "")) for band in tags)]
        units = {band.get("wavelength units", "") for band in tags}
        unit = units.pop() if len(units) == 1 else ""
        return {key: ",".join(band[key] for band in tags) for key in shared} | {"wavelength units": unit}

    imagery, whole = of_bands("IMAGERY"), spaced(dataset.tags())
    in_micrometres = {"wavelength": imagery.get("central wavelength um", ""), "fwhm": imagery.get("fwhm um", "")}
    own = of_bands(None)
    own["wavelength units"] = own["wavelength units"] or whole.get("wavelength units", "")
    places = [Header(path, values) for values in (own, of_bands("ENVI"), spaced(dataset.tags(ns="ENVI")))]
    places += [*([sidecar] if sidecar else []), Header(path, in_micrometres | {"wavelength units": "um"})]

    def first(key: str) -> np.ndarray | None:
        return next((place.numbers(key, count) for place in places if place.get(key)), None)

    lists = (place.wavelengths(count) for place in places)
    centres, fwhm = next((pair for pair in lists if pair[0] is not None), (None, None))
    if centres is None:
        centres = to_nanometres(wavelengths_in_names([dataset.descriptions[n - 1] for n in indexes]), None, "nm")[0]
    elif fwhm is None:
        fwhm = next((widths for _, widths in lists if widths is not None), None)
    flags, origins = first("bbl"), first("source band")
    bands = Bands(np.array(indexes), centres, fwhm, None if origins is None else origins.astype(int), count)
    return bands, None if flags is None else flags != 0
