"""Compare band selections on a scene with labels."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hsiclust.choices import SELECTION_METHODS
from hsiclust.cube.bands import Bands
from hsiclust.cube.scene import Scene
from hsiclust.errors import HsiclustError, check_choice, check_whole, require
from hsiclust.io.band_lists import BandList, files_named
from hsiclust.io.staging import PathLike, write_csv
from hsiclust.labels.class_map import ClassMapLike
from hsiclust.labels.opening import LabelsLike, open_labels
from hsiclust.progress import task
from hsiclust.scenes.opening import CubeLike, to_cube
from hsiclust.scenes.resampling import resampled
from hsiclust.selection.listed import scene_with
from hsiclust.selection.select import select_from
from hsiclust.selection.trials import Trials
from hsiclust.spectra.responses import Responses, responses_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL_BANDS = "all bands"
USUAL_COUNTS = (10, 20, 30)
USUAL_METHODS = tuple(method for method in SELECTION_METHODS if method != "dctl-ssc")
SCORES = ("oa", "aa", "kappa")


@dataclass(frozen=True, eq=False)
class Entry:
    """One list of bands, with the (draws, 3) OA, AA and kappa that it gave."""

    name: str
    bands: list[int]
    spatial: np.ndarray  # by the composite kernel
    spectral: np.ndarray  # by the spectra alone
    wavelengths: list[float] | None = None
    is_sensor: bool = False  # its `bands` then count among the sensor's, not the scene's

    def summary(self) -> dict[str, float]:
        """Means and deviations over the draws: "oa", "oa_std", ..., "spectral_oa", "spectral_oa_std", ..."""
        return {
            prefix + score + suffix: float(statistic(draws))
            for prefix, table in (("", self.spatial), ("spectral_", self.spectral))
            for score, draws in zip(SCORES, table.T, strict=True)
            for suffix, statistic in (("", np.mean), ("_std", np.std))
        }


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How well each list of bands classifies a scene. The last entry is for all usable bands."""

    entries: tuple[Entry, ...]
    n_training: int  # pixels in a draw
    n_test: int
    scene: str
    files: tuple[PathLike, ...]

    @property
    def basis(self) -> str:
        draws = len(self.entries[0].spatial)
        return (
            f"Mean ± deviation over {draws} draw{'s' * (draws > 1)} of {self.n_training:,} training and "
            f"{self.n_test:,} test pixels from the same fields"
        )

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Titles and rows to show. The first score is the one to choose by: spatial features hide the differences."""
        names = ("OA", "AA", "kappa")
        rows = []
        for entry in self.entries:
            scores = (f"{draws.mean():.3f} ± {draws.std():.3f}" for draws in (*entry.spectral.T, *entry.spatial.T))
            rows.append([entry.name, str(len(entry.bands)), *scores])
        return [
            "selection",
            "bands",
            *(f"spectra-only {name}" for name in names),
            *(f"spatial {name}" for name in names),
        ], rows

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        results = [
            {
                "name": entry.name,
                "count": len(entry.bands),
                **entry.summary(),
                "bands": None if entry.is_sensor else entry.bands,
                "wavelengths": entry.wavelengths,
            }
            for entry in self.entries
        ]
        sizes = {"draws": len(self.entries[0].spatial), "n_training": self.n_training, "n_test": self.n_test}
        return sizes | {"results": results}

    def write(self, path: PathLike, overwrite: bool = False) -> None:
        """Write a CSV row for each entry. Its bands, apart by spaces, are a list that `--bands` takes."""
        results = self.to_dict()["results"]
        for row in results:
            row["bands"] = " ".join(map(str, row["bands"] or []))
            row["wavelengths"] = " ".join(f"{centre:g}" for centre in row["wavelengths"] or [])
        rows = ([round(cell, 6) if isinstance(cell, float) else cell for cell in row.values()] for row in results)
        write_csv(path, [list(results[0]), *rows], overwrite, self.files)

    def plot(self) -> Figure:
        """OA against the number of bands, without spatial features and with, and where the bands lie."""
        from hsiclust.plots.comparison import plot_comparison

        return plot_comparison(
            [entry.name for entry in self.entries],
            np.array([len(entry.bands) for entry in self.entries]),
            np.array([[entry.spectral[:, 0], entry.spatial[:, 0]] for entry in self.entries]),
            Path(self.scene).name,
            self.basis,
            [entry.wavelengths for entry in self.entries],
        )

    def _repr_png_(self) -> bytes:
        from hsiclust.plots.common import png

        return png(self.plot())

    def __repr__(self) -> str:
        lines = (f"{row[0]}, {row[1]} bands: spectra-only OA {row[2]}, spatial {row[5]}" for row in self.table()[1])
        return "\n".join([*lines, self.basis])


def compare_bands(
    cube: CubeLike,
    reference: LabelsLike,
    n: int | Iterable[int] | None = None,
    methods: str | Iterable[str] = USUAL_METHODS,
    selections: Mapping[str, BandList] | None = None,
    *,
    sensor: str | PathLike | Iterable[str | PathLike] = (),
    draws: int = 100,
    per_class: int = 15,
    reference_field: str | None = None,
    class_map: ClassMapLike | None = None,
    device: str | None = None,
    seed: int = 0,
) -> Comparison:
    """Select bands without the labels, then classify from each selection with KSRC, on the same draws of labels.

    Parameters
    ----------
    cube : cube or path
        The scene.
    reference : labels or path
        As for `open_labels`.
    n : int or list of int, optional
        How many bands each method selects. By default 10, 20 and 30, as far as the scene has more.
    methods : str or list of str
        Those of `select_bands`. By default all that need no torch.
    selections : dict, optional
        Your own band lists, by name.
    sensor : str, path or list of them, optional
        Also score the scene as these would measure it, at their bands' real widths. Each is a sensor's name, such as
        "sentinel-2a", a table of filters or another scene, as for `resample`.
    draws : int
        How many times training pixels are drawn.
    per_class : int
        Training pixels of each class in a draw, and never more than half of the class.
    reference_field, class_map : optional
        As `field` and `class_map` of `open_labels`.
    device : str, optional
        As for `select_bands`.
    seed : int
        Of the selections and the draws.

    Returns
    -------
    Comparison
        With an entry for each selection, and a last one for all bands.

    Examples
    --------
    >>> table = hc.compare_bands(SAMPLE, SAMPLE_LABELS, 5, "uniform", draws=2)
    >>> [entry.name for entry in table.entries]
    ['uniform', 'all bands']
    """
    methods = list(dict.fromkeys([methods] if isinstance(methods, str) else methods))
    sensors = _sensors(sensor)
    _check_names(methods, [*sensors], selections or {})
    scene = Scene(to_cube(cube))
    usable = scene.bands.numbers.tolist()
    sizes = _counts(n, scene)
    own = {name: _own_bands(scene, name, listed) for name, listed in (selections or {}).items()}
    simulated = {name: _simulated(scene, responses) for name, responses in sensors.items()}
    widened = scene
    if extra := set().union(*own.values()) - set(usable):  # left out by the screening, but named by number
        offered = Bands.of(scene.cube)
        widened = Scene(scene.cube, offered.take(np.isin(offered.numbers, [*usable, *extra])))
    layer = open_labels(reference, scene.grid, reference_field, class_map)
    trials, entries = Trials(widened, layer, draws, per_class, seed), []
    with task("Comparing", len(methods) * len(sizes) + len(own) + len(sensors) + 1) as advance:

        def judge(name: str, bands: list[int], source: Scene = widened) -> None:
            is_sensor = source is not widened
            own_trials = trials.on(source) if is_sensor else trials
            scores = own_trials.scores(bands, spatial=True), own_trials.scores(bands)
            centres = source.bands.take(source.bands.positions(bands)).wavelengths
            entries.append(Entry(name, bands, *scores, None if centres is None else centres.tolist(), is_sensor))
            advance(1)

        for count in sizes:
            for method in methods:
                judge(method, select_from(scene, count, method, seed=seed, device=device).bands)
        for name, bands in own.items():
            judge(name, bands)
        for name, source in simulated.items():
            judge(name, source.bands.numbers.tolist(), source)
        judge(ALL_BANDS, usable)
    lists = (path for listed in (selections or {}).values() for path in files_named(listed))
    files = (*scene.files, *layer.attrs["files"], *lists, *(path for each in sensors.values() for path in each.files))
    return Comparison(tuple(entries), trials.n_training, trials.n_test, scene.name, files)


def _sensors(given: str | PathLike | Iterable[str | PathLike]) -> dict[str, Responses]:
    """The responses of each sensor, by what the user called it."""
    targets = [given] if isinstance(given, str | os.PathLike) else list(given)
    if not all(isinstance(target, str | os.PathLike) for target in targets):
        raise HsiclustError('Give each sensor by its name or its file, as in sensor="sentinel-2a".')
    return {str(target): responses_of(target) for target in targets}


def _simulated(scene: Scene, responses: Responses) -> Scene:
    """The scene in all of a sensor's bands that it spans."""
    cube = resampled(scene.cube, responses)
    return Scene(cube, Bands.of(cube))


def _check_names(methods: list[str], sensors: list[str], selections: Mapping[str, BandList]) -> None:
    for method in methods:
        check_choice("band selection method", method, SELECTION_METHODS)
    if "dctl-ssc" in methods:
        require("torch", "torch", "DCTL-SSC")
    if not isinstance(selections, Mapping):
        raise HsiclustError('Give each selection a name, as in selections={"mine": [10, 20, 30]}.')
    if taken := [name for name in selections if name in (*methods, *sensors, ALL_BANDS)]:
        raise HsiclustError(f"The comparison has a row called {taken[0]!r} already. Give your selection another name.")


def _counts(given: int | Iterable[int] | None, scene: Scene) -> list[int]:
    usable = len(scene.bands)
    if given is None:
        return [count for count in USUAL_COUNTS if count < usable] or [max(usable // 2, 1)]
    counts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for count in counts:
        check_whole(f"{scene.name} has {usable} usable bands, and a number to select", count, 1, usable)
    return sorted(set(map(int, counts)))


def _own_bands(scene: Scene, name: str, listed: BandList) -> list[int]:
    try:
        widened, positions = scene_with(scene.cube, listed)
    except HsiclustError as error:
        raise HsiclustError(f"The selection {name!r}: {error}") from error
    if not len(positions):
        raise HsiclustError(f"The selection {name!r} is empty. Give it at least one band.")
    return widened.bands.numbers[positions].tolist()
