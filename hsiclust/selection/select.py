"""Choose some of a scene's bands."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from hsiclust.choices import SELECTION_METHODS, default
from hsiclust.cube.parallel import one_blas_thread
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError, check_choice, check_seed, check_whole
from hsiclust.io.band_lists import BandList
from hsiclust.scenes.opening import CubeLike
from hsiclust.selection.count import count_curve
from hsiclust.selection.filters import Filters, filters_for, width_in_nm
from hsiclust.selection.listed import scene_with
from hsiclust.selection.request import Choice, Request
from hsiclust.selection.result import Selection
from hsiclust.selection.statistics import Statistics
from hsiclust.selection.vote import assign

if TYPE_CHECKING:
    import xarray as xr

    from hsiclust.labels.class_map import ClassMapLike
    from hsiclust.labels.opening import LabelsLike


def select_bands(
    cube: CubeLike,
    n: int | Literal["auto"],
    method: str = default(SELECTION_METHODS),
    *,
    seed: int = 0,
    require_bands: BandList | None = None,
    width: float | str | None = None,
    train: LabelsLike | None = None,
    train_field: str | None = None,
    class_map: ClassMapLike | None = None,
    device: str | None = None,
) -> Selection:
    """Choose `n` bands that stand for the whole spectrum, or that tell your classes apart.

    Parameters
    ----------
    cube : cube or path
        The scene.
    n : int or "auto"
        How many bands to choose. "auto" takes as many as still add to the signal, and at most 30.
    method : {"dtlk", "dctl-ssc", "ssc", "opbs", "ward", "uniform", "logdet"}
        How to choose them without labels.
    seed : int
        Of the random choices.
    require_bands : band list, optional
        Bands that must be among the `n`, in any form that `open_scene` takes.
    width : float or str, optional
        Choose Gaussian filters of this full width at half maximum, in nanometres or as in "20nm".
    train : labels or path, optional
        Choose for these classes, starting from the bands of `method`. As for `open_labels`.
    train_field, class_map : optional
        As `field` and `class_map` of `open_labels`.
    device : str, optional
        Where "dctl-ssc" learns. By default CUDA if it works, else the CPU.

    Returns
    -------
    Selection
        The `bands` by number, and their `wavelengths`.

    Examples
    --------
    >>> hc.select_bands(SAMPLE, 4, "uniform").bands
    [26, 76, 126, 176]
    >>> hc.select_bands(SAMPLE, 3, width="40nm", train=SAMPLE_LABELS).fwhm
    [40.0, 40.0, 40.0]
    """
    nanometres = None if width is None else width_in_nm(width)
    if train is None and (train_field is not None or class_map is not None):
        raise HsiclustError("A class column or class map needs labels to apply to. Give --train too.")
    scene, listed = scene_with(cube, require_bands)
    layer = None
    if train is not None:
        from hsiclust.labels.opening import open_labels  # slow to import

        layer = open_labels(train, scene.grid, train_field, class_map)
    required = tuple(listed.tolist())
    selection = select_from(
        scene, n, method, seed=seed, required=required, width=nanometres, layer=layer, device=device
    )
    scene.release_sample()
    return selection


def select_from(
    scene: Scene,
    n: int | Literal["auto"],
    method: str = default(SELECTION_METHODS),
    *,
    seed: int = 0,
    required: tuple[int, ...] = (),
    width: float | None = None,
    layer: xr.DataArray | None = None,
    device: str | None = None,
) -> Selection:
    """`select_bands` on a scene that is already screened. `required` are indices in `scene.bands`."""
    check_choice("band selection method", method, SELECTION_METHODS)
    check_seed(seed)
    is_auto = isinstance(n, str) and n == "auto"
    if not is_auto:
        check_whole('The number of bands, unless it is "auto",', n, 1)
    random = np.random.default_rng(seed)
    with one_blas_thread():
        measured = Statistics.of(scene)
        filters = None if width is None else filters_for(scene, measured, width)
        statistics = measured.through(filters.response) if filters else measured
        fixed = _among_filters(scene, required, filters) if filters else required
        curve = count_curve(statistics, fixed) if is_auto else None
        request = Request(scene, statistics, curve.enough if curve else int(n), random, fixed, device, filters)
        _check_count(request)
        choice = _choose(request, method)
        numbers = sorted(scene.bands.numbers[list(required)].tolist())
        selection = Selection(scene, measured, choice, method, int(seed), numbers, width, curve)
        if layer is not None:
            selection = _for_classes(selection, request, layer)
    return replace(selection, choice=_among_bands(selection.choice, filters)) if filters else selection


def _check_count(request: Request) -> None:
    name, count, usable = request.scene.name, request.count, request.band_count
    if count > usable:
        raise HsiclustError(
            f"{name}: cannot select {count} {'filters' if request.filters else 'bands'}, as only {usable} are usable. "
            f"Ask for at most {usable}."
        )
    if len(request.required) > count:
        raise HsiclustError(
            f"{name}: {len(request.required)} bands are required, but only {count} are to be selected. "
            "Require fewer, or select more."
        )


def _choose(request: Request, method: str) -> Choice:
    if request.count == request.band_count:
        return Choice(np.arange(request.count))
    if request.count == len(request.required):
        return Choice(np.array(request.required))
    choice = SELECTION_METHODS[method].load().choose(request)
    return choice._replace(bands=with_required(choice.bands, request.required, request.statistics.correlation))


def _for_classes(unlabelled: Selection, request: Request, layer: xr.DataArray) -> Selection:
    from hsiclust.selection.supervised import choose_for_classes, read_training  # slow to import

    response = request.filters.response if request.filters else None
    training = read_training(request.scene, layer, response, request.random)
    bands, confusions = choose_for_classes(training, unlabelled.choice.bands, request.required, request.random)
    label_files = tuple(layer.attrs["files"])
    return replace(
        unlabelled, choice=Choice(bands), method="supervised", confusions=confusions, other_files=label_files
    )


def _among_filters(scene: Scene, required: tuple[int, ...], filters: Filters) -> tuple[int, ...]:
    """The places among the filters of those that are centred on the required bands."""
    places = {band: place for place, band in enumerate(filters.centres.tolist())}
    if lacking := [band for band in required if band not in places]:
        raise HsiclustError(
            f"{scene.name}: its usable bands cannot simulate a filter of that width on the required band "
            f"{scene.bands.numbers[lacking[0]]}. Require another band, or change the width."
        )
    return tuple(places[band] for band in required)


def _among_bands(choice: Choice, filters: Filters) -> Choice:
    """A choice of filters, as one of the bands that they are centred on."""
    if choice.shares is None:
        return Choice(filters.centres[choice.bands])
    shares = np.zeros((len(choice.bands), filters.response.shape[1]))
    shares[:, filters.centres] = choice.shares
    return Choice(filters.centres[choice.bands], shares)


def with_required(bands: np.ndarray, required: tuple[int, ...], correlation: np.ndarray) -> np.ndarray:
    """Put each missing required band in the place of the chosen band most like it."""
    missing = np.setdiff1d(np.array(required, int), bands)
    free = np.flatnonzero(~np.isin(bands, required))
    bands = bands.copy()
    if len(missing):
        bands[free[assign(correlation[np.ix_(missing, bands[free])])]] = missing
    return bands
