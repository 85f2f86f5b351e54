"""What the commands share: their common options, the checks of outputs before any work, and how errors end."""

import functools
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.choices import LARGEST_SEED, WIDEST_SCALE
from hsiclust.cli.output import start_messages
from hsiclust.errors import HsiclustError

if TYPE_CHECKING:
    import xarray as xr

Command = Callable[..., None]
Opener = Callable[[Path], "xr.DataArray"]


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
OUTPUT, GEOTIFF, RASTER = OutputPath(), OutputPath(".tif", ".tiff"), OutputPath(".tif", ".tiff", ".hdr")
FIGURE, HTML = OutputPath(".png", ".pdf", ".svg", ".jpg"), OutputPath(".html", ".htm")


def _stack(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda function: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


seed = click.option(
    "--seed",
    type=click.IntRange(0, LARGEST_SEED),
    default=0,
    metavar="N",
    help="Seed of the random choices.  [default: 0]",
)
maps = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, readable=False),  # the command passes its files to `check_outputs`
    required=True,
    metavar="FILE|FOLDER",
    help="The map (.tif), or a folder for a SCENE_map.tif of each scene.",
)
spatial_scale = click.option(
    "--spatial-scale",
    type=click.IntRange(1, WIDEST_SCALE),
    metavar="PIXELS",
    help="The neighbourhood's width: 1 for spectra alone.  [default: chosen from the data]",
)
device = click.option(
    "--device", metavar="NAME", help="Where dctl-ssc learns: cpu, cuda...  [default: cuda if there is one]"
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace outputs that exist. Inputs are never replaced.")
plot = click.option("--plot", type=FIGURE, metavar="FILE", help="Draw the result as .png, .pdf, .svg or .jpg.")
report = click.option("--report", type=HTML, metavar="FILE", help="Write the accuracy as one HTML page.")
margin = click.option("--margin", type=GEOTIFF, metavar="FILE", help="Write by how much each pixel's label won.")
save_model = click.option("--save-model", type=OUTPUT, metavar="FILE", help="Save the model (.npz) for `apply`.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Map the tiles on this Dask cluster.")
class_map = click.option(
    "--class-map", type=INPUT, metavar="FILE", help="A table that names, renames or merges classes."
)
train_field = click.option("--train-field", metavar="NAME", help="The class column of a vector --train.")
reference_field = click.option("--reference-field", metavar="NAME", help="The class column of a vector --reference.")


def choice(name: str, choices: Sequence[str], help: str) -> Callable[[Command], Command]:
    """An option that takes one of some words, by default the first."""
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=kind, default=choices[0], show_default=True, help=help)


def scene_options(function: Command) -> Command:
    """The options of `open_scene`. The command gets them as `opener`, a function from a path to a cube."""

    @functools.wraps(function)
    def run(variable: str | None, **arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in ("bands", "exclude", "nodata", "valid_mask", "wavelengths")}

        def opener(path: Path) -> "xr.DataArray":
            from hsiclust.io.readers import open_source
            from hsiclust.scenes.opening import cube_from

            return cube_from(open_source(path, variable=variable), **given)

        function(opener=opener, **arguments)

    return _stack(
        click.option(
            "--bands",
            metavar="LIST",
            help="Use only these: 3,10-20 or 665nm or 450-900nm, or a file of them, such as select-bands' JSON.",
        ),
        click.option("--exclude", metavar="LIST", help="Leave these bands out, in the same forms."),
        click.option(
            "--nodata", type=float, metavar="VALUE", help="The stored value for no data, in place of the file's."
        ),
        click.option(
            "--valid-mask",
            type=INPUT,
            metavar="FILE",
            help="Use only pixels in these polygons, or where this raster is not 0.",
        ),
        click.option(
            "--wavelengths", type=INPUT, metavar="FILE", help="A table of wavelengths, in place of the file's."
        ),
        click.option("--variable", metavar="NAME", help="The cube in a .mat file that holds several."),
    )(run)


def common(function: Command) -> Command:
    """The options of every command that works on files. Put it last; the command gets `as_json` of them."""

    @functools.wraps(function)
    def run(quiet: bool, verbose: bool, progress: str | None, workers: int | None, **arguments: Any) -> None:
        from hsiclust.cube.parallel import parallel

        start_messages(logging.WARNING if quiet else logging.DEBUG if verbose else logging.INFO, progress)
        try:
            check_outputs()
            with parallel(workers, arguments.pop("scheduler", None)):
                function(**arguments)
        except HsiclustError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Try fewer --workers or --bands.") from error

    return _stack(
        click.option(
            "--workers", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: one a core, up to 8]"
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object."),
        click.option("--progress", type=click.Choice(["bar", "json", "none"]), help="How to show progress on stderr."),
        click.option("-q", "--quiet", is_flag=True, help="Print only results, warnings and errors."),
        click.option("-v", "--verbose", is_flag=True, help="Say more of what is being done."),
    )(run)


def _paths(kind: type) -> list[tuple[Path, Any]]:
    """The running command's paths of one kind, each with its type."""
    context = click.get_current_context()
    given = [(context.params.get(p.name or ""), p.type) for p in context.command.params if isinstance(p.type, kind)]
    return [(path, own) for value, own in given for path in (value if isinstance(value, tuple) else [value]) if path]


def inputs() -> list[Path]:
    """Every file that the running command was given to read."""
    from hsiclust.io.band_lists import file_named

    lists = (file_named(click.get_current_context().params.get(name)) for name in ("bands", "exclude", "require_bands"))
    return [*(path for path, _ in _paths(InputPath)), *filter(None, lists)]


def check_outputs(maps: Sequence[Path] = (), others: Sequence[Path] = ()) -> None:
    """Refuse the running command's outputs, and these others, if one cannot be written or two are the same."""
    from hsiclust.io.staging import check_output, files_of

    taken: set[str] = set()
    replace, read = click.get_current_context().params.get("overwrite", False), inputs()
    for path, kind in [*_paths(OutputPath), *((path, GEOTIFF) for path in maps), *((path, OUTPUT) for path in others)]:
        for file in files_of(check_output(path, replace, read, kind.suffixes)):
            if (key := str(file.resolve()).lower()) in taken:
                raise HsiclustError(f"{file} is named for two outputs. Give each its own name.")
            taken.add(key)


def save_figure(figure: Any, path: Path, overwrite: bool) -> None:
    from hsiclust.io.staging import staged

    with staged(path, overwrite) as temporary:
        figure.savefig(temporary)
