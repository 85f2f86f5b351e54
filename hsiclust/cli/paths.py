"""The files that a command reads and writes, and the checks of them before any work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from hsiclust.errors import HsiclustError

_BAND_LISTS = ("bands", "exclude", "require_bands")  # options whose text may name a file


class InputPath(click.Path):
    """A file that the command reads. No output may replace it or its companions."""

    def __init__(self) -> None:
        super().__init__(path_type=Path, readable=False)


class OutputPath(click.Path):
    """A file that the command writes, with one of these suffixes. It is checked before the work starts."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(path_type=Path, readable=False)
        self.suffixes = suffixes


INPUT = InputPath()
OUTPUT = OutputPath()
GEOTIFF = OutputPath(".tif", ".tiff")
RASTER = OutputPath(".tif", ".tiff", ".hdr")
FIGURE = OutputPath(".png", ".pdf", ".svg", ".jpg")
HTML = OutputPath(".html", ".htm")
CSV = OutputPath(".csv")


def _given(kind: type) -> Iterator[tuple[Path, Any]]:
    """The running command's paths of one kind, each with its type."""
    context = click.get_current_context()
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        if value and isinstance(parameter.type, kind):
            yield from ((path, parameter.type) for path in (value if isinstance(value, tuple) else [value]))


def inputs() -> list[Path]:
    """Every file that the running command was given to read."""
    from hsiclust.io.band_lists import files_named

    options = click.get_current_context().params
    lists = [path for name in _BAND_LISTS for path in files_named(options.get(name))]
    return [*(path for path, _ in _given(InputPath)), *lists]


def check_outputs(maps: Sequence[Path] = (), others: Sequence[Path] = ()) -> None:
    """Refuse the running command's outputs, and these others, if one cannot be written or two are the same."""
    from hsiclust.io.staging import check_output, files_of

    overwrite, read = click.get_current_context().params.get("overwrite", False), inputs()
    outputs = [*_given(OutputPath), *((path, GEOTIFF) for path in maps), *((path, OUTPUT) for path in others)]
    taken: set[str] = set()
    for path, kind in outputs:
        for file in files_of(check_output(path, overwrite, read, kind.suffixes)):
            key = str(file.resolve()).lower()
            if key in taken:
                raise HsiclustError(f"{file} is named for two outputs. Give each its own name.")
            taken.add(key)


@contextmanager
def writing(read: Sequence[Any] = ()) -> Iterator[None]:
    """The block's outputs appear together or not at all. `read` is the files behind the inputs, as under a VRT."""
    from hsiclust.io.staging import together

    with together([*inputs(), *read]):
        yield


def save_figure(figure: Any, path: Path, overwrite: bool) -> None:
    from hsiclust.io.staging import staged

    with staged(path, overwrite) as temporary:
        figure.savefig(temporary)
