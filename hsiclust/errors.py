"""The one error that users meet, and the checks of settings and of optional dependencies."""

import math
from collections.abc import Collection
from importlib.util import find_spec
from numbers import Integral

from hsiclust.choices import LARGEST_SEED


class HsiclustError(Exception):
    """Bad input. The message names the file, the cause and the fix.

    Examples
    --------
    >>> try:
    ...     hc.open_scene("missing.tif")
    ... except hc.HsiclustError as error:
    ...     print(error)
    missing.tif does not exist.
    """


def require(module: str, extra: str, feature: str) -> None:
    """Refuse a feature whose optional dependency is missing, with the command that brings it."""
    if find_spec(module) is None:
        raise HsiclustError(
            f'{feature} needs {module}, which is not installed. In the hsiclust folder, run: pip install ".[{extra}]"'
        )


def check_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse a setting that is not a whole number in a range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= (most or math.inf):
        limits = f"from {least} to {most:,}" if most else f"of {least} or more"
        raise HsiclustError(f"{name} is {value!r}. Give a whole number {limits}.")


def check_seed(seed: object) -> None:
    check_whole("The seed", seed, 0, LARGEST_SEED)


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise HsiclustError(f"There is no {what} {value!r}. Choose from {', '.join(choices)}.")
