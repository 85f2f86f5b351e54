"""Saving a cube."""

from __future__ import annotations

from hsiclust.io.staging import PathLike
from hsiclust.io.subsets import write_cube
from hsiclust.scenes.opening import CubeLike, to_cube


def write_scene(cube: CubeLike, path: PathLike, overwrite: bool = False) -> None:
    """Write a cube's values as float32, with its grid and band metadata.

    Parameters
    ----------
    cube : cube or path
        The scene. It is streamed, so it may be larger than memory.
    path : path
        A GeoTIFF (`.tif`), or an ENVI header (`.hdr`) whose binary becomes `.img`.
    overwrite : bool
        Replace an existing file. An input is never replaced.

    Returns
    -------
    None

    Examples
    --------
    >>> hc.write_scene(hc.open_scene(SAMPLE, bands="10-12"), "three.tif")
    >>> hc.open_scene("three.tif").shape
    (3, 145, 145)
    """
    write_cube(to_cube(cube), path, overwrite)
