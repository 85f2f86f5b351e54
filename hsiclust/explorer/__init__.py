"""The notebook widget."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hsiclust.errors import require

if TYPE_CHECKING:
    import xarray as xr

    from hsiclust.explorer.widget import Explorer, Selections
    from hsiclust.labels.opening import LabelsLike
    from hsiclust.mapping.result import LabelMap


def explore(
    cube: xr.DataArray,
    selection: Selections | None = None,
    labels: LabelsLike | None = None,
    *,
    overlay: LabelMap | LabelsLike | None = None,
) -> Explorer:
    """Show a scene beside its spectra in a notebook, and edit a selection of bands. `.selection` is the edited one.

    Args:
        cube: as from `open_scene`.
        selection: what to start from: a result of `select_bands`, or bands in any form that `--bands` takes. A dict of
            these by name, or a list of results, is shown side by side. By default, 20 bands are selected.
        labels: reference labels, as `open_labels` takes or gives them. With them, each selection shows its accuracy.
        overlay: a map to lay over the picture: a result of `cluster` or `classify`, or a file.
    """
    require("anywidget", "notebook", "The explorer")
    from hsiclust.explorer.widget import Explorer

    return Explorer(cube, selection, labels, overlay)
