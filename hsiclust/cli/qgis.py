"""hsiclust qgis install"""

import os
import re
import shutil
import sys
import tempfile
from configparser import ConfigParser
from pathlib import Path

import click

from hsiclust.errors import HsiclustError

PLUGIN = "hsiclust_qgis"


@click.group()
def qgis() -> None:
    """Add hsiclust to the QGIS Processing toolbox."""


@qgis.command()
@click.option(
    "--profile",
    metavar="NAME|FOLDER",
    help="A QGIS user profile, by name or folder.  [default: QGIS's default profile]",
)
def install(profile: str | None) -> None:
    """Put the plugin in a QGIS profile, enable it, and point it at this hsiclust.

    Run it again after upgrading or moving hsiclust. Nothing is installed into QGIS's Python.
    """
    try:
        executable = own_executable()
        for folder in find_profiles(profile):
            target = folder / "python" / "plugins" / PLUGIN
            copy_plugin(target, executable)
            enable(folder)
            click.echo(f"Installed the plugin in {target}")
    except HsiclustError as error:
        raise click.ClickException(str(error)) from error
    except OSError as error:
        raise click.ClickException(f"Cannot write {error.filename}: {error.strerror}. Try --profile.") from error
    click.echo(f"It runs {executable}\nRestart QGIS, and look for hsiclust in Processing > Toolbox.")


def own_executable() -> Path:
    """The script that the installer of this distribution wrote, wherever its scheme puts scripts."""
    from importlib.metadata import files

    for file in files("hsiclust") or []:
        if file.name in ("hsiclust", "hsiclust.exe"):
            return Path(os.path.normpath(str(file.locate())))
    raise HsiclustError("This hsiclust has no executable for QGIS to run. In the hsiclust folder, run: pip install .")


def settings_folders() -> list[Path]:
    """The folders that hold `profiles`: one for each major version of QGIS that has been started, else QGIS 3's."""
    if custom := os.environ.get("QGIS_CUSTOM_CONFIG_PATH"):
        return [Path(custom)]
    if sys.platform == "win32":
        data = Path(os.environ["APPDATA"])
    elif sys.platform == "darwin":
        data = Path.home() / "Library" / "Application Support"
    else:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return sorted((data / "QGIS").glob("QGIS[34]")) or [data / "QGIS" / "QGIS3"]


def find_profiles(profile: str | None) -> list[Path]:
    roots = [folder / "profiles" for folder in settings_folders()]
    if not profile:
        return [root / default_profile(root) for root in roots]
    given = Path(profile).expanduser()
    candidates = [root / profile for root in roots] if given.name == profile else [given]
    if found := [folder for folder in candidates if folder.is_dir()]:
        return found
    names = sorted({folder.name for root in roots for folder in root.glob("*/")})
    raise HsiclustError(
        f"{profile}: no such QGIS profile (found: {', '.join(names) or 'none'}). "
        "Give the folder that Settings > User Profiles > Open Active Profile Folder shows in QGIS."
    )


def default_profile(root: Path) -> str:
    index = ConfigParser(interpolation=None, strict=False)
    index.read(root / "profiles.ini", encoding="utf-8")
    written = index.get("core", "defaultProfile", fallback="default").strip('"')
    name = re.sub(r"\\x([0-9a-f]+)", lambda code: chr(int(code[1], 16)), written)  # Qt 5 escapes all but ASCII
    return name if (root / name).is_dir() else "default"


def copy_plugin(target: Path, executable: Path) -> None:
    """Replace the installed plugin only once the new copy is whole."""
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / PLUGIN
    source = in_wheel if in_wheel.is_dir() else package.parent / "plugins" / "qgis" / PLUGIN
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        fresh = Path(scratch, "new")
        shutil.copytree(source, fresh, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(package / "choices.py", fresh)  # the tables of methods
        (fresh / "executable.txt").write_text(str(executable), encoding="utf-8")
        if os.path.lexists(target):
            target.rename(Path(scratch, "old"))
        fresh.rename(target)


def enable(profile: Path) -> None:
    """Tick the plugin in the profile's settings. Qt's dialect of INI survives only if the rest is left alone."""
    from hsiclust.io.staging import staged

    major = 4 if profile.resolve().parents[1].name == "QGIS4" else 3
    default = profile / ("qgis.org" if sys.platform == "darwin" else "QGIS") / f"QGIS{major}.ini"
    entry = f"{PLUGIN}=true".encode()
    for file in list(profile.glob("*/QGIS[34].ini")) or [default]:
        text = file.read_bytes() if file.exists() else b""
        text, found = re.subn(rb"(?m)^%b=\w*" % PLUGIN.encode(), entry, text)
        if not found:
            text, found = re.subn(rb"(?m)^\[PythonPlugins\]\r?\n", rb"\g<0>%b\n" % entry, text)
        if not found:
            text += b"\n[PythonPlugins]\n%b\n" % entry
        file.parent.mkdir(exist_ok=True)
        with staged(file, True, []) as temporary:
            temporary.write_bytes(text)
            if file.exists():
                shutil.copymode(file, temporary)
