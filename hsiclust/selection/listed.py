"""Bands that the user lists: those that a selection must hold, or a whole selection of their own."""

from collections.abc import Sized

import numpy as np

from hsiclust.cube.bands import Bands
from hsiclust.cube.scene import Scene, name_of
from hsiclust.errors import HsiclustError
from hsiclust.io.band_lists import BandList, choose, resolve
from hsiclust.scenes.opening import CubeLike, to_cube


def scene_with(given: CubeLike, listed: BandList | None) -> tuple[Scene, np.ndarray]:
    """The screened scene, and the listed bands' indices in it. A band named by number stays in if it holds data."""
    cube = to_cube(given)
    if listed is None or (isinstance(listed, Sized) and not isinstance(listed, str) and not len(listed)):
        return Scene(cube), np.zeros(0, int)
    try:
        named = choose(listed, Bands.of(cube))[1]
    except HsiclustError as error:
        raise HsiclustError(f"{name_of(cube)}: {error}") from error
    kept = named | cube["named"].values if "named" in cube.coords else named
    scene = Scene(cube.assign_coords(named=("band", kept)))
    if empty := sorted(scene.left_out.keys() & set(cube["band"].values[named].tolist())):
        raise HsiclustError(f"{scene.name}: band {empty[0]} holds no data. Take it off the list.")
    try:
        numbers = resolve(listed, scene.bands)
    except HsiclustError as error:
        raise HsiclustError(f"{scene.name}, among its usable bands: {error}") from error
    if not len(numbers):
        raise HsiclustError(f"{scene.name}: the list holds no usable band. Name a band by its number to keep it.")
    return scene, scene.bands.positions(numbers)
