"""A scene's label map."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from hsiclust.cube.grid import Window
from hsiclust.cube.lazy import lazy_layer
from hsiclust.cube.masks import Block
from hsiclust.cube.overview import composite, step_for, thinned
from hsiclust.cube.scene import Scene
from hsiclust.cube.streaming import stream
from hsiclust.io.maps import default_colours, write_layer, write_map
from hsiclust.io.staging import PathLike, write_csv
from hsiclust.mapping.model import Model
from hsiclust.mapping.saved import fingerprint
from hsiclust.mapping.store import TileStore
from hsiclust.progress import task

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class LabelMap:
    """The clusters or classes that a model gives a scene. The scene is mapped once, when the result is first used.

    Attributes:
        model: maps other scenes with the same labels.
        scene: the screened scene, with its `bands` and those `left_out`.
    """

    def __init__(self, model: Model, scene: Scene) -> None:
        self.model, self.scene = model, scene

    @cached_property
    def _mapped(self) -> tuple[TileStore, TileStore, np.ndarray]:
        """Each pixel's index from 1 and its margin, and the number of pixels with each index."""
        scene, labeller = self.scene, self.model.labeller
        indexes, margins = TileStore(scene.shape, np.uint16, 0), TileStore(scene.shape, np.float32, np.nan)
        counts = np.zeros(len(self.model.values) + 1, np.int64)
        scene.release_sample()
        with task("Mapping", scene.shape[0] * scene.shape[1]) as advance:
            for tile, found in stream(scene.reader, labeller.project, labeller.label, labeller.halo):
                if found:
                    valid, (index, margin) = found
                    index = np.where(valid, index.astype(np.intp) + 1, 0)
                    indexes.put(tile, index)
                    margins.put(tile, np.where(valid, margin, np.nan))
                    counts += np.bincount(index.ravel(), minlength=len(counts))
                advance(tile.height * tile.width)
        return indexes, margins, counts[1:]

    @property
    def sizes(self) -> dict[int, int]:
        """The number of pixels with each label, by ascending label."""
        return dict(sorted(zip(self.model.values.tolist(), self._mapped[2].tolist(), strict=True)))

    @property
    def labels(self) -> xr.DataArray:
        """The lazy (y, x) labels, 0 for no data, with their "names", "colours" and "record" as attributes."""
        model = self.model
        table = np.r_[0, model.values].astype(np.uint8 if model.values.max() < 256 else np.uint16)
        attrs = {"names": model.names, "colours": model.colours, "record": self._record}
        return lazy_layer(self.scene.grid, table.dtype, lambda window: table[self._mapped[0].read(window)], attrs)

    @property
    def margin(self) -> xr.DataArray:
        """By how much each pixel's label won, as a lazy (y, x) array with NaN for no data."""
        return lazy_layer(self.scene.grid, np.float32, self._read_margin, {"record": self._record | {"kind": "margin"}})

    def _read_margin(self, window: Window) -> np.ndarray:
        return self._mapped[1].read(window)

    @property
    def _record(self) -> dict[str, Any]:
        scene = {"scene": Path(self.scene.name).name, "stamp": self.scene.cube.attrs.get("stamp")}
        return self.model.described() | {"model": fingerprint(self.model)} | scene

    @property
    def files(self) -> tuple[PathLike, ...]:
        """The inputs, which no output may replace."""
        return (*self.scene.files, *self.model.files)

    def write(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the map as a GeoTIFF with a colour table, and its names in a `.aux.xml` beside it."""
        write_map(self.labels, path, overwrite, self.files)

    def write_margin(self, path: PathLike, overwrite: bool = False) -> None:
        write_layer(self.margin, path, overwrite, self.files)

    def spectra(self) -> xr.DataArray:
        """Each label's mean spectrum over the whole scene, as (label, band). The first call reads the scene again."""
        order = np.argsort(self.model.values)
        coords = self.scene.bands.coords() | {"label": self.model.values[order]}
        return xr.DataArray(self._means[order], coords, ("label", "band"))

    @cached_property
    def _means(self) -> np.ndarray:
        indexes, _, counts = self._mapped

        def sums(block: Block) -> tuple[np.ndarray, np.ndarray]:
            index = indexes.read(block.window).ravel()
            present = np.flatnonzero(np.bincount(index))
            members = (index == present[:, None]).astype(np.float32)
            return present, members @ block.values.reshape(len(block.values), -1).T

        totals = np.zeros((len(counts) + 1, len(self.scene.bands)))
        for present, part in self.scene.each(sums, what="Averaging spectra"):
            totals[present] += part
        return totals[1:] / np.where(counts, counts, np.nan)[:, None]

    def write_spectra(self, path: PathLike, overwrite: bool = False) -> None:
        """Write a CSV row for each label: its name, pixels, area in square metres, and mean in each band."""
        bands, area = self.scene.bands, self.scene.grid.pixel_area()
        titles = [f"band {number}" for number in bands.numbers]
        if bands.wavelengths is not None:
            titles = [f"{title} ({centre:g} nm)" for title, centre in zip(titles, bands.wavelengths, strict=True)]
        rows: list[list[Any]] = [["label", "name", "pixels", "area_m2", *titles]]
        for (label, size), means in zip(self.sizes.items(), self.spectra().values, strict=True):
            spectrum = [float(f"{mean:.7g}") if size else "" for mean in means]
            rows.append([label, self.model.names.get(label, ""), size, area and round(size * area, 6), *spectrum])
        write_csv(path, rows, overwrite, self.files)

    def plot(self) -> "Figure":
        """The map beside a colour composite, and each label's mean spectrum."""
        from hsiclust.plots.maps import map_figure

        model, bands, sizes = self.model, self.scene.bands, self.sizes
        return map_figure(
            title=f"{Path(self.scene.name).name}: {model.record['method']}",
            composite=composite(self.scene),
            labels=thinned(self.labels),
            step=step_for(self.scene.shape),
            names={label: model.names.get(label, str(label)) for label in sizes},
            colours=default_colours(sizes) | model.colours,
            sizes=sizes,
            spectra=self.spectra().values,
            numbers=bands.numbers,
            wavelengths=bands.wavelengths,
        )

    def _repr_png_(self) -> bytes:
        from hsiclust.plots.common import png

        return png(self.plot())

    def __repr__(self) -> str:
        (height, width), record = self.scene.shape, self.model.record
        return f"<{record['kind']} by {record['method']}: {len(self.model.values)} labels on {width} x {height} pixels>"


def first_maps(model: Model, scenes: Sequence[Scene]) -> list[LabelMap]:
    """The maps of the scenes that a clustering was fitted on, with its clusters numbered from 1, largest first."""
    maps = [LabelMap(model, scene) for scene in scenes]
    counts = np.sum([result._mapped[2] for result in maps], axis=0)
    values = np.argsort(np.argsort(-counts, kind="stable")) + 1
    labels = range(1, len(values) + 1)
    names = {label: f"Cluster {label}" for label in labels}
    files = tuple(file for scene in scenes for file in scene.files)
    model = replace(model, values=values, names=names, colours=default_colours(labels), files=files)
    for result in maps:
        result.model = model
    return maps
