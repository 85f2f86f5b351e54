"""Opening files with GDAL: only the drivers that we list, no network unless allowed, and a small cache."""

import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from hsiclust.errors import HsiclustError

DRIVERS = ("GTiff", "VRT", "HFA", "JP2OpenJPEG", "PNG")
_CACHE_BYTES = 4 << 20  # reads are aligned with the file's blocks, so a larger cache would only hold a second copy
_OFFLINE = {"CPL_VSIL_CURL_ALLOWED_FILENAME": "none"}  # GDAL's network file systems then open no other address

_ONLINE = {"GDAL_HTTP_MAX_RETRY": 3, "GDAL_HTTP_RETRY_DELAY": 1, "GDAL_HTTP_CONNECTTIMEOUT": 30}
_ONLINE |= {"GDAL_HTTP_LOW_SPEED_TIME": 60, "GDAL_HTTP_LOW_SPEED_LIMIT": 1}
_ALONE = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR"}  # no sidecars, which could not be checked first

# Scenes without georeferencing are common, and `catch_warnings` is not safe in threads.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


class UnknownFormatError(HsiclustError):
    """None of the drivers that were tried knows the file."""


class _SmallCache:
    """GDAL has one cache for the whole process. The last thread to leave the block gives it back its size."""

    def __init__(self) -> None:
        self._lock, self._users, self._before = threading.Lock(), 0, 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._before = get_gdal_config("GDAL_CACHEMAX")
                set_gdal_config("GDAL_CACHEMAX", _CACHE_BYTES)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                set_gdal_config("GDAL_CACHEMAX", self._before)


small_cache = _SmallCache()


@contextmanager
def opened(
    path: Path | str, name: object = None, drivers: Sequence[str] = DRIVERS, remote: bool = False
) -> Iterator[Any]:
    """A rasterio dataset. A file that GDAL fails on, now or when it is read, is bad input.

    `path` is given to GDAL as it is, so make a local one absolute: a relative name may look like a connection string.
    """
    try:
        with (
            rasterio.Env(**(_ONLINE if remote else _OFFLINE), **(_ALONE if str(path).startswith("/vsi") else {})),
            small_cache,
            rasterio.DatasetReader(str(path), driver=list(drivers)) as dataset,
        ):
            yield dataset
    except (RasterioError, UnicodeError) as error:
        if "not recognized" in str(error):
            raise UnknownFormatError(f"{name or path} is not in a supported format.") from error
        cause = re.sub(r"\?[^\s'\"]+", "", str(error.__cause__ or error)).rstrip(". ")  # a URL's query may be a secret
        fix = "Check the connection" if remote else "It is truncated or damaged: copy it again"
        raise HsiclustError(f"Cannot read {name or path}: {cause}. {fix}.") from error
