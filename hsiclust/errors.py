"""The one error that users meet, and the check for an optional dependency."""

from importlib.util import find_spec


class HsiclustError(Exception):
    """Bad input. The message names the file, the cause and the fix."""


def require(module: str, extra: str, feature: str) -> None:
    """Refuse a feature whose optional dependency is missing, with the command that brings it."""
    if find_spec(module) is None:
        raise HsiclustError(
            f'{feature} needs {module}, which is not installed. In the hsiclust folder, run: pip install ".[{extra}]"'
        )
