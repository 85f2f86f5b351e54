"""What commands print: results on stdout, messages on stderr."""

import json
import logging
import math
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from hsiclust.progress import show_progress


class _Messages(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        warning, message = record.levelno >= logging.WARNING, record.getMessage()
        if self.as_json:
            sys.stderr.write(json.dumps({"level": "warning" if warning else "info", "message": message}) + "\n")
        else:
            sys.stderr.write(("Warning: " if warning else "") + printable(message) + "\n")


def start_messages(level: int, progress: Any) -> None:
    show_progress(progress or ("none" if level >= logging.WARNING else "bar"))
    log = logging.getLogger("hsiclust")
    log.handlers, log.propagate = [_Messages(progress == "json")], False
    log.setLevel(level)


def printable(text: object) -> str:
    """Text from a user's file, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", str(text))


def print_json(record: dict[str, Any]) -> None:
    """One JSON object, with null for numbers that JSON cannot hold."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {str(key): plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if hasattr(value, "tolist"):
            return plain(value.tolist())
        return None if isinstance(value, float) and not math.isfinite(value) else value

    click.echo(json.dumps(plain(record), default=str))


def print_table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that survive a pipe: numbers to the right, text to the left, and None as a dash."""
    cells = [[printable("-" if cell is None else cell).replace("\n", " ") for cell in row] for row in (titles, *rows)]
    columns = list(zip(*cells, strict=True))
    widths = [max(map(len, column)) for column in columns]
    right = [all(re.fullmatch(r"[-+\d.,% ±]*", cell) for cell in column[1:]) for column in columns]
    for row in cells:
        padded = (cell.rjust(n) if flush else cell.ljust(n) for cell, n, flush in zip(row, widths, right, strict=True))
        click.echo("  ".join(padded).rstrip())
