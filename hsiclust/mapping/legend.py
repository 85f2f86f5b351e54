"""From a model's indexes to a map's labels, with their names and colours, and Unknown."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from hsiclust.cube.grid import Grid
from hsiclust.cube.lazy import lazy_layer
from hsiclust.cube.windows import Window
from hsiclust.io.maps import MAX_LABEL, layer_attrs, layer_encoding
from hsiclust.mapping.store import LayerStore

if TYPE_CHECKING:
    from hsiclust.mapping.model import Model

UNKNOWN_NAME, UNKNOWN_COLOUR = "Unknown", (0, 0, 0)


def unknown_label(model: "Model") -> int:
    """255, or in a 16-bit map the highest label that no class has."""
    if model.values.max() < 255:
        return 255
    return max(set(range(MAX_LABEL + 1)) - set(model.values.tolist()))


def label_layer(
    indexes: LayerStore, grid: Grid, model: "Model", record: dict[str, Any], has_unknown: bool
) -> xr.DataArray:
    """The lazy labels of some stored indexes, which count from 1 and end with Unknown."""
    names, colours, unknown = model.names, model.colours, 0
    if has_unknown:
        unknown = unknown_label(model)
        names, colours = names | {unknown: UNKNOWN_NAME}, colours | {unknown: UNKNOWN_COLOUR}
        record = record | {"unknown": unknown}
    values = np.array([0, *model.values.tolist(), unknown])
    values = values.astype(np.uint8 if values.max() < 256 else np.uint16)
    labels = lazy_layer(grid, values.dtype, partial(_read, indexes, values), layer_attrs(record, names, colours))
    labels.encoding |= layer_encoding(record)
    return labels


def _read(indexes: LayerStore, values: np.ndarray, window: Window) -> np.ndarray:
    return values[indexes.read(window)]
