"""The file of a saved model: one `.npz` of arrays and a JSON record, which is read without pickle.

A model is a tree of dataclasses, each stored under its name with its fields. A later release may add classes to
`PARTS`, and fields that have a default, without a new format: it still reads every older file, and an older release
refuses a file that has a part which it does not know.
"""

import dataclasses
import hashlib
import json
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsiclust.errors import HsiclustError
from hsiclust.io.staging import PathLike, staged
from hsiclust.version import __version__

FORMAT = 2
MAX_BYTES = 1 << 30  # unpacked
PARTS = {  # the only classes that a file can make, and their modules
    "Model": "hsiclust.mapping.model",
    "Bands": "hsiclust.cube.bands",
    "Projection": "hsiclust.features.projection",
    "FieldMeans": "hsiclust.features.extractors",
    "MultiscaleMeans": "hsiclust.features.extractors",
    "WindowPixels": "hsiclust.features.extractors",
    "PatchComponents": "hsiclust.features.extractors",
    "Novelty": "hsiclust.features.novelty",
    "NearestPrototype": "hsiclust.mapping.estimators.prototypes",
    "KernelDictionary": "hsiclust.mapping.estimators.kernel_dictionary",
}
UNSAVED = {"saved": False}  # the metadata of a field that stays out of the file
Arrays = dict[str, np.ndarray]


class Archive(NamedTuple):
    """What a file holds. In `content`, `{"array": name}` stands for one of the arrays."""

    format: int
    content: dict[str, Any]
    arrays: Arrays


class UnknownPartError(Exception):
    """A class or a field that a later release added."""


def write_archive(model: Any, path: PathLike, overwrite: bool, inputs: tuple[PathLike, ...]) -> None:
    arrays: Arrays = {}
    content = _pack(model, "model", arrays)
    head = {"hsiclust": "model", "format": FORMAT, "version": __version__, "digest": _digest(content, arrays)}
    with staged(path, overwrite, inputs) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, record=json.dumps(head | {"model": content}), **arrays)


def read_archive(path: Path) -> Archive:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise HsiclustError(f"{path} is too large for a model: the limit is {MAX_BYTES >> 20} MB unpacked.")
    with np.load(path, allow_pickle=False) as archive:
        head = json.loads(archive["record"].item())
        if head["hsiclust"] == "model" and head["format"] > FORMAT:
            raise HsiclustError(f"{path} was saved by a newer hsiclust, {head['version']}. Upgrade to read it.")
        arrays = {name: archive[name] for name in archive.files if name != "record"}
    if head["digest"] != _digest(head["model"], arrays):
        raise HsiclustError(f"{path} is damaged: its content has changed since it was saved.")
    return Archive(head["format"], head["model"], arrays)


def fingerprint(model: Any) -> str:
    """The same for a model and its saved copy, and for no other."""
    arrays: Arrays = {}
    return _digest(_pack(model, "model", arrays), arrays)[:16]


def _digest(content: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _saved_fields(part: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(part) if field.metadata != UNSAVED]


def _pack(value: Any, name: str, arrays: Arrays) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, tuple):
        return {"tuple": [_pack(item, f"{name}.{n}", arrays) for n, item in enumerate(value)]}
    if isinstance(value, list):
        return [_pack(item, f"{name}.{n}", arrays) for n, item in enumerate(value)]
    if isinstance(value, dict):  # as pairs, since JSON would turn the keys into text
        return {"dict": _pack([[key, item] for key, item in value.items()], name, arrays)}
    if dataclasses.is_dataclass(value):
        kind = type(value).__name__
        if PARTS.get(kind) != type(value).__module__:
            raise TypeError(f"{kind} is not in the table of a model's parts")
        fields = {field: _pack(getattr(value, field), f"{name}.{field}", arrays) for field in _saved_fields(value)}
        return {"class": kind, "fields": fields}
    return value.item() if isinstance(value, np.generic) else value


def unpack(value: Any, arrays: Arrays) -> Any:
    """The objects that some content of today's format stands for."""
    match value:
        case list():
            return [unpack(item, arrays) for item in value]
        case {"array": name}:
            return arrays[name]
        case {"tuple": items}:
            return tuple(unpack(items, arrays))
        case {"dict": pairs}:
            return dict(unpack(pairs, arrays))
        case {"class": kind, "fields": fields}:
            if kind not in PARTS:
                raise UnknownPartError(kind)
            part = getattr(import_module(PARTS[kind]), kind)
            if unknown := fields.keys() - set(_saved_fields(part)):
                raise UnknownPartError(f"{kind}.{min(unknown)}")
            return part(**{name: unpack(field, arrays) for name, field in fields.items()})
    return value
