"""What the explorer shows, in forms that go to a browser as JSON."""

import base64
import io
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.image import imsave

from hsiclust.cube.bands import Bands
from hsiclust.cube.overview import composite_bands, overview, step_for, stretch, thinned
from hsiclust.cube.scene import Scene
from hsiclust.cube.windows import Window
from hsiclust.io.maps import default_colours, read_attrs
from hsiclust.plots.maps import coloured
from hsiclust.selection.result import Selection

SIZE = 512  # pixels on a picture's longer side, and bands on a side of the correlation matrix, at most


def data_url(picture: np.ndarray) -> str:
    buffer = io.BytesIO()
    imsave(buffer, picture, format="png")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def over_all_bands(scene: Scene, values: np.ndarray) -> list[float | None]:
    """The values of the bands in use, with None for each band that is left out."""
    found = dict(zip(scene.bands.numbers.tolist(), values.tolist(), strict=True))
    return [float(f"{found[band]:.6g}") if band in found else None for band in scene.cube["band"].values.tolist()]


def describe_bands(selection: Selection) -> dict[str, Any]:
    """The scene's bands: their mean, spread, noise and correlation, and why some are left out."""
    scene, statistics, every = selection.scene, selection.statistics, Bands.of(selection.scene.cube)
    mean, deviation = statistics.mean, statistics.deviation
    curves = {"mean": mean, "low": mean - deviation, "high": mean + deviation}
    curves["noise"] = 100 * np.sqrt(statistics.noise.clip(0))  # in percent of the deviation
    step = step_for(statistics.correlation.shape, SIZE)
    correlation = statistics.correlation[::step, ::step]
    return {
        "shape": scene.shape,
        "numbers": every.numbers.tolist(),
        "wavelengths": None if every.wavelengths is None else every.wavelengths.tolist(),
        "left_out": {str(band): str(why) for band, why in scene.left_out.items()},
        "correlation": {
            "numbers": scene.bands.numbers[::step].tolist(),
            "url": data_url(colormaps["RdBu_r"]((correlation + 1) / 2, bytes=True)),
            "percent": base64.b64encode((100 * correlation).round().astype(np.int8).tobytes()).decode(),
        },
    } | {name: over_all_bands(scene, values) for name, values in curves.items()}


def votes_of(selection: Selection) -> dict[str, float]:
    """The share of patches that named each band, chosen or not."""
    if selection.choice.shares is None:
        return {}
    shares = zip(selection.scene.bands.numbers.tolist(), selection.choice.shares.max(0).tolist(), strict=True)
    return {str(band): share for band, share in shares if share}


def picture_of(scene: Scene, window: Window, band: int) -> dict[str, Any]:
    """The overview of a window: one band in grey, or with band 0 the colour composite."""
    colour = composite_bands(scene)
    if band in scene.left_out:
        values = thinned(scene.cube.sel(band=band)[window.slices], SIZE)[None]
    else:
        values = overview(scene, [band] if band else colour, SIZE, window)
    return {
        "window": list(window),
        "band": band,
        "url": data_url(stretch(np.broadcast_to(values, (3, *values.shape[1:])))),
        "caption": "Bands {}, {}, {} as red, green, blue".format(*colour),
    }


def overlay_of(layer: xr.DataArray, window: Window) -> str:
    labels = thinned(layer[window.slices], SIZE)
    return data_url(coloured(labels, default_colours(np.unique(labels[labels > 0])) | layer.attrs.get("colours", {})))


def name_at(layer: xr.DataArray, row: int, column: int) -> str:
    value = int(layer.variable[row, column])
    record, names, _ = read_attrs(layer.attrs)
    word = "Cluster" if record.get("kind") == "clustering" else "Class"
    return names.get(value, f"{word} {value}") if value else ""
