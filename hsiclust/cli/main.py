"""The `hsiclust` command."""

import errno
import gc
import os
import signal
import sys
import threading
from importlib import import_module
from pathlib import Path

import click

from hsiclust.version import __version__

COMMANDS = ("info", "convert", "select-bands", "cluster", "classify", "apply", "evaluate", "compare-bands", "qgis")


class Commands(click.Group):
    """Imports a command's module only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"hsiclust.cli.{name}"), name) if cmd_name in COMMANDS else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="hsiclust")
def hsiclust() -> None:
    """Select bands from hyperspectral scenes, cluster and classify them, and assess the results.

    Band numbers count from 1, and wavelengths are in nanometres.
    """


def _repeat_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops an interrupt that lands in a finaliser or a callback, and imports run many of those."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, signal.raise_signal, [signal.SIGTERM]).start()
    else:
        sys.__unraisablehook__(unraisable)


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # work is split above BLAS, and its idle threads slow the start
    gc.set_threshold(100_000)  # imports make many objects and free none
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cancelled run clears up as after Ctrl-C
    sys.unraisablehook = _repeat_lost_interrupt
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(errors="replace")
    try:
        hsiclust()
    except OSError as error:
        if error.filename or error.errno not in (errno.ENOSPC, errno.EBADF, errno.EFBIG, errno.EIO):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        sys.exit(f"Error: Cannot print the result: {error.strerror}. Check where stdout goes.")
    finally:
        gc.freeze()  # nothing needs collecting on the way out
