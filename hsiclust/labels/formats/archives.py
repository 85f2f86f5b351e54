"""A vector file inside a zip or KMZ archive."""

import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from hsiclust.errors import HsiclustError
from hsiclust.labels.classes import listing
from hsiclust.labels.fields import FIELD_OPTION
from hsiclust.labels.formats import reader_for
from hsiclust.labels.formats.features import Features, unreadable

MOST_UNPACKED_BYTES = 1 << 30
# In order of preference, as a Shapefile often comes with XML metadata and a text file.
_SUFFIXES = ((".shp", ".gpkg", ".fgb", ".geojson", ".kml", ".gpx"), (".json", ".csv"))


def read_archive(path: Path, field: str | None) -> Features:
    """The one layer in an archive, in any folder. Of several, `field` names one as LAYER:FIELD."""
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            members = {PurePosixPath(entry.filename.replace("\\", "/")): entry for entry in archive.infolist()}
            members = {name: entry for name, entry in members.items() if not name.name.startswith(".")}  # macOS adds ._
            chosen = _choose(list(members), field, path.name)
            parts = [name for name in members if name.suffix and name.with_suffix("") == chosen.with_suffix("")]
            if sum(members[name].file_size for name in parts) > MOST_UNPACKED_BYTES:
                raise HsiclustError(
                    f"{path.name} unpacks to over {MOST_UNPACKED_BYTES >> 30} GB, the limit for labels."
                )
            for name in parts:
                Path(folder, name.name).write_bytes(archive.read(members[name]))
            reader = reader_for(chosen.suffix)
            assert reader
            try:
                return reader(Path(folder, chosen.name), field)
            except HsiclustError as error:
                raise HsiclustError(f"{path.name}: {error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        if zipfile.is_zipfile(path) or path.read_bytes()[:2] == b"PK":
            raise HsiclustError(f"{path.name} cannot be unpacked: {error}. Copy it again, or unpack it.") from error
        raise unreadable(path, "a zip archive", error) from error


def _choose(names: list[PurePosixPath], field: str | None, source: str) -> PurePosixPath:
    for suffixes in _SUFFIXES:
        layers = [name for name in names if name.suffix.lower() in suffixes]
        named = [name for name in layers if field and field.startswith(f"{name.stem}:")]
        if len(named or layers) == 1:
            return (named or layers)[0]
        if layers:
            stems = listing(name.stem for name in layers)
            raise HsiclustError(f"{source} has several layers ({stems}). Give {FIELD_OPTION} one as LAYER:FIELD.")
    raise HsiclustError(
        f"{source} holds no vector file, but {listing(names) or 'nothing'}. Unpack it, and give the labels."
    )
