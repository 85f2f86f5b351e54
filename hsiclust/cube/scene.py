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
from hsiclust.cube.blocks import LARGEST, Block, BlockReader
from hsiclust.cube.grid import grid_of
from hsiclust.cube.outliers import outlier_limits, within_limits
from hsiclust.cube.parallel import run_all
from hsiclust.cube.sampling import in_file_order
from hsiclust.cube.screening import DEAD_COLUMN, EMPTY, HOLES, Survey, by_reason, survey
from hsiclust.cube.windows import CELL, Window, tiles
from hsiclust.errors import HsiclustError

Result = TypeVar("Result")
log = logging.getLogger(__name__)


def name_of(cube: xr.DataArray) -> str:
    """What messages call a cube."""
    return cube.attrs.get("source", "The cube")


def files_of(cube: xr.DataArray) -> tuple[Path, ...]:
    """The files that a cube is read from, which no output may replace."""
    return tuple(Path(name) for name in cube.attrs.get("files", "").split("\n") if name)


class Scene:
    """What every method works on.

    Parameters
    ----------
    cube
        As from `open_scene`, or its survey.
    bands
        Use exactly these, in this order, as a saved model does. By default, those that pass the screening.
    """

    def __init__(self, cube: xr.DataArray | Survey, bands: Bands | None = None) -> None:
        surveyed = cube if isinstance(cube, Survey) else survey(cube)
        self.cube = surveyed.cube
        self.grid, self.name, self.files = grid_of(self.cube), name_of(self.cube), files_of(self.cube)
        self.left_out = surveyed.left_out if bands is None else {}
        chosen = self._usable(surveyed) if bands is None else self._needed(surveyed, bands)
        self.bands = Bands.of(self.cube).take(chosen)
        self.reader = surveyed.reader.take(chosen)

        spectra = surveyed.spectra[chosen]
        spectra = spectra[:, (np.abs(spectra) < LARGEST).all(0)]
        if not spectra.size:
            raise HsiclustError(f"{self.name} has no valid pixel: each has no data in some band. Exclude those bands.")
        self.value_range = tuple(np.quantile(spectra[:, ::8], [0.01, 0.99], method="nearest").tolist())
        self._limits = outlier_limits(spectra)
        self._sample_windows = [window for window, _ in surveyed.sample]
        self._sample_values = dict(surveyed.sample)

    def _usable(self, surveyed: Survey) -> np.ndarray:
        reasons = "; ".join(f"{ranges(numbers)} ({why})" for why, numbers in by_reason(self.left_out).items())
        if not surveyed.usable.any():
            raise HsiclustError(f"{self.name} has no usable band: {reasons}. Check its nodata value and masks.")
        if reasons:
            log.info("%s: left out bands %s", self.name, reasons)
        return np.flatnonzero(surveyed.usable)

    def _needed(self, surveyed: Survey, wanted: Bands) -> np.ndarray:
        offered = Bands.of(self.cube)
        try:
            found = offered.find(wanted)
        except HsiclustError as error:
            raise HsiclustError(f"{self.name}: {error}") from error
        numbers, faults = offered.numbers[found], surveyed.faults[found]
        if (empty := numbers[faults == EMPTY]).size:
            raise HsiclustError(f"{self.name} has no data in band {ranges(empty)}, which is needed.")
        if (holed := numbers[np.isin(faults, [HOLES, DEAD_COLUMN])]).size:
            log.warning("%s: band %s is needed, but has holes or a dead column.", self.name, ranges(holed))
        return found

    @property
    def shape(self) -> tuple[int, int]:
        return self.grid.shape

    @cached_property
    def sample(self) -> list[Block]:
        """What is fitted on, with outliers damped: the whole of a small scene, else blocks spread over its data."""

        def damped(block: Block) -> Block:
            return replace(block, values=within_limits(block.values, self._limits))

        def from_survey(window: Window) -> Block:
            return damped(self.reader.block(window, self._sample_values.pop(window)[self.reader.positions]))

        windows = self._sample_windows
        blocks = run_all(from_survey, windows) if self._sample_values else self.each(damped, windows)
        return [block for block in blocks if block.valid.any()]

    def release_sample(self) -> None:
        """Free the sample's memory. It is read again if it is needed."""
        self._sample_values.clear()
        self.__dict__.pop("sample", None)

    def each(
        self,
        function: Callable[[Block], Result],
        windows: Sequence[Window] | None = None,
        what: str = "Reading",
        reader: BlockReader | None = None,
    ) -> list[Result]:
        """`function` of small windows, by default of cells that cover the scene. Reads follow the file, on threads."""
        read = reader or self.reader
        windows = tiles(self.shape, CELL) if windows is None else windows
        return in_file_order(lambda window: function(read(window)), windows, read.region, what)
