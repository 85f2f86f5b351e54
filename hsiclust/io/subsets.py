"""Writing scenes as GeoTIFF or ENVI: some bands of a file as it stores them, or any cube's values."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import xarray as xr
from rasterio.transform import Affine

from hsiclust.cube.bands import Bands
from hsiclust.cube.grid import Grid, Window, grid_of, tiles
from hsiclust.cube.view import view_of
from hsiclust.errors import HsiclustError
from hsiclust.io.envi import DATA_TYPES, GRID_KEYS, read_grid
from hsiclust.io.geotiff import write_geotiff
from hsiclust.io.header import Header
from hsiclust.io.staging import RASTER_SUFFIXES, PathLike, files_of, staged
from hsiclust.progress import task
from hsiclust.scenes.opening import checked_cube


def write_scene(cube: xr.DataArray, path: PathLike, overwrite: bool = False) -> None:
    """Write a cube's values as float32, with its grid and band metadata. The name ends in `.tif` or `.hdr`."""
    _Copy(checked_cube(cube), as_stored=False).write(path, overwrite)


def write_subset(cube: xr.DataArray, numbers: Sequence[int], path: PathLike, overwrite: bool = False) -> None:
    """Copy some bands as the cube's file stores them, with their type, nodata and scale."""
    cube = checked_cube(cube)
    _Copy(cube.isel(band=Bands.of(cube).positions(numbers)), as_stored=True).write(path, overwrite)


@dataclass
class _Copy:
    cube: xr.DataArray
    as_stored: bool

    def __post_init__(self) -> None:
        self.grid, self.bands, self.good = grid_of(self.cube), Bands.of(self.cube), self.cube["good"].values.astype(int)
        self.view, self.positions = view_of(self.cube)
        source = self.view.source
        masked = self.view.mask is not None or source.inside(Window(0, 0, 1, 1)) is not None
        # Masked pixels need a nodata value to be stored as. Without one, they become NaN among scaled values.
        self.as_stored &= source.dtype.kind in "uif" and not (masked and source.fill is None)
        self.dtype = np.dtype(
            {"i1": "i2", "f2": "f4"}.get(source.dtype.str[1:], source.dtype) if self.as_stored else "f4"
        )
        self.nodata = source.fill if self.as_stored else np.nan

    def write(self, path: PathLike, overwrite: bool) -> None:
        with staged(path, overwrite, self.cube.attrs.get("files", ()), RASTER_SUFFIXES) as temporary:
            (self._envi if temporary.suffix.lower() == ".hdr" else self._geotiff)(temporary)

    def _pieces(self) -> Iterator[tuple[Window, np.ndarray]]:
        region = self.view.region((32, 256))
        windows = tiles(self.grid.shape, region)
        with task("Writing", len(windows)) as advance:
            for window in windows:
                if self.as_stored:
                    ((values, inside),) = self.view.stored_each(self.positions, [window])
                    yield window, values if inside is None else np.where(inside, values, self.dtype.type(self.nodata))
                else:
                    yield window, self.view(self.positions, window)
                advance(1)

    def _names(self) -> list[str]:
        centres, numbers = self.bands.wavelengths, self.bands.source_numbers
        return [f"band {n}" + ("" if centres is None else f" ({centres[i]} Nanometers)") for i, n in enumerate(numbers)]

    def _geotiff(self, path: Path) -> None:
        def describe(out: Any) -> None:
            out.descriptions = self._names()
            if self.as_stored:
                out.scales, out.offsets = self.view.source.scale(self.positions)
            for n, (origin, good) in enumerate(zip(self.bands.source_numbers, self.good, strict=True)):
                out.update_tags(n + 1, source_band=origin, bbl=good)
                if self.bands.wavelengths is not None:
                    centre = self.bands.wavelengths[n]
                    out.update_tags(n + 1, wavelength=centre, wavelength_units="Nanometers")
                    out.update_tags(n + 1, ns="IMAGERY", CENTRAL_WAVELENGTH_UM=round(centre / 1e3, 12))
                if self.bands.fwhm is not None:
                    out.update_tags(n + 1, fwhm=self.bands.fwhm[n])
                    out.update_tags(n + 1, ns="IMAGERY", FWHM_UM=round(self.bands.fwhm[n] / 1e3, 12))

        profile = {"count": len(self.bands), "dtype": self.dtype.name, "nodata": self.nodata, "interleave": "band"}
        if self.view.region((32, 256))[1] < self.grid.shape[1]:  # pieces narrower than the scene would rewrite strips
            profile |= {"tiled": True, "blockysize": 32, "blockxsize": 256}
        # Without a stated `photometric`, the fourth of four byte bands would become alpha.
        write_geotiff(path, self.grid, self._pieces(), describe, photometric="minisblack", **profile)

    def _envi(self, path: Path) -> None:
        (height, width), count, source = self.grid.shape, len(self.bands), self.view.source
        scaled = self.as_stored and source.gains is not None and (source.gains != 1).any()
        shifted = self.as_stored and source.offsets is not None and source.offsets.any()
        keys: dict[str, Any] = {"samples": width, "lines": height, "bands": count, "header offset": 0}
        keys |= {"file type": "ENVI Standard", "interleave": "bil", "byte order": 0}
        keys |= {"data type": next(code for code, name in DATA_TYPES.items() if name == self.dtype.str[1:])}
        keys |= _grid_keys(self.grid, source.header if source.grid == self.grid else None)
        keys |= {
            "data ignore value": self.nodata,
            "reflectance scale factor": source.factor if self.as_stored and source.factor != 1 else None,
            "data gain values": source.gains[self.positions] if scaled and source.gains is not None else None,
            "data offset values": source.offsets[self.positions] if shifted and source.offsets is not None else None,
            "wavelength units": None if self.bands.wavelengths is None else "Nanometers",
            "wavelength": self.bands.wavelengths,
            "fwhm": self.bands.fwhm,
            "bbl": self.good,
            "source bands": self.bands.source_numbers,
            "band names": np.array(self._names()),
        }
        lines = [f"{key} = {_braced(value)}\n" for key, value in keys.items() if value is not None]
        path.write_text("".join(["ENVI\n", *lines]), encoding="utf-8")
        with files_of(path)[0].open("wb") as binary:
            for window, values in self._pieces():
                rows = np.ascontiguousarray(values.transpose(1, 0, 2), self.dtype.newbyteorder("<"))
                for n, run in enumerate([rows] if window.width == width else rows.reshape(-1, window.width)):
                    binary.seek(((window.top * count + n) * width + window.left) * self.dtype.itemsize)
                    binary.write(run.data)


def _braced(value: object) -> object:
    """A list takes a line an entry, as GDAL stops reading at a long line."""
    return "{\n " + ",\n ".join(map(str, value.tolist())) + "}" if isinstance(value, np.ndarray) else value


def _grid_keys(grid: Grid, header: Header | None) -> dict[str, str]:
    """A header's georeferencing: the input's own if that fits, or else as GDAL words it."""
    if header is None or header.describes_tiff:
        with tempfile.TemporaryDirectory() as folder, rasterio.Env(GDAL_PAM_ENABLED="NO"):
            profile = grid.profile() | {"height": 1, "width": 2, "count": 1, "dtype": "uint8"}
            rasterio.open(Path(folder, "grid.img"), "w", "ENVI", **profile).close()
            header = Header.read(Path(folder, "grid.hdr"))
        kept = read_grid(header, grid.shape)
        corners = (~grid.transform @ kept.transform).almost_equals(Affine.identity(), 1e-6)
        if not corners or bool(kept.rpcs) != bool(grid.rpcs) or (grid.gcps and kept.gcp_crs != grid.gcp_crs):
            raise HsiclustError("An ENVI header cannot hold this scene's georeferencing. Write a .tif instead.")
    return {key: f"{{{header.get(key)}}}" for key in GRID_KEYS if header.get(key)}
