import ast
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path
from zipfile import ZipFile

import pytest

from hsiclust import __version__

PLUGIN = Path(__file__).parents[2] / "plugins" / "qgis" / "hsiclust_qgis"
OTHER_SETTINGS = b"[UI]\nstate=@ByteArray(\\0\\xff%)\nname=caf\xe9\n"


@pytest.fixture
def profiles(tmp_path, monkeypatch):
    monkeypatch.setenv("QGIS_CUSTOM_CONFIG_PATH", str(tmp_path))
    (tmp_path / "profiles" / "été" / "QGIS").mkdir(parents=True)
    return tmp_path / "profiles"


def installed(profile):
    return profile / "python" / "plugins" / "hsiclust_qgis"


def test_installing_again_replaces_the_plugin_and_records_the_executable(run, profiles):
    plugin = installed(profiles / "default")
    run("qgis", "install")
    (plugin / "stale.py").touch()
    run("qgis", "install")
    assert {file.name for file in plugin.iterdir()} == {
        "executable.txt",
        "choices.py",
        *(file.name for file in PLUGIN.glob("*.*")),
    }
    assert list(plugin.parent.iterdir()) == [plugin]
    executable = (plugin / "executable.txt").read_text(encoding="utf-8")
    assert __version__ in subprocess.check_output([executable, "--version"], text=True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", b"\n[PythonPlugins]\nhsiclust_qgis=true\n"),
        (b"[PythonPlugins]\r\nother=true\r\n", b"[PythonPlugins]\r\nhsiclust_qgis=true\nother=true\r\n"),
        (b"[PythonPlugins]\nhsiclust_qgis=false\n", b"[PythonPlugins]\nhsiclust_qgis=true\n"),
    ],
)
def test_enabling_leaves_other_settings_as_they_are(run, profiles, before, after):
    settings = profiles / "été" / "QGIS" / "QGIS3.ini"
    settings.write_bytes(OTHER_SETTINGS + before)
    settings.chmod(0o600)
    run("qgis", "install", "--profile", "été")
    assert settings.read_bytes() == OTHER_SETTINGS + after
    assert settings.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("written", ["été", r"\xe9t\xe9"])
def test_the_default_profile_is_the_one_that_qgis_opens(run, profiles, written):
    (profiles / "profiles.ini").write_text(f"[core]\ndefaultProfile={written}\n", encoding="utf-8")
    run("qgis", "install")
    assert installed(profiles / "été").is_dir() and not (profiles / "default").exists()


def test_a_profile_is_named_or_given_as_a_folder(run, profiles):
    assert "found: été" in run("qgis", "install", "--profile", "ete", status=1).stderr
    run("qgis", "install", "--profile", profiles / "été")
    assert installed(profiles / "été").is_dir()


def test_the_zip_is_what_qgis_expects(tmp_path):
    subprocess.run([sys.executable, PLUGIN.with_name("build_zip.py"), tmp_path], check=True)
    with ZipFile(tmp_path / "hsiclust_qgis.zip") as archive:
        assert set(archive.namelist()) == {
            "hsiclust_qgis/LICENSE",
            "hsiclust_qgis/choices.py",
            *(f"hsiclust_qgis/{f.name}" for f in PLUGIN.glob("*.*")),
        }
        metadata = ConfigParser()
        metadata.read_string(archive.read("hsiclust_qgis/metadata.txt").decode())
    assert metadata["general"]["version"] == __version__


def test_the_plugin_imports_only_what_qgis_ships():
    nodes = [
        node
        for file in [*PLUGIN.glob("*.py"), PLUGIN.parents[2] / "hsiclust" / "choices.py"]
        for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 9)))
    ]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == {"qgis", "processing"}
