"""Outputs that appear whole and together or not at all, and never in place of an input."""

import csv
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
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
        _check_inputs_spared(path, inputs)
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


def _check_inputs_spared(path: Path, inputs: Iterable[PathLike]) -> None:
    replaced = [file for file in (*files_of(path), *_sidecars(path)) if file.exists()]
    if not replaced:
        return
    protected = {part for given in set(map(Path, inputs)) for part in companions(given) if part.is_file()}
    for file in replaced:
        if any(file.samefile(part) for part in protected):
            raise HsiclustError(f"{file} is an input, and is never overwritten. Choose another name than {path.name}.")


@dataclass
class _Output:
    """An output that waits in a hidden folder beside its place."""

    path: Path
    overwrite: bool
    inputs: list[PathLike]
    folder: Path
    finished: bool = False

    def moves(self) -> tuple[list[tuple[Path, Path]], list[tuple[Path, Path]]]:
        """The moves that take the old files out of the way, and those that bring the new ones, the main file last."""
        new = sorted((self.folder / "new").iterdir(), key=lambda file: file.name == self.path.name)
        places = [self.path.with_name(file.name) for file in new]
        old = [file for file in dict.fromkeys([*places[::-1], *_sidecars(self.path)]) if os.path.lexists(file)]
        if folder := next(filter(Path.is_dir, old), None):
            raise HsiclustError(f"{folder} is a folder, where a file of {self.path.name} belongs. Move it away.")
        return [(file, self.folder / "old" / file.name) for file in old], list(zip(new, places, strict=True))


_waiting: ContextVar[list[_Output] | None] = ContextVar("waiting", default=None)


@contextmanager
def together(inputs: Iterable[PathLike] = ()) -> Iterator[None]:
    """All outputs that the block writes move into place when it ends well. None may replace these inputs either."""
    outputs: list[_Output] = []
    token = _waiting.set(outputs)
    try:
        yield
        _move_into_place([output for output in outputs if output.finished], list(inputs))
    finally:
        _waiting.reset(token)
        with _uninterrupted():
            for output in outputs:
                shutil.rmtree(output.folder / "new", ignore_errors=True)
                with suppress(OSError):  # old files that could not be put back are never deleted
                    (output.folder / "old").rmdir()
                with suppress(OSError):
                    output.folder.rmdir()


@contextmanager
def staged(
    path: PathLike, overwrite: bool = False, inputs: Iterable[PathLike] = (), suffixes: Sequence[str] = ()
) -> Iterator[Path]:
    """A path of the same name to write to. What the block writes there moves into place, within `together` later."""
    waiting, inputs = _waiting.get(), list(inputs)
    if waiting is None:
        with together(), staged(path, overwrite, inputs, suffixes) as temporary:
            yield temporary
        return
    path = check_output(path, overwrite, inputs, suffixes)
    output = _Output(path, overwrite, inputs, path.with_name(f".hsiclust-{uuid.uuid4().hex[:8]}.partial"))
    waiting.append(output)
    try:
        for part in "new", "old":
            (output.folder / part).mkdir(parents=True)  # mkdtemp would give the files owner-only rights on Windows
        yield output.folder / "new" / path.name
        for file in (output.folder / "new").iterdir():
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())
    except (OSError, RasterioError) as error:
        cause = getattr(error, "strerror", None) or error.__cause__ or error
        raise HsiclustError(f"Cannot write {path}: {cause}. Check that the disk has room.") from error
    output.finished = True


def _move_into_place(outputs: list[_Output], inputs: list[PathLike]) -> None:
    """The old files all go first. If one is locked, as an open file is on Windows, every move is undone."""
    away, arrivals = [], []
    for output in outputs:
        check_output(output.path, output.overwrite, [*output.inputs, *inputs])  # the work may have taken a while
        old, new = output.moves()
        away += old
        arrivals += new
    done: list[tuple[Path, Path]] = []
    with _uninterrupted():
        try:
            for source, target in [*away, *arrivals]:
                source.replace(target)
                done.append((source, target))
        except OSError as error:
            blocked = source if (source, target) in away else target
            stranded = _undo(done)
            advice = f"Old files are kept in {stranded}." if stranded else "If a program has it open, close it there."
            raise HsiclustError(f"Cannot write {blocked}: {error.strerror}. {advice}") from error
        for _, old_file in away:
            with suppress(OSError):
                old_file.unlink()


def _undo(moves: list[tuple[Path, Path]]) -> Path | None:
    """Gives a folder that still holds a file, if one could not be moved back."""
    stranded = None
    for source, target in reversed(moves):
        try:
            target.replace(source)
        except OSError:
            stranded = target.parent
    return stranded


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and a request to end. A handler that was set outside Python could not be put back, so stays."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    numbers = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is not None]
    before = {number: signal.signal(number, lambda own, _: caught.append(own)) for number in numbers}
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
