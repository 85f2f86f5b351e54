"""Scenes inside zip archives.

A GeoTIFF that the archive stores without compression is read in place. Anything else is unpacked to the temporary
folder first, since a deflated file can be read only from its start.
"""

import os
import re
import shutil
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

import numpy as np

from hsiclust.cube.windows import Window
from hsiclust.errors import HsiclustError
from hsiclust.io.gdal import open_virtual
from hsiclust.io.kinds import first_bytes, not_a
from hsiclust.io.pairing import TIFF_SUFFIXES
from hsiclust.io.request import Request
from hsiclust.io.source import FileState, Source, facts_of, file_state, states_of
from hsiclust.progress import task

Opener = Callable[[Request], Source]
# What a scene's main file is called, the likeliest kind first.
_SCENES = (
    r".*METADATA\.xml",
    r"(.*/)?wyvern_[^/]*_[0-9a-f]+(_l2a|_l1b)?\.tiff?",
    r"(?!.*_(MASK|RFLUNCERT|OBS|UNC)_).*\.(nc4?|h5|he5|hdf5)",
    r".*\.vrt",
    r".*\.(tiff?|jp2)",
    r".*\.(hdr|mat|npy)",
)
_unpacking = threading.Lock()


def split_archive(given: str | os.PathLike[str]) -> tuple[Path, str] | None:
    """The archive and the member, which may be "", of a.zip/b.tif, /vsizip/a.zip/b.tif or zip://a.zip!b.tif."""
    text = given.as_posix() if isinstance(given, PurePath) else os.fspath(given)
    found = re.fullmatch(r"(?is)(/vsizip/|zip:/{1,2})?\{?(.+?\.zip)\}?(?:[!/\\]+(.*))?", text)
    if not found:
        return None
    # pathlib makes one slash of the two that begin an absolute path here.
    archives = [Path(found[2]).expanduser(), *([Path("/", found[2])] if found[1] else [])]
    archive = next((path for path in archives if path.is_file()), None)
    return (archive, (found[3] or "").replace("\\", "/")) if archive else None


def open_archive(request: Request, member: str, opener: Opener) -> Source:
    """`request.path` is the archive. Without a `member`, it must hold one scene."""
    path = request.path
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist() if not entry.is_dir()}
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        if (first_bytes(path) or b"").startswith(b"PK"):
            raise HsiclustError(f"{path} is truncated: its list of files is missing. Download it again.") from error
        raise HsiclustError(not_a(path, "a zip archive", "Download it again.")) from error
    entries = {name: entry for name, entry in entries.items() if not PurePosixPath(name).name.startswith("._")}
    member = member.strip("/") or _only_scene(list(entries), path)
    needed = _needed(list(entries), member, path)
    facts: dict[str, Any] = {"name": f"{path}/{member}", "files": (path.absolute(),), "watched": states_of(path)}
    is_tiff = PurePosixPath(member).suffix.lower() in TIFF_SUFFIXES
    if needed == [member] and is_tiff and entries[member].compress_type == zipfile.ZIP_STORED:
        return replace(open_virtual(f"/vsizip/{{{path.absolute()}}}/{member}", facts["name"], ["GTiff"]), **facts)
    files = tuple((name, entries[name].filename) for name in needed)
    content = _Content(replace(request, path=path.absolute()), file_state(path), member, files, opener)
    inner = content.unpacked().source
    facts |= {"clouds": inner.clouds and partial(_clouds, content)}
    return _UnpackedSource(content=content, **facts_of(inner, **facts))


def _only_scene(names: list[str], path: Path) -> str:
    if references := [name for name in names if re.search(r"(?i)(^|/)(WHITE|DARK)REF_[^/]*$", name)]:
        return str(PurePosixPath(references[0]).parent)  # a camera's capture folder
    for pattern in _SCENES:
        scenes = [name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]
        scenes = [name for name in scenes if "SPECTRAL_IMAGE" in name.upper()] or scenes
        if len(scenes) == 1:
            return scenes[0]
        if scenes:
            raise HsiclustError(f"{path} holds {len(scenes)} scenes. Name one, as in {path}/{scenes[0]}.")
    held = ", ".join(names[:6]) or "nothing"
    raise HsiclustError(f"{path} holds no scene, but {held}. Unpack it, and give the scene itself.")


def _needed(names: list[str], member: str, path: Path) -> list[str]:
    """The member, and the files that may be read with it."""
    if member not in names and member != "." and not any(name.startswith(f"{member}/") for name in names):
        raise HsiclustError(f"{path} does not hold {member}, but {', '.join(names[:6]) or 'nothing'}.")
    own = PurePosixPath(member)
    if member not in names or own.suffix.lower() in (".vrt", ".json", ".nc"):
        return names
    start = re.split(r"(?i)METADATA|SPECTRAL_IMAGE|\.", own.name)[0]
    return [name for name in names if name.startswith(str(own.with_name(f"{start}*"))[:-1]) or name == member]


class _Unpacked:
    """A scene in a temporary folder, which is removed when nothing uses it any more."""

    def __init__(self, content: "_Content") -> None:
        path, folder = content.request.path, Path(tempfile.mkdtemp(prefix="hsiclust-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(archive.getinfo(stored).file_size for _, stored in content.files)
                if size > shutil.disk_usage(folder).free:
                    raise OSError(f"it needs {size / 1e9:.1f} GB in {folder.parent}. Set TMPDIR to a larger disk")
                with task("Unpacking", size) as advance:
                    for name, stored in content.files:
                        entry = archive.getinfo(stored)
                        entry.filename = name
                        archive.extract(entry, folder)  # which keeps every path inside the folder
                        advance(entry.file_size)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, KeyError) as error:
            raise HsiclustError(f"Cannot unpack {path}: {error}. Download it again, or unpack it yourself.") from error
        try:
            self.source = content.opener(replace(content.request, path=folder / content.member.lstrip("/")))
        except HsiclustError as error:
            raise HsiclustError(str(error).replace(str(folder), str(path))) from error


@dataclass(frozen=True)
class _Content:
    """What to unpack. A worker that is sent this unpacks its own copy."""

    request: Request
    state: FileState
    member: str
    files: tuple[tuple[str, str], ...]  # each one's path, and its name in the archive
    opener: Opener
    _held: list[_Unpacked] = field(default_factory=list, compare=False)

    def unpacked(self) -> _Unpacked:
        with _unpacking:
            if not self._held:
                self._held.append(_recently_unpacked(self))
        return self._held[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Content, (self.request, self.state, self.member, self.files, self.opener)


_recently_unpacked = lru_cache(maxsize=1)(_Unpacked)


@dataclass(kw_only=True, eq=False)
class _UnpackedSource(Source):
    content: _Content

    def stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        return self.content.unpacked().source.stored(bands, window)

    def read_stored(self, bands: np.ndarray, window: Window) -> np.ndarray:
        return self.content.unpacked().source.read_stored(bands, window)

    def read_mask(self, window: Window) -> np.ndarray:
        return self.content.unpacked().source.read_mask(window)


def _clouds(content: _Content, window: Window) -> np.ndarray:
    clouds = content.unpacked().source.clouds
    assert clouds
    return clouds(window)
