"""One model over many scenes."""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import xarray as xr

from hsiclust.errors import HsiclustError
from hsiclust.io.maps import RECORD_TAG
from hsiclust.io.pairing import TIFF_SUFFIXES
from hsiclust.io.readers import open_source
from hsiclust.io.staging import check_output
from hsiclust.mapping.model import Model
from hsiclust.mapping.saved import fingerprint

log = logging.getLogger(__name__)


def map_paths(scenes: Sequence[Path], output: Path) -> list[Path]:
    """Where each scene's map goes: `output` itself for one scene, or else that folder, which is made if need be."""
    if len(scenes) == 1 and output.suffix and not output.is_dir():
        return [output]
    if output.suffix.lower() in TIFF_SUFFIXES and not output.is_dir():
        raise HsiclustError(f"{output} is one file, but there are several scenes. Give a folder for their maps.")
    owners: dict[str, Path] = {}
    for scene in scenes:
        if (name := scene.stem.lower()) in owners:
            raise HsiclustError(f"{owners[name]} and {scene} would share a map's name. Give each once, or rename one.")
        owners[name] = scene
    try:
        output.mkdir(exist_ok=True)
    except OSError as error:
        raise HsiclustError(f"Cannot make the folder {output}: {error.strerror}.") from error
    return [output / f"{scene.stem}_map.tif" for scene in scenes]


def apply_to_each(
    model: Model,
    scenes: Sequence[Path],
    outputs: Sequence[Path],
    opener: Callable[[Path], xr.DataArray],
    overwrite: bool,
    inputs: Sequence[Path],
) -> list[dict[str, Any]]:
    """Map each scene, carrying on past bad ones. A map that this model has already made of the scene is kept."""
    reports, made_by = [], fingerprint(model)
    for scene, output in zip(scenes, outputs, strict=True):
        report: dict[str, Any] = {"scene": str(scene), "output": str(output), "status": "kept"}
        try:
            cube = opener(scene)
            if overwrite or not _is_done(output, made_by, cube.attrs["stamp"]):
                check_output(output, overwrite, inputs, TIFF_SUFFIXES)
                result = model.apply(cube)
                result.write(output, overwrite)
                report |= {"status": "written", "sizes": list(result.sizes.values())}
        except HsiclustError as error:
            report |= {"status": "failed", "error": str(error)}
        log.info("%s: %s", scene, report["status"])
        reports.append(report)
    return reports


def _is_done(output: Path, made_by: str, stamp: str) -> bool:
    if not output.is_file():
        return False
    try:
        record = json.loads(open_source(output, dimensions=2).tags.get(RECORD_TAG, "{}"))
    except (HsiclustError, ValueError):
        return False
    return (record.get("model"), record.get("stamp")) == (made_by, stamp)
