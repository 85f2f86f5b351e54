"""Wavelengths, widths and bad-band flags, from the many places where tools put them in a GDAL dataset."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from hsiclust.cube.bands import Bands, to_nanometres, wavelengths_in_names
from hsiclust.io.header import Header


def band_metadata(
    dataset: Any, indexes: list[int], sidecar: Header | None, paged: bool = False
) -> tuple[Bands, np.ndarray | None]:
    """The bands, and which are good. In a `paged` TIFF, the tags are the first page's and say nothing of the rest."""
    count = len(indexes)
    places = [sidecar] if sidecar else []
    if not paged:
        places = [*_exact_places(dataset, indexes), *places, _imagery_domain(dataset, indexes)]

    def first(key: str) -> np.ndarray | None:
        return next((place.numbers(key, count) for place in places if place.get(key)), None)

    centres = fwhm = None
    for place in places:
        if centres is None:
            centres, fwhm = place.wavelengths(count)
        elif fwhm is None:
            fwhm = place.wavelengths(count)[1]
    if centres is None and not paged:
        names = dataset.descriptions
        centres, _ = to_nanometres(wavelengths_in_names([names[index - 1] for index in indexes]), None, "nm")
    flags, origins = first("bbl"), first("source band")
    numbers = np.arange(1, count + 1) if paged else np.array(indexes)
    bands = Bands(numbers, centres, fwhm, None if origins is None else origins.astype(int), count)
    return bands, None if flags is None else flags != 0


def _exact_places(dataset: Any, indexes: list[int]) -> list[Header]:
    """The bands' tags, their ENVI domain, and the dataset's ENVI domain."""
    tags = _of_bands(dataset, indexes, None)
    tags["wavelength units"] = tags["wavelength units"] or _as_keys(dataset.tags()).get("wavelength units", "")
    places = tags, _of_bands(dataset, indexes, "ENVI"), _as_keys(dataset.tags(ns="ENVI"))
    return [Header(Path(dataset.name), values) for values in places]


def _imagery_domain(dataset: Any, indexes: list[int]) -> Header:
    """It comes last, since GDAL rounds it to 1 nm."""
    tags = _of_bands(dataset, indexes, "IMAGERY")
    values = {"wavelength": tags.get("central wavelength um", ""), "fwhm": tags.get("fwhm um", "")}
    return Header(Path(dataset.name), values | {"wavelength units": "um"})


def _of_bands(dataset: Any, indexes: list[int], domain: str | None) -> dict[str, str]:
    """The numbers that every band has in a domain, as a header's lists."""
    bands = [_as_keys(dataset.tags(index, ns=domain)) for index in indexes]
    shared = [key for key in bands[0] if all(re.fullmatch(r"[-+.\deE]+", band.get(key, "")) for band in bands)]
    units = {band.get("wavelength units", "") for band in bands}
    lists = {key: ",".join(band[key] for band in bands) for key in shared}
    return lists | {"wavelength units": units.pop() if len(units) == 1 else ""}


def _as_keys(tags: dict[str, str]) -> dict[str, str]:
    return {key.lower().replace("_", " "): value.strip("{} ") for key, value in tags.items()}
