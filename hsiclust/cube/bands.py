"""What is known of a cube's bands, and finding the same bands in another file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from hsiclust.errors import HsiclustError

MATCH_NM = 5.0  # the furthest that a band may lie from a saved one, and never more than half of its width
_UNITS = {
    r"nm|nanomet(er|re)s?": 1.0,
    r"[uµμ]m|micromet(er|re)s?|microns?": 1e3,
    r"mm|millimet(er|re)s?": 1e6,
    r"cm|centimet(er|re)s?": 1e7,
    r"å|angstroms?": 0.1,
}


@dataclass(frozen=True, eq=False)
class Bands:
    """Some bands of a file. Numbers count from 1, and wavelengths and widths are in nanometres.

    `origins` are the numbers in the scene that a subset was taken from, and `total` is the file's band count.
    """

    numbers: np.ndarray
    wavelengths: np.ndarray | None = None
    fwhm: np.ndarray | None = None
    origins: np.ndarray | None = None
    total: int | None = None

    @classmethod
    def of(cls, cube: xr.DataArray) -> Self:
        def given(name: str) -> np.ndarray | None:
            return cube[name].values if name in cube.coords else None

        total = cube.attrs.get("band_count")
        return cls(cube["band"].values, given("wavelength"), given("fwhm"), given("source_band"), total and int(total))

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, positions: ArrayLike) -> "Bands":
        """The bands at these positions, counted from 0, or where a mask is true."""
        index = np.asarray(positions)

        def taken(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[index]

        return Bands(self.numbers[index], taken(self.wavelengths), taken(self.fwhm), taken(self.origins), self.total)

    def positions(self, numbers: ArrayLike) -> np.ndarray:
        """Where the bands with these numbers stand."""
        index = {number: position for position, number in enumerate(self.numbers.tolist())}
        wanted = np.ravel(numbers).tolist()
        if absent := [number for number in wanted if number not in index]:
            raise HsiclustError(f"there is no band {ranges(absent)}: the bands are {ranges(self.numbers)}.")
        return np.array([index[number] for number in wanted], int)

    def coords(self) -> dict[str, Any]:
        """These bands as xarray coordinates."""
        given = {"wavelength": self.wavelengths, "fwhm": self.fwhm, "source_band": self.origins}
        units = {"wavelength": {"units": "nm"}, "fwhm": {"units": "nm"}, "source_band": {}}
        return {"band": self.numbers} | {n: ("band", v, units[n]) for n, v in given.items() if v is not None}

    @property
    def source_numbers(self) -> np.ndarray:
        return self.numbers if self.origins is None else self.origins

    def find(self, saved: "Bands") -> np.ndarray:
        """The positions of bands that were saved from another file, in their order: by wavelength if they have any."""
        if saved.wavelengths is None:
            whole = self.origins is None and saved.origins is None
            if whole and saved.total and self.total and saved.total != self.total:
                raise HsiclustError(
                    f"it has {self.total} bands, but the saved bands are numbered in a file of {saved.total} "
                    "that had no wavelengths. Give that file's wavelengths with --wavelengths, and save them again."
                )
            return Bands(self.source_numbers).positions(saved.source_numbers)
        if self.wavelengths is None:
            raise HsiclustError("it has no wavelengths to find the saved bands by. Give them with --wavelengths.")
        distance = np.abs(saved.wavelengths[:, None] - self.wavelengths)
        same_number = saved.source_numbers[:, None] == self.source_numbers  # tells twins apart where detectors overlap
        found = (distance - 1e-6 * same_number).argmin(1)
        gap = distance[np.arange(len(found)), found]
        lacking = gap > (MATCH_NM if saved.fwhm is None else np.clip(saved.fwhm / 2, 0.5, MATCH_NM))
        order = np.argsort(gap, kind="stable")
        lacking[np.delete(order, np.unique(found[order], return_index=True)[1])] = True  # one band cannot serve twice
        if lacking.any():
            listed = ", ".join(f"{value:g}" for value in saved.wavelengths[lacking][:6])
            raise HsiclustError(
                f"it lacks {lacking.sum()} of the {len(saved)} saved wavelengths ({listed}"
                f"{', ...' if lacking.sum() > 6 else ''} nm). Use a file from the same sensor, or start anew."
            )
        return found


def ranges(numbers: Sequence[Any] | np.ndarray) -> str:
    """Band numbers in short: `3, 10-20`."""
    ordered = np.unique(numbers)
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) != 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs if len(run))


def unit_in_nm(unit: str) -> float | None:
    """The nanometres in a unit of length, if that is what the text names."""
    return next((size for names, size in _UNITS.items() if re.fullmatch(names, unit.strip(), re.IGNORECASE)), None)


def to_nanometres(
    wavelengths: np.ndarray | None, fwhm: np.ndarray | None, unit: str | None
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Wavelengths and widths in nanometres. Where the unit is unknown or impossible, values under 100 are µm."""
    unit = (unit or "").strip()
    if wavelengths is None or re.match(r"index|wavenumber|[gm]hz|cm-1", unit, re.IGNORECASE):
        return None, None
    if not (np.isfinite(wavelengths).all() and wavelengths.max() > 0):
        return None, None
    size = unit_in_nm(unit)
    if size is None and len(wavelengths) > 2 and wavelengths[0] <= 1 and (np.diff(wavelengths) == 1).all():
        return None, None  # band numbers
    if size is None or not 100 <= wavelengths.max() * size <= 1e5:
        size = 1e9 if wavelengths.max() < 1e-4 else 1e3 if wavelengths.max() < 100 else 1.0
    if fwhm is not None and not np.isfinite(fwhm).all():
        fwhm = None
    return np.round(wavelengths * size, 9), None if fwhm is None else np.round(fwhm * size, 9)


def wavelengths_in_names(names: Sequence[str | None]) -> np.ndarray | None:
    """The wavelengths in band names such as `band 2 (550.5 Nanometers)`, if every name has one."""
    found = [re.search(r"(\d{1,9}(?:\.\d*)?) ?(nm|nanomet|micro|[uµμ\ufffd]m)", name or "", re.I) for name in names]
    if not names or not all(found):
        return None
    return np.array([float(match[1]) * (1 if match[2][0] in "nN" else 1e3) for match in found if match])
