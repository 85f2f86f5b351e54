"""A cube made ready for analysis: bands screened, pixels masked, and a bounded sample in memory."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands, ranges
from hsiclust.cube.grid import Window, grid_of, tiles
from hsiclust.cube.masks import Block, BlockReader, plausible_limits
from hsiclust.cube.parallel import one_blas_thread, run_all
from hsiclust.cube.sampling import in_file_order
from hsiclust.cube.screening import DEAD_COLUMN, EMPTY, HOLES, survey
from hsiclust.cube.view import view_of
from hsiclust.errors import HsiclustError
from hsiclust.scenes.opening import checked_cube

Result = TypeVar("Result")
CELL = (32, 256)  # pixels that reach the mathematics together: a few megabytes, so that they stay in the cache
log = logging.getLogger(__name__)


class Screening:
    """The verdict on a cube's bands. `left_out` says why, by band number; bands that the user named stay in."""

    def __init__(self, cube: xr.DataArray) -> None:
        self.cube = checked_cube(cube)
        self.view, self.positions = view_of(self.cube)
        source = self.view.source
        good = np.ones(len(source.bands), bool) if source.good is None else source.good.copy()
        good[self.positions] = self.cube["good"].values
        with one_blas_thread():
            self.survey = survey(self.view, good)
        self.faults = self.survey.faults[self.positions]
        named = self.cube["named"].values if "named" in self.cube.coords else False
        self.usable = (self.faults == "") | (named & (self.faults != EMPTY))

    @property
    def left_out(self) -> dict[int, str]:
        return dict(zip(self.cube["band"].values[~self.usable].tolist(), self.faults[~self.usable], strict=True))


def by_reason(left_out: dict[int, str]) -> dict[str, list[int]]:
    return {why: [band for band in left_out if left_out[band] == why] for why in dict.fromkeys(left_out.values())}


class Scene:
    """What every method works on.

    Args:
        cube: as from `open_scene`.
        bands: use exactly these, in this order, as a saved model does. By default, those that pass the screening.
    """

    def __init__(self, cube: xr.DataArray | Screening, bands: Bands | None = None) -> None:
        screening = cube if isinstance(cube, Screening) else Screening(cube)
        self.cube, self.grid = screening.cube, grid_of(screening.cube)
        self.name: str = self.cube.attrs.get("source", "The cube")
        self.files = tuple(map(Path, self.cube.attrs.get("files", ())))
        self.left_out = screening.left_out if bands is None else {}
        offered = Bands.of(self.cube)
        chosen = np.flatnonzero(screening.usable) if bands is None else self._find(offered, bands, screening.faults)
        self.bands = offered.take(chosen)
        reasons = "; ".join(f"{ranges(numbers)} ({why})" for why, numbers in by_reason(self.left_out).items())
        if not len(chosen):
            raise HsiclustError(f"{self.name} has no usable band: {reasons}. Check its nodata value and masks.")
        if reasons:
            log.info("%s: left out bands %s", self.name, reasons)

        found, used = screening.survey, screening.positions[chosen]
        spectra = found.spectra[used]
        spectra = spectra[:, np.isfinite(spectra).all(0)]
        if not spectra.size:
            raise HsiclustError(f"{self.name} has no valid pixel: each has no data in some band. Exclude those bands.")
        self.reader = BlockReader(screening.view, used, np.flatnonzero(found.faults == ""), plausible_limits(spectra))
        self.value_range = tuple(np.quantile(spectra[:, ::8], [0.01, 0.99], method="nearest").tolist())
        self._windows = [window for window, _ in found.sample]
        self._unmasked = dict(found.sample)

    def _find(self, offered: Bands, wanted: Bands, faults: np.ndarray) -> np.ndarray:
        try:
            found = offered.find(wanted)
        except HsiclustError as error:
            raise HsiclustError(f"{self.name}: {error}") from error
        if (empty := found[faults[found] == EMPTY]).size:
            raise HsiclustError(f"{self.name} has no data in band {ranges(offered.numbers[empty])}, which is needed.")
        if (holed := found[np.isin(faults[found], [HOLES, DEAD_COLUMN])]).size:
            log.warning(
                "%s: band %s is needed, but has holes or a dead column.", self.name, ranges(offered.numbers[holed])
            )
        return found

    @property
    def shape(self) -> tuple[int, int]:
        return self.grid.shape

    @cached_property
    def sample(self) -> list[Block]:
        """The whole of a small scene, or else blocks spread over where there is data. The seed plays no part."""

        def block(window: Window) -> Block:
            return self.reader.block(window, self._unmasked.pop(window)[self.reader.used])

        blocks = run_all(block, self._windows) if self._unmasked else self.each(lambda block: block, self._windows)
        return [found for found in blocks if found.valid.any()]

    def release_sample(self) -> None:
        """Free the sample's memory. It is read again if it is needed."""
        self._unmasked.clear()
        self.__dict__.pop("sample", None)

    def pixels(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Up to `count` valid (pixel, band) spectra, drawn from the sample without replacement."""
        places = [np.flatnonzero(block.valid) for block in self.sample]
        starts = np.cumsum([0, *map(len, places)])
        drawn = np.sort(random.choice(starts[-1], min(count, starts[-1]), replace=False))
        parts = np.split(drawn, np.searchsorted(drawn, starts[1:-1]))
        spectra = [
            block.values.reshape(len(block.values), -1).take(own[part - start], 1).T
            for block, own, part, start in zip(self.sample, places, parts, starts, strict=False)
        ]
        return np.concatenate(spectra)[random.permutation(len(drawn))]

    def read(self, window: Window) -> Block:
        (block,) = self.reader.read_each([window])
        return block

    def only(self, positions: Sequence[int] | np.ndarray) -> BlockReader:
        """A reader of some of the bands in use."""
        return replace(self.reader, used=self.reader.used[positions], limits=self.reader.limits[:, positions])

    def each(
        self,
        function: Callable[[Block], Result],
        windows: Sequence[Window] | None = None,
        what: str = "Reading",
        reader: BlockReader | None = None,
    ) -> list[Result]:
        """`function` of small windows, by default of cells that cover the scene. Reads follow the file, on threads."""
        read = (reader or self.reader).read_each
        windows = tiles(self.shape, CELL) if windows is None else windows
        return in_file_order(self.reader.view, CELL, windows, lambda group: list(map(function, read(group))), what)
