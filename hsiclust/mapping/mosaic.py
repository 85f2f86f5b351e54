"""One map of several scenes, and how well their maps agree where they overlap."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from hsiclust.cube.windows import tiles
from hsiclust.errors import HsiclustError
from hsiclust.io.maps import write_map
from hsiclust.io.staging import PathLike
from hsiclust.mapping.footprints import footprint, look_up_window, shared_blocks, union
from hsiclust.mapping.legend import label_layer
from hsiclust.mapping.result import LabelMap
from hsiclust.mapping.store import LayerStore
from hsiclust.progress import task

COMPARED_BLOCKS = 64
_TILE = (512, 1024)


class Mosaic:
    """One map of several scenes, on the first one's grid.

    Where scenes overlap, the one whose label won by the wider margin decides, and any class beats Unknown.

    Parameters
    ----------
    maps : list of LabelMap
        Of georeferenced scenes, by one model, as `cluster`, `classify` and `Model.apply` give them for a list.

    Examples
    --------
    >>> cube = hc.open_scene(SAMPLE).rio.write_crs("EPSG:32616")
    >>> maps = hc.cluster([cube[:, :, :90], cube[:, :, 60:]], 3)
    >>> hc.Mosaic(maps).labels.shape
    (145, 145)
    """

    def __init__(self, maps: Sequence[LabelMap]) -> None:
        self.maps = list(maps)
        if len({model.fingerprint for model in {result.model for result in self.maps}}) != 1:
            raise HsiclustError("A mosaic needs maps by one model, or a label would mean different things in it.")
        self.model = self.maps[0].model
        self.grid = union([own.scene.grid for own in self.maps], [own.scene.name for own in self.maps])

    @property
    def files(self) -> tuple[PathLike, ...]:
        """The inputs, which no output may replace."""
        return tuple(dict.fromkeys(file for result in self.maps for file in result.files))

    @property
    def labels(self) -> xr.DataArray:
        """The lazy (y, x) labels, with 0 for no data."""
        store, has_unknown = self._joined
        scenes = [{"scene": Path(result.scene.name).name, "light": result.light} for result in self.maps]
        return label_layer(store, self.grid, self.model, self.model.described() | {"scenes": scenes}, has_unknown)

    def write(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the map as a GeoTIFF with a colour table, and its names in a `.aux.xml` beside it."""
        write_map(self.labels, path, overwrite, self.files)

    @cached_property
    def _joined(self) -> tuple[LayerStore, bool]:
        store = LayerStore(self.grid.shape, np.dtype(np.uint16))
        unknown, has_unknown = len(self.model.values) + 1, False
        footprints = [footprint(result.scene.grid, self.grid) for result in self.maps]
        windows = tiles(self.grid.shape, _TILE)
        with task("Joining", len(windows)) as advance:
            for tile in windows:
                indexes, best = np.zeros(tile.shape, np.uint16), np.full(tile.shape, -np.inf, np.float32)
                for result, covered in zip(self.maps, footprints, strict=True):
                    part = tile.overlap(covered)
                    found = look_up_window(part, self.grid, result.scene.grid)
                    if found.inside.any():
                        own, margin = (found.pick(result.read(name, found.window)) for name in ("labels", "margin"))
                        confidence = np.full(part.shape, -np.inf, np.float32)
                        confidence[found.inside] = np.select([own == 0, own == unknown], [-np.inf, -1], margin)
                        wins = confidence > best[part.within(tile)]
                        indexes[part.within(tile)][wins] = own[wins[found.inside]]
                        best[part.within(tile)][wins] = confidence[wins]
                has_unknown |= bool((indexes == unknown).any())
                store.put(tile, indexes)
                advance(1)
        return store, has_unknown


def overlaps(maps: Sequence[LabelMap]) -> list[dict[str, Any]]:
    """Measure how well the maps of overlapping scenes agree.

    Parameters
    ----------
    maps : list of LabelMap
        By one model. Scenes without a CRS overlap nothing.

    Returns
    -------
    list of dict
        For each pair that overlaps: its "scenes", the "pixels" that were compared, and the share of those with the same
        label, its "agreement". Pixels that either map calls Unknown are not compared, and of a large overlap only a
        sample is.

    Examples
    --------
    >>> cube = hc.open_scene(SAMPLE).rio.write_crs("EPSG:32616")
    >>> hc.overlaps(hc.cluster([cube[:, :, :90], cube[:, :, 60:]], 3, spatial_scale=1))[0]["agreement"]
    1.0
    """
    found = []
    for first, second in combinations(maps, 2):
        compared = same = 0
        for window, under in shared_blocks(first.scene.grid, second.scene.grid, COMPARED_BLOCKS):
            ours = first.read("labels", window)[under.inside]
            theirs = under.pick(second.read("labels", under.window))
            both_known = (np.minimum(ours, theirs) > 0) & (np.maximum(ours, theirs) <= len(first.model.values))
            compared += int(both_known.sum())
            same += int((both_known & (ours == theirs)).sum())
        if compared:
            names = [first.scene.name, second.scene.name]
            found.append({"scenes": names, "pixels": compared, "agreement": round(same / compared, 4)})
    return found
