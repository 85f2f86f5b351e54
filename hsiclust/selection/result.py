"""A selection of bands, which explains, draws and writes itself."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hsiclust.cube.bands import Bands
from hsiclust.cube.parallel import one_blas_thread
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError
from hsiclust.io.band_lists import FORMAT, BandList
from hsiclust.io.staging import PathLike
from hsiclust.io.subsets import write_cube
from hsiclust.scenes.opening import CubeLike
from hsiclust.scenes.resampling import resampled
from hsiclust.scenes.steps import with_files
from hsiclust.selection.listed import scene_with
from hsiclust.selection.request import Choice
from hsiclust.selection.statistics import Statistics
from hsiclust.spectra.responses import Responses
from hsiclust.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hsiclust.selection.count import CountCurve
    from hsiclust.selection.supervised import Confusion

RUNNERS_UP = 3
_FEWEST_VOTES = 0.05  # a smaller share makes no band a substitute


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """Some of a scene's bands, as `select_bands` and `Selection.from_bands` give them.

    Every list here has an entry for each band, in the order of `bands`.

    Attributes
    ----------
    scene : Scene
        The screened scene. `statistics` and `choice` run over its usable bands.
    method, seed, required
        How the bands were chosen.
    width : float or None
        If filters were chosen, their width in nanometres. `bands` are then those that they are centred on.
    curve : CountCurve or None
        For `n="auto"`, the share of the variance that each of the `counts` of bands leaves `unexplained`.
    confusions : list of Confusion, or None
        If labels were given, the pairs of classes that these bands still confuse, worst first.

    Examples
    --------
    >>> selection = hc.Selection.from_bands(SAMPLE, "665nm, 30, 50")
    >>> selection.bands
    [28, 30, 50]
    >>> selection.write("subset.tif")
    """

    scene: Scene
    statistics: Statistics
    choice: Choice
    method: str
    seed: int | None = None
    required: list[int] = field(default_factory=list)
    width: float | None = None
    curve: CountCurve | None = None
    confusions: list[Confusion] | None = None
    other_files: tuple[PathLike, ...] = ()  # that were read, besides the scene's

    @classmethod
    def from_bands(cls, cube: CubeLike, bands: BandList) -> Self:
        """A selection of your own bands, in any form that `--bands` takes. Its method is "manual"."""
        scene, listed = scene_with(cube, bands)
        if not len(listed):
            raise HsiclustError(f"{scene.name}: a selection needs at least one band.")
        with one_blas_thread():
            return cls(scene, Statistics.of(scene), Choice(listed), "manual")

    def with_bands(self, numbers: list[int]) -> Selection:
        """Other bands of the same scene. It is not read again, unless one of them had been left out."""
        if len(numbers) and set(numbers) <= set(self.scene.bands.numbers.tolist()):
            return Selection(
                self.scene, self.statistics, Choice(self.scene.bands.positions(np.unique(numbers))), "manual"
            )
        return Selection.from_bands(self.scene.cube, numbers)

    @property
    def bands(self) -> list[int]:
        """The file's band numbers, from 1, ascending."""
        return self._chosen.numbers.tolist()

    @property
    def wavelengths(self) -> list[float] | None:
        """Centres in nanometres, if the file gives them."""
        return None if self._chosen.wavelengths is None else self._chosen.wavelengths.tolist()

    @property
    def fwhm(self) -> list[float] | None:
        """Widths in nanometres: the filters', or else the bands' if the file gives them."""
        if self.width:
            return [self.width] * len(self.bands)
        return None if self._chosen.fwhm is None else self._chosen.fwhm.tolist()

    @property
    def votes(self) -> list[float] | None:
        """The share of the image patches that preferred each band for its place. None for a method without a vote."""
        shares = self.choice.shares
        return None if shares is None else shares[self._order, self._indices].tolist()

    @property
    def ranges(self) -> list[tuple[int, int]]:
        """The first and last band that each stands for. Together they cover the usable bands."""
        numbers = self.scene.bands.numbers
        return [(int(numbers[run[0]]), int(numbers[run[-1]])) for run in self._runs]

    @property
    def runners_up(self) -> list[list[int]]:
        """Up to three substitutes for each, best first: those with votes, then the most alike in its range."""
        found = []
        for place, band, run in zip(self._order, self._indices, self._runs, strict=True):
            alike = self.statistics.correlation[band]
            votes = np.zeros_like(alike) if self.choice.shares is None else self.choice.shares[place]
            votes = np.where(votes >= _FEWEST_VOTES, votes, 0)
            rivals = np.setdiff1d(np.r_[run, np.flatnonzero(votes)], self._indices)
            best = rivals[np.lexsort((-alike[rivals], -votes[rivals]))[:RUNNERS_UP]]
            found.append(self.scene.bands.numbers[best].tolist())
        return found

    @property
    def files(self) -> tuple[PathLike, ...]:
        """The files that were read, which no output may replace."""
        return (*self.scene.files, *self.other_files)

    def to_dict(self) -> dict[str, Any]:
        """What `select-bands --json` prints. `bands=` and `--bands` read it back, by wavelength if it has any."""
        origins = self._chosen.origins
        return {
            "format": FORMAT,
            "bands": self.bands,
            "wavelengths": self.wavelengths,
            "fwhm": self.fwhm,
            "votes": self.votes,
            "ranges": [list(ends) for ends in self.ranges],
            "runners_up": self.runners_up,
            "required": self.required,
            "curve": self.curve and {name: values.tolist() for name, values in self.curve._asdict().items()},
            "confusions": self.confusions and [confusion._asdict() for confusion in self.confusions],
            "source_bands": None if origins is None else origins.tolist(),
            "band_count": self._chosen.total,
            "method": self.method,
            "seed": self.seed,
            "version": __version__,
        }

    def write(self, path: PathLike, overwrite: bool = False) -> None:
        """Copy the bands to a `.tif` or `.hdr` as they are stored, with their type, nodata and scale.

        Of a selection of filters, write what they would measure.
        """
        cube = self.scene.cube.sel(band=self.bands)
        if self.width:
            cube = resampled(self.scene.cube, Responses(np.array(self.wavelengths), np.array(self.fwhm)))
        write_cube(with_files(cube, tuple(map(Path, self.other_files))), path, overwrite, as_stored=not self.width)

    def plot(self) -> Figure:
        """The mean spectrum and its spread, the noise, the bands left out, the chosen bands, any votes and curve."""
        from hsiclust.plots.bands import Spectrum, plot_bands

        every, statistics = Bands.of(self.scene.cube), self.statistics
        usable = every.positions(self.scene.bands.numbers)

        def spread(values: np.ndarray) -> np.ndarray:
            full = np.full(len(every), np.nan)
            full[usable] = values
            return full

        noise = statistics.deviation * np.sqrt(statistics.noise)
        spectrum = Spectrum(
            every.numbers, every.wavelengths, *map(spread, (statistics.mean, statistics.deviation, noise))
        )
        votes = None if self.choice.shares is None else spread(self.choice.shares.max(0))
        kind = f"filters of {self.width:g} nm for" if self.width else "bands of"
        title = f"{len(self.bands)} {kind} {Path(self.scene.name).name} ({self.method})"
        return plot_bands(spectrum, usable[self._indices], votes, title, self.width, self.curve)

    def __repr__(self) -> str:
        return f"Selection(method={self.method!r}, bands={self.bands})"

    def _repr_png_(self) -> bytes:
        from hsiclust.plots.common import png

        return png(self.plot())

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(self.scene.bands.numbers[self.choice.bands])

    @cached_property
    def _indices(self) -> np.ndarray:
        return self.choice.bands[self._order]

    @cached_property
    def _chosen(self) -> Bands:
        return self.scene.bands.take(self._indices)

    @cached_property
    def _runs(self) -> list[np.ndarray]:
        """Split the bands between each two chosen ones where they come to correlate better with the second."""
        ascending = np.argsort(self.scene.bands.numbers)
        places = np.flatnonzero(np.isin(ascending, self._indices))
        correlation, cuts = self.statistics.correlation, []
        for low, high in pairwise(places):
            between = ascending[low + 1 : high]
            lead = correlation[ascending[low], between] - correlation[ascending[high], between]
            cuts.append(low + 1 + int(np.r_[0, lead.cumsum()].argmax()))
        return np.split(ascending, cuts)
