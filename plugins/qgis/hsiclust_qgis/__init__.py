"""A QGIS Processing provider that runs the hsiclust command line. It imports nothing of hsiclust itself."""

from __future__ import annotations

from typing import Any


def classFactory(iface: Any) -> Any:
    from .provider import Plugin

    return Plugin()
