"""What every command that works on files does: its help, its messages, its threads, and how its errors end."""

import functools
import logging
from collections import Counter
from collections.abc import Callable
from typing import Any

import click

from hsiclust.cli.output import start_messages
from hsiclust.cli.paths import check_outputs
from hsiclust.errors import HsiclustError

Function = Callable[..., None]
Decorator = Callable[[Function], Function]
_HEADINGS = ("Options", "Reading the scene", "Running", "Advanced")


class Option(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


scene_option = functools.partial(click.option, cls=Option, heading="Reading the scene")
running_option = functools.partial(click.option, cls=Option, heading="Running")
advanced_option = functools.partial(click.option, cls=Option, heading="Advanced")


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [own for own in self.get_params(ctx) if isinstance(own, click.Option)]
        for heading in _HEADINGS:
            rows = [own.get_help_record(ctx) for own in options if getattr(own, "heading", "Options") == heading]
            if any(rows):
                with formatter.section(heading):
                    formatter.write_dl(filter(None, rows))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A later number or choice replaces an earlier one, as usual. A file or a list would be lost unnoticed."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        replaceable = click.IntRange | click.FloatRange | click.Choice
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, click.Option):
                if option.multiple or option.is_flag or isinstance(option.type, replaceable):
                    continue
                raise click.UsageError(f"{max(option.opts, key=len)} is given twice, but takes one value.", ctx)
        return super().parse_args(ctx, args)


command = functools.partial(click.command, cls=Command)


def stacked(function: Function, *decorators: Decorator) -> Function:
    for decorate in reversed(decorators):
        function = decorate(function)
    return function


def common(function: Function) -> Function:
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

    return stacked(
        run,
        running_option(
            "--workers", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: one a core, up to 8]"
        ),
        running_option("--json", "as_json", is_flag=True, help="Print the result as one JSON object."),
        running_option("--progress", type=click.Choice(["bar", "json", "none"]), help="How to show progress."),
        running_option("-q", "--quiet", is_flag=True, help="Print only results, warnings and errors."),
        running_option("-v", "--verbose", is_flag=True, help="Also say why each setting was chosen, and the times."),
    )
