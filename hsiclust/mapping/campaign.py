"""One model over many scenes."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from hsiclust.cube.scene import files_of
from hsiclust.errors import HsiclustError
from hsiclust.io.addresses import address_in
from hsiclust.io.maps import read_attrs
from hsiclust.io.pairing import TIFF_SUFFIXES
from hsiclust.io.readers import open_source
from hsiclust.io.source import file_state
from hsiclust.io.staging import PathLike, check_output, staged, together
from hsiclust.mapping.loading import load_model
from hsiclust.mapping.model import Model, check_handling
from hsiclust.mapping.mosaic import Mosaic, overlaps
from hsiclust.mapping.result import LabelMap
from hsiclust.scenes.opening import SceneOptions

log = logging.getLogger(__name__)


def map_paths(scenes: Sequence[Path], output: Path) -> list[Path]:
    """Where each scene's map goes: `output` itself for one scene, or else that folder, which is made if need be."""
    if len(scenes) == 1 and output.suffix and not output.is_dir():
        return [output]
    if output.suffix.lower() in TIFF_SUFFIXES and not output.is_dir():
        raise HsiclustError(f"{output} is one file, but there are several scenes. Give a folder for their maps.")
    owners: dict[str, Path] = {}
    for scene in scenes:
        if (name := _stem(scene).lower()) in owners:
            raise HsiclustError(f"{owners[name]} and {scene} would share a map's name. Give each once, or rename one.")
        owners[name] = scene
    try:
        output.mkdir(exist_ok=True)
    except OSError as error:
        raise HsiclustError(f"Cannot make the folder {output}: {error.strerror}.") from error
    return [output / f"{_stem(scene)}_map.tif" for scene in scenes]


def _stem(scene: Path) -> str:
    """A URL's query is no part of its name, and may be a secret."""
    return Path(str(scene).partition("?")[0]).stem if address_in(scene) else scene.stem


def stamp_of(cube: xr.DataArray, options: SceneOptions, light: str, unknown: str) -> str:
    """It differs for other files, for these once they are changed, and for other options of reading or mapping them.

    Only a cube that `options` has just opened may be stamped: an array does not tell whether it has been changed.
    """
    states = [(path.name, file_state(path)) for path in files_of(cube) if not path.name.endswith(".aux.xml")]
    settings = {name: value.name if isinstance(value, Path) else value for name, value in asdict(options).items()}
    given = sorted((name, str(value)) for name, value in settings.items() if value is not None and value is not False)
    packing = cube.encoding["packing"]  # a sidecar may change it, but QGIS rewrites sidecars without doing so
    meaning = packing.gains.tolist(), packing.offsets.tolist(), packing.nodata, cube["spatial_ref"].attrs
    return hashlib.sha256(repr((states, given, meaning, light, unknown)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Extras:
    """What to write beside each scene's map. With several scenes, each name gets its scene's in front."""

    margin: Path | None = None
    novelty: Path | None = None
    spectra: Path | None = None
    plot: Path | None = None

    def of_scene(self, scene: Path, several: bool) -> Extras:
        if not several:
            return self
        return Extras(**{name: path.with_name(f"{_stem(scene)}_{path.name}") for name, path in self.paths.items()})

    @property
    def paths(self) -> dict[str, Path]:
        return {name: path for name, path in asdict(self).items() if path}

    def write(self, result: LabelMap, overwrite: bool) -> None:
        if self.margin:
            result.write_margin(self.margin, overwrite)
        if self.novelty:
            result.write_novelty(self.novelty, overwrite)
        if self.spectra:
            result.write_spectra(self.spectra, overwrite)
        if self.plot:
            with staged(self.plot, overwrite, result.files) as temporary:
                result.plot().savefig(temporary)


def apply(
    model: Model | PathLike,
    scenes: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    light: str = "auto",
    unknown: str = "mark",
    mosaic: PathLike | None = None,
    margin: PathLike | None = None,
    novelty: PathLike | None = None,
    plot: PathLike | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Map many scenes with one model and write their maps, as `hsiclust apply` does.

    A bad scene is reported, and the others are still mapped. A map that this model has made of the same files is kept,
    so a second call makes only what is missing. For arrays, and for maps in memory, use `Model.apply`.

    Parameters
    ----------
    model : Model or path
        A fitted or a saved model.
    scenes : path or list of paths
        The scenes' files.
    output : path
        A folder for a SCENE_map.tif of each scene. For one scene, it may be the map itself.
    light, unknown
        As for `Model.apply`.
    mosaic : path, optional
        Also write one map of all the scenes, unless one of them fails.
    margin, novelty, plot : path, optional
        Also write these for each scene. With several scenes, each name gets SCENE_ in front.
    overwrite : bool
        Map every scene anew, and replace what exists.
    **reading
        The keywords of `open_scene`.

    Returns
    -------
    dict
        What the command prints with `--json`. Each of its "scenes" has a "status": "written", "kept" or "failed".

    Examples
    --------
    >>> model = hc.cluster(SAMPLE, 3).model
    >>> [hc.apply(model, [SAMPLE], "maps")["scenes"][0]["status"] for _ in range(2)]
    ['written', 'kept']
    """
    check_handling(light, unknown)
    model = model if isinstance(model, Model) else load_model(model)
    files = [Path(scene) for scene in ([scenes] if isinstance(scenes, str | os.PathLike) else scenes)]
    options = SceneOptions(**reading)
    asked = {"margin": margin, "novelty": novelty, "plot": plot}
    extras = Extras(**{name: Path(path) for name, path in asked.items() if path})
    inputs = [*files, *model.files]
    if mosaic:
        check_output(mosaic, overwrite, inputs, TIFF_SUFFIXES)
    outputs, fingerprint = map_paths(files, Path(output)), model.fingerprint

    def map_one(scene: Path, path: Path) -> tuple[dict[str, Any], LabelMap | None]:
        cube, own = options.open(scene), extras.of_scene(scene, len(files) > 1)
        stamp = stamp_of(cube, options, light, unknown)
        is_done = not overwrite and _is_done(path, fingerprint, stamp)
        if is_done:
            own = Extras(**{name: extra for name, extra in own.paths.items() if not extra.exists()})
            if not (own.paths or mosaic):
                return {"status": "kept"}, None
        for target in [*own.paths.values(), *([] if is_done else [path])]:
            check_output(target, overwrite, inputs)
        result = model.apply(cube, light=light, unknown=unknown)
        result.stamp = stamp
        with together(inputs):
            if not is_done:
                result.write(path, overwrite)
            own.write(result, overwrite)
        return {"status": "kept" if is_done else "written"} | result.summary(), result

    reports, maps = [], []
    for scene, path in zip(files, outputs, strict=True):
        try:
            report, result = map_one(scene, path)
            maps += [result] if result and mosaic else []
        except HsiclustError as error:
            report = {"status": "failed", "error": str(error)}
        log.info("%s: %s", scene, report["status"])
        reports.append({"scene": str(scene), "output": str(path)} | report)
    joined = bool(mosaic) and len(maps) == len(files)
    if mosaic and joined:
        Mosaic(maps).write(mosaic, overwrite)
    names = [model.names.get(label, str(label)) for label in sorted(model.values.tolist())]
    summary = {"output": str(output), "names": names, "scenes": reports}
    return summary | {"mosaic": str(mosaic) if joined else None, "overlaps": overlaps(maps) if mosaic else None}


def _is_done(output: Path, fingerprint: str, stamp: str) -> bool:
    try:
        record, _, _ = read_attrs(open_source(output, dimensions=2).tags)
    except HsiclustError:
        return False
    return (record.get("model"), record.get("stamp")) == (fingerprint, stamp)
