"""A Specim camera's capture folder: NAME.hdr, with the references WHITEREF_NAME.hdr and DARKREF_NAME.hdr."""

from pathlib import Path

from hsiclust.errors import HsiclustError
from hsiclust.io.envi import open_envi
from hsiclust.io.header import Header
from hsiclust.io.request import Request
from hsiclust.io.source import Source

_REFERENCES = ("WHITEREF_", "DARKREF_", "WHITEDARKREF_")


def _headers(folder: Path) -> list[Path]:
    capture = folder / "capture" if (folder / "capture").is_dir() else folder
    return sorted(path for path in capture.iterdir() if path.suffix.lower() == ".hdr" and path.name[0] != ".")


def is_capture(path: Path) -> bool:
    if not path.is_dir():
        return False
    return any(own.name.upper().startswith(_REFERENCES) or own.parent.name == "capture" for own in _headers(path))


def open_product(request: Request) -> Source:
    """The counts. `references` tells the step that calibrates them where the white and the dark frames should be."""
    headers = {path.name.upper(): path for path in _headers(request.path)}
    scenes = [path for name, path in headers.items() if not name.startswith(_REFERENCES)]
    if len(scenes) != 1:
        held = f"several scenes ({', '.join(path.name for path in scenes)})" if scenes else "references, but no scene"
        raise HsiclustError(f"{request.path} holds {held}. Give the scene's header, with --white and --dark.")
    scene = open_envi(Header.read(scenes[0]))
    white, dark = (scenes[0].with_name(prefix + scenes[0].name) for prefix in _REFERENCES[:2])
    scene.references = headers.get(white.name.upper(), white), headers.get(dark.name.upper(), dark)
    scene.product = "Specim capture"
    return scene
