"""The explorer's state, and what it does when the front end in view.js asks."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import anywidget
import traitlets
import xarray as xr

from hsiclust.choices import SELECTION_METHODS
from hsiclust.cube.screening import survey
from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.explorer import content
from hsiclust.io.band_lists import FORMAT, BandList
from hsiclust.labels.opening import LabelsLike, open_labels, place_layer, read_layer
from hsiclust.mapping.clustering.cluster import cluster
from hsiclust.mapping.result import LabelMap
from hsiclust.plots.common import png
from hsiclust.scenes.opening import CubeLike, to_cube
from hsiclust.selection.result import Selection
from hsiclust.selection.select import select_bands
from hsiclust.selection.trials import Trials

Selections = Selection | BandList | Sequence[Selection] | Mapping[str, Selection | BandList]
COUNT = 20  # bands to start from, when no selection is given
DRAWS = 10  # of training pixels, behind each accuracy
PENS = 6  # spectra at once: view.js has a colour for each


class Explorer(anywidget.AnyWidget):
    """The widget that `explore` returns.

    Attributes
    ----------
    selection : Selection
        The edited selection.
    bands : list of int
        Its band numbers. Set them to change it, or observe them.
    selections : dict
        Those shown beside it, by name.
    clusters : LabelMap or None
        The map that the Cluster button made last.
    """

    _esm = Path(__file__).with_name("view.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("view.css").read_text(encoding="utf-8")

    bands = traitlets.Any([]).tag(sync=True)
    _facts = traitlets.Dict().tag(sync=True)
    _picture = traitlets.Dict().tag(sync=True)
    _overlay = traitlets.Unicode().tag(sync=True)
    _pixels = traitlets.List(traitlets.Dict()).tag(sync=True)
    _rows = traitlets.List(traitlets.Dict()).tag(sync=True)
    _votes = traitlets.Dict().tag(sync=True)
    _accuracy = traitlets.Dict().tag(sync=True)
    _working = traitlets.Unicode().tag(sync=True)
    _problem = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        cube: CubeLike,
        selection: Selections | None,
        labels: LabelsLike | None,
        overlay: LabelMap | LabelsLike | None,
    ) -> None:
        cube = to_cube(cube)
        self.selections = named_selections(cube, selection)
        self.selection = first = next(iter(self.selections.values()))
        self.clusters: LabelMap | None = None
        self._cube, self._scene = cube, first.scene
        self._labels = None if labels is None else open_labels(labels, like=cube)
        self._trials = None if self._labels is None else Trials(self._scene, self._labels, DRAWS)
        self._map = None if overlay is None else place_layer(read_layer(overlay, cube, None))  # with Unknown
        self._worker = ThreadPoolExecutor(1)  # slow work goes here, so that clicks are still answered
        facts = {"methods": list(SELECTION_METHODS), "method": first.method, "labelled": labels is not None}
        super().__init__(_facts=content.describe_bands(first) | facts)
        self._list_selections()
        self._draw(Window(0, 0, *self._scene.shape), 0)
        self._edit_from(first)
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"Explorer(bands={self.bands})"

    def _repr_mimebundle_(self, **keywords: Any) -> Any:
        """The widget, and a still picture for viewers that cannot run it."""
        data, metadata = super()._repr_mimebundle_(**keywords) or ({}, {})
        return data | {"text/plain": repr(self), "image/png": png(self.selection.plot())}, metadata

    @traitlets.validate("bands")
    def _take_bands(self, proposal: dict[str, Any]) -> list[int]:
        bands = proposal["value"]
        if not isinstance(bands, list) or not all(isinstance(band, int) for band in bands):
            self.selection = Selection.from_bands(self._cube, bands)
        elif bands != self.selection.bands:
            self.selection = self.selection.with_bands(bands)
        return self.selection.bands

    @traitlets.observe("bands", "_rows")
    def _start_scoring(self, _: Any) -> None:
        if self._trials is not None:
            self._worker.submit(self._guarded, self._score, self._trials)

    def _score(self, trials: Trials) -> None:
        for bands in self.bands, *(row["bands"] for row in self._rows):
            key = ",".join(map(str, bands))
            if bands and key not in self._accuracy:
                score = "n/a" if self._scene.left_out.keys() & bands else f"{trials.accuracy(bands):.3f}"
                self._accuracy = self._accuracy | {key: score}

    def _guarded(self, action: Callable[..., None], *values: Any) -> None:
        """No cell is running to show an error, so the widget does."""
        try:
            action(*values)
        except HsiclustError as error:
            self._problem = str(error)
        except Exception:
            self._problem = traceback.format_exc()

    def _receive(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        actions: dict[str, Callable[..., Any]] = {
            "show_band": lambda band: self._draw(Window(*self._picture["window"]), band),
            "zoom": self._zoom,
            "show_pixel": self._show_pixel,
            "clear_pixels": lambda: setattr(self, "_pixels", []),
            "toggle": self._toggle,
            "edit_from": lambda name: self._edit_from(self.selections[name]),
            "select": lambda n, method: self._later(f"Selecting {n} bands by {method}…", self._select, n, method),
            "cluster": lambda k: self._later("Clustering…", self._cluster, k),
        }
        self._problem = ""
        self._guarded(actions[message["action"]], *message["values"])

    def _later(self, notice: str, action: Callable[..., None], *values: Any) -> None:
        def work() -> None:
            self._working = notice
            self._guarded(action, *values)
            self._working = ""

        self._worker.submit(work)

    def _draw(self, window: Window, band: int) -> None:
        picture = content.picture_of(self._scene, window, band)
        with self.hold_sync():
            self._picture = picture
            self._overlay = "" if self._map is None else content.overlay_of(self._map, window)

    def _zoom(self, top: int, left: int, height: int, width: int) -> None:
        window = Window(top, left, height, width).overlap(Window(0, 0, *self._scene.shape))
        if min(window.shape) > 0:
            self._draw(window, self._picture["band"])

    def _show_pixel(self, row: int, column: int) -> None:
        height, width = self._scene.shape
        if not (0 <= row < height and 0 <= column < width):
            return
        if not self._scene.reader(Window(row, column, 1, 1)).valid.all():
            raise HsiclustError(f"Row {row}, column {column} has no data.")
        spectrum = self._scene.cube[:, row, column].sel(band=self._scene.bands.numbers).values
        pixel = {
            "row": row,
            "column": column,
            "name": self._name_of(row, column),
            "values": content.over_all_bands(self._scene, spectrum),
            "pen": (self._pixels[-1]["pen"] + 1) % PENS if self._pixels else 0,
        }
        self._pixels = [*self._pixels, pixel][-PENS:]

    def _name_of(self, row: int, column: int) -> str:
        names = [content.name_at(layer, row, column) for layer in (self._labels, self._map) if layer is not None]
        return " · ".join(filter(None, [f"Row {row}, column {column}", *names]))

    def _toggle(self, band: int) -> None:
        self.bands = sorted({*self.bands} ^ {band})

    def _edit_from(self, selection: Selection) -> None:
        self.selection = selection
        self.bands, self._votes = selection.bands, content.votes_of(selection)

    def _list_selections(self) -> None:
        self._rows = [{"name": name, "bands": selection.bands} for name, selection in self.selections.items()]

    def _select(self, count: int, method: str) -> None:
        selection = select_bands(self._cube, count, method)
        selection.scene.release_sample()  # or memory would grow with each row
        if not any(self.bands == listed.bands for listed in self.selections.values()):
            add(self.selections, f"edited {len(self.bands)}", self.selection)  # or the edits would be lost
        add(self.selections, f"{method} {count}", selection)
        self._list_selections()
        self._edit_from(selection)

    def _cluster(self, k: int) -> None:
        self.clusters = cluster(self.selection.scene.cube.sel(band=self.bands), k)
        self._map = place_layer(read_layer(self.clusters, None, None))
        self._pixels = [pixel | {"name": self._name_of(pixel["row"], pixel["column"])} for pixel in self._pixels]
        self._overlay = content.overlay_of(self._map, Window(*self._picture["window"]))


def add(selections: dict[str, Selection], name: str, selection: Selection) -> None:
    """Add a selection without displacing other bands of the same name."""
    while name in selections and selections[name].bands != selection.bands:
        name += "'"
    selections[name] = selection


def named_selections(cube: xr.DataArray, given: Any) -> dict[str, Selection]:
    if given is None:
        given = select_bands(cube, max(min(COUNT, int(survey(cube).usable.sum())), 1))
    if isinstance(given, Mapping) and given and given.get("format") != FORMAT:
        return {str(name): on_cube(cube, each) for name, each in given.items()}
    several = isinstance(given, list | tuple) and any(isinstance(each, Selection) for each in given)
    selections: dict[str, Selection] = {}
    for each in given if several else [given]:
        selection = on_cube(cube, each)
        add(selections, f"{getattr(each, 'method', 'given')} {len(selection.bands)}", selection)
    return selections


def on_cube(cube: xr.DataArray, given: Selection | BandList) -> Selection:
    """A selection from another cube is found in this one by wavelength."""
    if not isinstance(given, Selection):
        return Selection.from_bands(cube, given)
    return given if given.scene.cube.variable is cube.variable else Selection.from_bands(cube, given.to_dict())
