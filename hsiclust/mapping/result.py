"""A scene's label map."""

from __future__ import annotations

import logging
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from hsiclust.cube.blocks import Block
from hsiclust.cube.lazy import lazy_layer
from hsiclust.cube.overview import composite, step_for, thinned
from hsiclust.cube.scene import Scene
from hsiclust.cube.windows import Window
from hsiclust.features.extractors import Features
from hsiclust.features.light import Light
from hsiclust.features.novelty import Novelty
from hsiclust.io.maps import default_colours, layer_attrs, write_layer, write_map
from hsiclust.io.staging import PathLike, write_csv
from hsiclust.mapping.legend import UNKNOWN_COLOUR, UNKNOWN_NAME, label_layer, unknown_label
from hsiclust.mapping.tiles import MappedScene, Mapper, map_scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hsiclust.mapping.model import Model

log = logging.getLogger(__name__)
_IN_WORDS = {
    "no_data": "without data",
    "fill": "with one value in every band (a fill)",
    "missing_bands": "with a hole in some band",
    "valid_mask": "outside the valid mask",
}


class LabelMap:
    """The clusters or classes that a model gives a scene. The scene is mapped once, when the result is first used.

    `cluster`, `classify` and `Model.apply` give one.

    Attributes
    ----------
    model : Model
        Maps other scenes with the same labels.
    scene : Scene
        The screened scene, with its `bands` and those `left_out`.
    stamp : str or None
        Identifies the files and options that a command read, so that `apply` can tell that a map is up to date.

    Examples
    --------
    >>> clusters = hc.cluster(SAMPLE, 3)
    >>> clusters.labels.shape, sum(clusters.sizes.values()) + clusters.unknown, clusters.masked
    ((145, 145), 21025, {})
    >>> clusters.write("clusters.tif")
    """

    def __init__(
        self,
        model: Model,
        scene: Scene,
        features: Features,
        light: Light | None = None,
        unknown: str = "mark",
        novelty: Novelty | None = None,
    ) -> None:
        self.model, self.scene, self._light = model, scene, light
        self.mapper = Mapper(features, model.estimator, novelty or model.novelty, len(model.values), unknown == "mark")
        self.stamp: str | None = None

    @cached_property
    def mapped(self) -> MappedScene:
        mapped = map_scene(self.scene, self.mapper)
        if mapped.masked:
            counts = (f"{count:,} {_IN_WORDS.get(why, why.replace('_', ' '))}" for why, count in mapped.masked.items())
            log.info("%s: left out pixels: %s", self.scene.name, ", ".join(counts))
        return mapped

    @property
    def sizes(self) -> dict[int, int]:
        """The number of pixels with each label, by ascending label. Unknown is counted apart."""
        return dict(sorted(zip(self.model.values.tolist(), self.mapped.counts.tolist(), strict=True)))

    @property
    def masked(self) -> dict[str, int]:
        """The number of pixels that were left out, by reason."""
        return self.mapped.masked

    @property
    def unknown(self) -> int:
        """The number of pixels that are unlike anything fitted, and have the label Unknown."""
        return self.mapped.unknown

    @property
    def light(self) -> dict[str, Any] | None:
        """The "gain" and "offset" by band that brought the scene into the model's light, or None if none did."""
        return self._light.to_dict() if self._light else None

    @property
    def labels(self) -> xr.DataArray:
        """The lazy (y, x) labels: 0 for no data, and 255 for Unknown, or 65535 beside labels that high."""
        return label_layer(self.mapped.layers["labels"], self.scene.grid, self.model, self.record, self.unknown > 0)

    @property
    def margin(self) -> xr.DataArray:
        """By how much each pixel's label won, as a lazy (y, x) array with NaN for no data."""
        return self._measurement("margin")

    @property
    def novelty(self) -> xr.DataArray:
        """How unlike anything fitted each pixel is, in the same form. Above 1 it is Unknown."""
        return self._measurement("novelty")

    def _measurement(self, name: str) -> xr.DataArray:
        attrs = layer_attrs(self.record | {"kind": name})
        return lazy_layer(self.scene.grid, np.float32, self.mapped.layers[name].read, attrs)

    def read(self, layer: str, window: Window) -> np.ndarray:
        """A window of a layer as it is stored, where labels are the estimator's indexes from 1."""
        return self.mapped.layers[layer].read(window)

    @property
    def record(self) -> dict[str, Any]:
        """What the map's files say of how it was made."""
        return self.model.described() | {"scene": Path(self.scene.name).name, "stamp": self.stamp, "light": self.light}

    def summary(self) -> dict[str, Any]:
        """What the commands print of each scene's map."""
        return {"sizes": list(self.sizes.values()), "unknown": self.unknown, "masked": self.masked, "light": self.light}

    @property
    def files(self) -> tuple[PathLike, ...]:
        """The inputs, which no output may replace."""
        return (*self.scene.files, *self.model.files)

    def write(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the map as a GeoTIFF with a colour table, and its names in a `.aux.xml` beside it."""
        write_map(self.labels, path, overwrite, self.files)

    def write_margin(self, path: PathLike, overwrite: bool = False) -> None:
        """Write `margin` as a float32 GeoTIFF."""
        write_layer(self.margin, path, overwrite, self.files)

    def write_novelty(self, path: PathLike, overwrite: bool = False) -> None:
        """Write `novelty` as a float32 GeoTIFF."""
        write_layer(self.novelty, path, overwrite, self.files)

    def spectra(self) -> xr.DataArray:
        """Each label's mean spectrum over the whole scene, as (label, band). The first call reads the scene again."""
        order = np.argsort(self.model.values)
        coords = self.scene.bands.coords() | {"label": self.model.values[order]}
        return xr.DataArray(self._means[order], coords, ("label", "band"))

    @cached_property
    def _means(self) -> np.ndarray:
        counts = self.mapped.counts

        def sums(block: Block) -> tuple[np.ndarray, np.ndarray]:
            indexes = self.read("labels", block.window).ravel()
            present = np.flatnonzero(np.bincount(indexes))
            members = (indexes == present[:, None]).astype(np.float32)
            return present, members @ block.values.reshape(len(block.values), -1).T

        totals = np.zeros((len(counts) + 2, len(self.scene.bands)))
        for present, part in self.scene.each(sums, what="Averaging spectra"):
            totals[present] += part
        return totals[1:-1] / np.where(counts, counts, np.nan)[:, None]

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

    def plot(self) -> Figure:
        """The map beside a colour composite, and each label's mean spectrum."""
        from hsiclust.plots.maps import map_figure

        model, bands, sizes = self.model, self.scene.bands, self.sizes
        names = {label: model.names.get(label, str(label)) for label in sizes}
        colours, spectra = default_colours(sizes) | model.colours, self.spectra().values
        if self.unknown:
            label = unknown_label(model)
            names[label], colours[label], sizes[label] = UNKNOWN_NAME, UNKNOWN_COLOUR, self.unknown
            spectra = np.vstack([spectra, np.full(len(bands), np.nan)])
        return map_figure(
            title=f"{Path(self.scene.name).name}: {model.record['method']}",
            composite=composite(self.scene),
            labels=thinned(self.labels),
            step=step_for(self.scene.shape),
            names=names,
            colours=colours,
            sizes=sizes,
            spectra=spectra,
            numbers=bands.numbers,
            wavelengths=bands.wavelengths,
        )

    def _repr_png_(self) -> bytes:
        from hsiclust.plots.common import png

        return png(self.plot())

    def __repr__(self) -> str:
        (height, width), record = self.scene.shape, self.model.record
        return f"<{record['kind']} by {record['method']}: {len(self.model.values)} labels on {width} x {height} pixels>"
