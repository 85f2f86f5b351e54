"""Saved models: one `.npz` of arrays and a JSON record, which is read without pickle."""

import dataclasses
import hashlib
import json
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from hsiclust.cube.bands import Bands
from hsiclust.errors import HsiclustError
from hsiclust.io.staging import PathLike, staged
from hsiclust.mapping.model import STORABLE, Model, storable
from hsiclust.version import __version__

FORMAT = 1
MAX_BYTES = 1 << 30  # unpacked
_PARTS = ("labeller", "bands", "value_range", "values")  # of a model, which may hold arrays
_PACKAGES = {"clustering": "hsiclust.mapping.clustering", "classification": "hsiclust.mapping.classification"}

storable(Bands)


def save_model(model: Model, path: PathLike, overwrite: bool = False) -> None:
    content, arrays = _packed(model)
    head = {"hsiclust": "model", "format": FORMAT, "version": __version__, "digest": _digest(content, arrays)}
    with staged(path, overwrite, model.files) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, record=json.dumps(head | {"model": content}), **arrays)


def load_model(path: PathLike) -> Model:
    """Read a model that `Model.save` or `--save-model` wrote. No code in the file is run."""
    path = Path(path).expanduser()
    foreign = f"{path} is damaged, or is not a model saved by hsiclust"
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise HsiclustError(f"{path} is too large for a model: the limit is {MAX_BYTES >> 20} MB unpacked.")
        with np.load(path, allow_pickle=False) as archive:
            head = json.loads(archive["record"].item())
            if head["hsiclust"] == "model" and head["format"] > FORMAT:
                raise HsiclustError(f"{path} was saved by a newer hsiclust, {head['version']}. Upgrade to read it.")
            arrays = {name: archive[name] for name in archive.files if name != "record"}
        content = head["model"]
        if head["digest"] != _digest(content, arrays):
            raise HsiclustError(f"{foreign}: its content has changed since it was saved.")
        import_module(_PACKAGES[content["record"]["kind"]])  # declares its storable classes
        return Model(
            **{key: _unpack(content[key], arrays) for key in _PARTS},
            names=dict(content["names"]),
            colours={value: (red, green, blue) for value, (red, green, blue) in content["colours"]},
            record=content["record"],
            files=(path.absolute(),),
        )
    except HsiclustError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise HsiclustError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:  # a zip, numpy's arrays and JSON fail in many ways
        raise HsiclustError(f"{foreign}. Give a file written by --save-model.") from error


def fingerprint(model: Model) -> str:
    """The same for a model and its saved copy, and for no other."""
    return _digest(*_packed(model))[:16]


def _packed(model: Model) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    arrays: dict[str, np.ndarray] = {}
    content = {key: _pack(getattr(model, key), key, arrays) for key in _PARTS}
    content["names"] = [[int(value), name] for value, name in model.names.items()]
    content["colours"] = [[int(value), list(map(int, colour))] for value, colour in model.colours.items()]
    return content | {"record": model.record}, arrays


def _digest(content: dict[str, Any], arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _pack(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, tuple | list):
        return [_pack(item, f"{name}.{n}", arrays) for n, item in enumerate(value)]
    if dataclasses.is_dataclass(value):
        if STORABLE.get(type(value).__name__) is not type(value):
            raise TypeError(f"{type(value).__name__} is not marked as storable")
        fields = {f.name: _pack(getattr(value, f.name), f"{name}.{f.name}", arrays) for f in dataclasses.fields(value)}
        return {"class": type(value).__name__, "fields": fields}
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return tuple(_unpack(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    return STORABLE[value["class"]](**{name: _unpack(field, arrays) for name, field in value["fields"].items()})
