"""Writing scenes as GeoTIFF or ENVI: any cube's values, or its bands as their file stores them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from rasterio.transform import Affine

from hsiclust.cube.bands import Bands
from hsiclust.cube.blocks import BlockReader
from hsiclust.cube.grid import Grid, grid_of
from hsiclust.cube.scene import files_of as inputs_of
from hsiclust.cube.windows import CELL, Window, tiles
from hsiclust.io.envi import DATA_TYPES
from hsiclust.io.envi_grid import GRID_KEYS, grid_keys
from hsiclust.io.geotiff import write_geotiff
from hsiclust.io.source import Source
from hsiclust.io.staging import RASTER_SUFFIXES, PathLike, files_of, staged
from hsiclust.progress import task

# What a header says of the acquisition, which holds for any part of the scene.
_KEPT_KEYS = ("sensor type", "acquisition time", "sun azimuth", "sun elevation")
_KEPT_LISTS = ("solar irradiance", "data reflectance gain values", "data reflectance offset values")


class _NotAsStoredError(Exception):
    """The cube's values are no longer its file's, or a masked pixel has no nodata value to be stored as."""


def write_cube(cube: xr.DataArray, path: PathLike, overwrite: bool = False, as_stored: bool = False) -> None:
    """Write float32 values. With `as_stored`, keep the file's type, nodata and scale if they give the cube's values."""
    with staged(path, overwrite, inputs_of(cube), RASTER_SUFFIXES) as temporary:
        try:
            _Copy(cube, as_stored).write(temporary)
        except _NotAsStoredError:
            _Copy(cube, as_stored=False).write(temporary)


class _Copy:
    def __init__(self, cube: xr.DataArray, as_stored: bool) -> None:
        self.grid, self.bands, self.good = grid_of(cube), Bands.of(cube), cube["good"].values.astype(int)
        self.reader = BlockReader.of(cube)
        source: Source | None = cube.encoding.get("stored")
        corner = source and _corner(self.grid, source.grid)
        if source and not (corner and np.isin(self.bands.numbers, source.bands.numbers).all()):
            source = None
        self.source, self.corner = source, corner or (0, 0)
        self.positions = source.bands.positions(self.bands.numbers) if source else np.arange(len(cube))
        self.stored = source if as_stored and source and source.dtype.kind in "uif" else None
        kind = self.stored.dtype.str[1:] if self.stored else "f4"
        self.dtype = np.dtype({"i1": "i2", "f2": "f4"}.get(kind, kind))
        self.nodata = self.stored.fill if self.stored else np.nan

    def write(self, path: Path) -> None:
        if path.suffix.lower() == ".hdr":
            self._write_header(path)
            self._write_binary(files_of(path)[0])
        else:
            self._write_geotiff(path)

    def _pieces(self) -> Iterator[tuple[Window, np.ndarray]]:
        windows = tiles(self.grid.shape, self.reader.region)
        with task("Writing", len(windows)) as advance:
            for window in windows:
                values = self.reader.read_bands(self.reader.positions, window)
                yield window, self._as_stored(self.stored, window, values) if self.stored else values
                advance(1)

    def _as_stored(self, source: Source, window: Window, values: np.ndarray) -> np.ndarray:
        stored = source.read(self.positions, window.moved(*self.corner))
        differ = source.scaled(stored, self.positions).view(np.uint32) != values.astype("f4", copy=False).view("u4")
        if differ.any():
            if self.nodata is None or not np.isnan(values[differ]).all():
                raise _NotAsStoredError
            stored[differ] = self.nodata
        return stored

    def _names(self) -> list[str]:
        names = [f"band {number}" for number in self.bands.source_numbers]
        if self.bands.wavelengths is None:
            return names
        return [f"{name} ({centre} Nanometers)" for name, centre in zip(names, self.bands.wavelengths, strict=True)]

    def _kept(self) -> dict[str, Any]:
        """What the input's ENVI header says, and a part of it should say too."""
        header = self.source and self.source.header
        if not (self.source and header):
            return {}
        keys: dict[str, Any] = {key: header.get(key) for key in _KEPT_KEYS if "\n" not in header.get(key, "\n")}
        for key, shift in zip(("y start", "x start"), self.corner, strict=True):
            if header.get(key) or shift:
                keys[key] = f"{(header.number(key) if header.get(key) else 1) + shift:.10g}"  # type: ignore[operator]
        for key in _KEPT_LISTS if self.stored else _KEPT_LISTS[:1]:  # the gains are for stored values
            if len(listed := header.items(key)) == len(self.source.bands):
                keys[key] = np.array(listed)[self.positions]
        return keys

    def _write_geotiff(self, path: Path) -> None:
        def describe(out: Any) -> None:
            out.descriptions = self._names()
            out.update_tags(ns="ENVI", **{key.replace(" ", "_"): _braced(own) for key, own in self._kept().items()})
            if self.stored:
                out.scales, out.offsets = self.stored.scale(self.positions)
            for place, (origin, good) in enumerate(zip(self.bands.source_numbers, self.good, strict=True)):
                index = place + 1
                out.update_tags(index, source_band=origin, bbl=good)
                if self.bands.wavelengths is not None:
                    centre = self.bands.wavelengths[place]
                    out.update_tags(index, wavelength=centre, wavelength_units="Nanometers")
                    out.update_tags(index, ns="IMAGERY", CENTRAL_WAVELENGTH_UM=round(centre / 1e3, 12))
                if self.bands.fwhm is not None:
                    out.update_tags(index, fwhm=self.bands.fwhm[place])
                    out.update_tags(index, ns="IMAGERY", FWHM_UM=round(self.bands.fwhm[place] / 1e3, 12))

        profile = {"count": len(self.bands), "dtype": self.dtype.name, "nodata": self.nodata, "interleave": "band"}
        if self.reader.region[1] < self.grid.shape[1]:  # pieces narrower than the scene would rewrite strips
            profile |= {"tiled": True, "blockysize": CELL[0], "blockxsize": CELL[1]}
        # Without a stated `photometric`, the fourth of four byte bands would become alpha.
        write_geotiff(path, self.grid, self._pieces(), describe, photometric="minisblack", **profile)

    def _write_header(self, path: Path) -> None:
        height, width = self.grid.shape
        keys: dict[str, Any] = {"samples": width, "lines": height, "bands": len(self.bands), "header offset": 0}
        keys |= {"file type": "ENVI Standard", "interleave": "bil", "byte order": 0}
        keys["data type"] = next(code for code, name in DATA_TYPES.items() if name == self.dtype.str[1:])
        keys |= {key: f"{{{text}}}" for key, text in self._grid_keys().items()}
        keys |= self._kept() | self._scale_keys()
        keys |= {
            "data ignore value": self.nodata,
            "wavelength units": None if self.bands.wavelengths is None else "Nanometers",
            "wavelength": self.bands.wavelengths,
            "fwhm": self.bands.fwhm,
            "bbl": self.good,
            "source bands": self.bands.source_numbers,
            "band names": np.array(self._names()),
        }
        lines = [f"{key} = {_braced(value)}\n" for key, value in keys.items() if value is not None]
        path.write_text("".join(["ENVI\n", *lines]), encoding="utf-8")

    def _grid_keys(self) -> dict[str, str]:
        """The input's own lines, if they fit."""
        header = self.source.header if self.source and self.source.grid == self.grid else None
        if header is None or header.image_suffixes:
            return grid_keys(self.grid)
        return {key: header.get(key) for key in GRID_KEYS if header.get(key)}

    def _scale_keys(self) -> dict[str, Any]:
        source = self.stored
        keys: dict[str, Any] = {}
        if source and source.factor != 1:
            keys["reflectance scale factor"] = source.factor
        if source and source.gains is not None and (source.gains != 1).any():
            keys["data gain values"] = source.gains[self.positions]
        if source and source.offsets is not None and source.offsets.any():
            keys["data offset values"] = source.offsets[self.positions]
        return keys

    def _write_binary(self, path: Path) -> None:
        count, width = len(self.bands), self.grid.shape[1]
        with path.open("wb") as binary:
            for window, values in self._pieces():
                rows = np.ascontiguousarray(values.transpose(1, 0, 2), self.dtype.newbyteorder("<"))
                runs = [rows] if window.width == width else rows.reshape(-1, window.width)
                for number, run in enumerate(runs):
                    binary.seek(((window.top * count + number) * width + window.left) * self.dtype.itemsize)
                    binary.write(run.data)


def _corner(part: Grid, whole: Grid) -> tuple[int, int] | None:
    """The row and column at which one grid starts in another, if it is a crop of it."""
    shift = ~whole.transform @ part.transform
    if part.gcps and len(part.gcps) == len(whole.gcps) and not part.georeferenced:
        shift = Affine.translation(*(whole.gcps[0][axis] - part.gcps[0][axis] for axis in ("col", "row")))
    elif part.rpcs and whole.rpcs and not part.georeferenced:
        shift = Affine.translation(*(whole.rpcs[axis] - part.rpcs[axis] for axis in ("samp_off", "line_off")))
    window = Window(round(shift.f), round(shift.c), *part.shape)
    is_crop = shift.almost_equals(Affine.translation(window.left, window.top), 1e-3)
    return (window.top, window.left) if is_crop and window.overlap(Window(0, 0, *whole.shape)) == window else None


def _braced(value: object) -> object:
    """A list takes a line an entry, as GDAL stops reading at a long line."""
    return "{\n " + ",\n ".join(map(str, value.tolist())) + "}" if isinstance(value, np.ndarray) else value
