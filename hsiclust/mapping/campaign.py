"""One model over many scenes."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import asdict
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
from hsiclust.io.staging import check_output, together
from hsiclust.mapping.model import Model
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


def stamp_of(cube: xr.DataArray, options: SceneOptions) -> str:
    """It differs for other files, for these once they are changed, and for other options of reading them.

    Only a cube that `options` has just opened may be stamped: an array does not tell whether it has been changed.
    """
    states = [(path.name, file_state(path)) for path in files_of(cube) if not path.name.endswith(".aux.xml")]
    settings = {name: value.name if isinstance(value, Path) else value for name, value in asdict(options).items()}
    given = sorted((name, str(value)) for name, value in settings.items() if value is not None and value is not False)
    packing = cube.encoding["packing"]  # a sidecar may change it, but QGIS rewrites sidecars without doing so
    meaning = packing.gains.tolist(), packing.offsets.tolist(), packing.nodata, cube["spatial_ref"].attrs
    return hashlib.sha256(repr((states, given, meaning)).encode()).hexdigest()[:16]


def apply_to_each(
    model: Model,
    scenes: Sequence[Path],
    outputs: Sequence[Path],
    options: SceneOptions,
    overwrite: bool,
    inputs: Sequence[Path],
) -> list[dict[str, Any]]:
    """Map each scene, carrying on past bad ones. A map that this model has already made of the scene is kept."""
    reports, fingerprint = [], model.fingerprint
    for scene, output in zip(scenes, outputs, strict=True):
        report: dict[str, Any] = {"scene": str(scene), "output": str(output), "status": "kept"}
        try:
            cube = options.open(scene)
            stamp = stamp_of(cube, options)
            if overwrite or not _is_done(output, fingerprint, stamp):
                check_output(output, overwrite, inputs, TIFF_SUFFIXES)
                result = model.apply(cube)
                result.stamp = stamp
                with together(inputs):
                    result.write(output, overwrite)
                report |= {"status": "written", "sizes": list(result.sizes.values()), "masked": result.masked}
        except HsiclustError as error:
            report |= {"status": "failed", "error": str(error)}
        log.info("%s: %s", scene, report["status"])
        reports.append(report)
    return reports


def _is_done(output: Path, fingerprint: str, stamp: str) -> bool:
    try:
        record, _, _ = read_attrs(open_source(output, dimensions=2).tags)
    except HsiclustError:
        return False
    return (record.get("model"), record.get("stamp")) == (fingerprint, stamp)
