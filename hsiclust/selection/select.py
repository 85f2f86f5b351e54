"""Choose some of a scene's bands."""

from __future__ import annotations

import numpy as np

from hsiclust.choices import SELECTION_METHODS, default
from hsiclust.cube.parallel import one_blas_thread
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError, check_choice, check_seed, check_whole
from hsiclust.io.band_lists import BandList
from hsiclust.scenes.opening import CubeLike
from hsiclust.selection.listed import scene_with
from hsiclust.selection.request import Choice, Request
from hsiclust.selection.result import Selection
from hsiclust.selection.statistics import Statistics
from hsiclust.selection.vote import assign


def select_bands(
    cube: CubeLike,
    n: int,
    method: str = default(SELECTION_METHODS),
    *,
    seed: int = 0,
    require_bands: BandList | None = None,
    device: str | None = None,
) -> Selection:
    """Choose `n` bands that stand for the whole spectrum, without labels.

    Parameters
    ----------
    cube : cube or path
        The scene.
    n : int
        How many bands to choose.
    method : {"dtlk", "dctl-ssc", "ssc", "opbs", "ward", "uniform"}
        How to choose them.
    seed : int
        Of the random choices.
    require_bands : band list, optional
        Bands that must be among the `n`, in any form that `open_scene` takes.
    device : str, optional
        Where "dctl-ssc" learns. By default CUDA if there is one, else the CPU.

    Returns
    -------
    Selection
        The `bands` by number, and their `wavelengths`.

    Examples
    --------
    >>> hc.select_bands(SAMPLE, 4, "uniform").bands
    [26, 76, 126, 176]
    """
    scene, listed = scene_with(cube, require_bands)
    selection = select_from(scene, n, method, seed=seed, required=tuple(listed.tolist()), device=device)
    scene.release_sample()
    return selection


def select_from(
    scene: Scene,
    n: int,
    method: str = default(SELECTION_METHODS),
    *,
    seed: int = 0,
    required: tuple[int, ...] = (),
    device: str | None = None,
) -> Selection:
    """`select_bands` on a scene that is already screened. `required` are indices in `scene.bands`."""
    check_choice("band selection method", method, SELECTION_METHODS)
    check_whole("The number of bands", n, 1)
    check_seed(seed)
    if n > len(scene.bands):
        raise HsiclustError(
            f"{scene.name}: cannot select {n} bands, as only {len(scene.bands)} are usable. "
            f"Ask for at most {len(scene.bands)}."
        )
    if len(required) > n:
        raise HsiclustError(
            f"{scene.name}: {len(required)} bands are required, but only {n} are to be selected. "
            "Require fewer, or select more."
        )
    with one_blas_thread():
        request = Request(scene, Statistics.of(scene), int(n), np.random.default_rng(seed), required, device)
        choice = _choose(request, method)
    return Selection(
        scene, request.statistics, choice, method, int(seed), sorted(scene.bands.numbers[list(required)].tolist())
    )


def _choose(request: Request, method: str) -> Choice:
    if request.count == request.band_count:
        return Choice(np.arange(request.count))
    if request.count == len(request.required):
        return Choice(np.array(request.required))
    choice = SELECTION_METHODS[method].load().choose(request)
    return choice._replace(bands=with_required(choice.bands, request.required, request.statistics.correlation))


def with_required(bands: np.ndarray, required: tuple[int, ...], correlation: np.ndarray) -> np.ndarray:
    """Put each missing required band in the place of the chosen band most like it."""
    missing = np.setdiff1d(np.array(required, int), bands)
    free = np.flatnonzero(~np.isin(bands, required))
    bands = bands.copy()
    if len(missing):
        bands[free[assign(correlation[np.ix_(missing, bands[free])])]] = missing
    return bands
