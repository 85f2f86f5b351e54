"""Outputs that appear whole or not at all, and never in place of an input."""

import csv
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rasterio.errors import RasterioError

from hsiclust.errors import HsiclustError
from hsiclust.io.pairing import TIFF_SUFFIXES, binaries_of, companions, headers_of

PathLike = str | os.PathLike[str]
TRAINING_SUFFIX = ".training"
RASTER_SUFFIXES = (*TIFF_SUFFIXES, ".hdr")


def files_of(path: Path) -> list[Path]:
    """The files that an output consists of, the one that opens it last."""
    return [path.with_suffix(".img"), path] if path.suffix.lower() == ".hdr" else [path]


def _sidecars(path: Path) -> list[Path]:
    """Files that would lend an old raster's names, grid, mask, overviews or training pixels to a new one."""
    if path.suffix.lower() not in RASTER_SUFFIXES:
        return []
    raster = files_of(path)[0]
    return [raster.with_name(raster.name + suffix) for suffix in (".aux.xml", ".ovr", ".msk", TRAINING_SUFFIX)]


def check_output(
    path: PathLike, overwrite: bool = False, inputs: Iterable[PathLike] = (), suffixes: Sequence[str] = ()
) -> Path:
    """Refuse an output that cannot be written, or that would replace something that it must not."""
    path = Path(path).expanduser()
    try:
        if suffixes and path.suffix.lower() not in suffixes:
            raise HsiclustError(f"{path}: the name of this output must end in {' or '.join(suffixes)}.")
        if not path.parent.is_dir():
            raise HsiclustError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
        if not os.access(path.parent, os.W_OK):
            raise HsiclustError(f"Cannot write {path}: the folder is read-only. Choose another.")
        protected = [part for given in inputs for part in companions(Path(given)) if part.is_file()]
        for file in filter(Path.exists, [*files_of(path), *_sidecars(path)]):
            if any(file.samefile(part) for part in protected):
                raise HsiclustError(
                    f"{file} is an input, and is never overwritten. Choose another name than {path.name}."
                )
        for file in filter(Path.exists, files_of(path)):
            if not file.is_file():
                raise HsiclustError(f"{file} is a folder or a device. Give the name of a file.")
            if not overwrite:
                raise HsiclustError(f"{file} exists. Choose another name, or give --overwrite (overwrite=True).")
        if path.suffix.lower() == ".hdr":
            binary = files_of(path)[0]
            if rivals := sorted({*binaries_of(path), *headers_of(binary)} - {path, binary}):
                raise HsiclustError(f"{path} would be taken to belong with {rivals[0].name}. Choose another name.")
    except OSError as error:
        raise HsiclustError(f"Cannot write {path}: {error.strerror}.") from error
    return path


@contextmanager
def staged(
    path: PathLike, overwrite: bool = False, inputs: Iterable[PathLike] = (), suffixes: Sequence[str] = ()
) -> Iterator[Path]:
    """A path of the same name to write to. If the block ends well, what it wrote there moves into place."""
    inputs = list(inputs)
    path, folder = check_output(path, overwrite, inputs, suffixes), None
    try:
        folder = Path(tempfile.mkdtemp(prefix=".hsiclust-", suffix=".partial", dir=path.parent))
        yield folder / path.name
        written = sorted(folder.iterdir(), key=lambda file: file.name == path.name)
        for file in written:
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())
        check_output(path, overwrite, inputs)  # the work may have taken a while
        with _uninterrupted():
            for stale in _sidecars(path):
                stale.unlink(missing_ok=True)
            for file in written:
                file.replace(path.with_name(file.name))
    except (OSError, RasterioError) as error:
        cause = getattr(error, "strerror", None) or error.__cause__ or error
        raise HsiclustError(f"Cannot write {path}: {cause}. Check that the disk has room.") from error
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C, so that a header and its binary are replaced together."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    before = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def write_text(path: PathLike, text: str, overwrite: bool = False, inputs: Iterable[PathLike] = ()) -> None:
    with staged(path, overwrite, inputs) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")


def write_csv(
    path: PathLike, rows: Iterable[Sequence[object]], overwrite: bool = False, inputs: Iterable[PathLike] = ()
) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r")) else cell

    with staged(path, overwrite, inputs) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(inert, row) for row in rows)
