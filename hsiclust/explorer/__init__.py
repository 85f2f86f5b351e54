"""The notebook widget."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hsiclust.errors import require

if TYPE_CHECKING:
    from hsiclust.explorer.widget import Explorer, Selections
    from hsiclust.labels.opening import LabelsLike
    from hsiclust.mapping.result import LabelMap
    from hsiclust.scenes.opening import CubeLike


def explore(
    cube: CubeLike,
    selection: Selections | None = None,
    labels: LabelsLike | None = None,
    *,
    overlay: LabelMap | LabelsLike | None = None,
) -> Explorer:
    """Show a scene beside its spectra in a notebook, and edit a selection of bands.

    Parameters
    ----------
    cube : cube or path
        The scene.
    selection : Selection or band list, optional
        What to start from. A dict of these by name, or a list of results, is shown side by side. By default, 20 bands
        are selected.
    labels : labels or path, optional
        Reference labels. With them, each selection shows its accuracy.
    overlay : map or path, optional
        A map to lay over the picture.

    Returns
    -------
    Explorer
        The widget. Its `selection` is the edited one.

    Examples
    --------
    >>> hc.explore(SAMPLE, [10, 30, 50])
    Explorer(bands=[10, 30, 50])
    """
    require("anywidget", "notebook", "The explorer")
    from hsiclust.explorer.widget import Explorer

    return Explorer(cube, selection, labels, overlay)
