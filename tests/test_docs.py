"""The README and the docs: their examples run, their links lead somewhere, and they leave out no option or name."""

import re
import shlex
import shutil
from pathlib import Path

import click
import numpy as np
import pytest
import shapely

import hsiclust as hc
from hsiclust.cli.main import COMMANDS, hsiclust
from tests.labels.files import write_vector
from tests.scenes import SAMPLE, TRANSFORM, fields, write_envi, write_tiff

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


def commands(page):
    """But for `qgis install`, which has tests of its own, in a profile of their own."""
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if re.match("hsiclust (?!qgis)", line)]


def each(pages):
    pages = list(pages)
    return pytest.mark.parametrize("page", pages, ids=[page.relative_to(ROOT).as_posix() for page in pages])


@pytest.fixture
def files(tmp_path, monkeypatch):
    """What the examples take a user to have."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLE.parent, "sample_data")
    for seed, name in enumerate(["scene", "next", "line1", "line2"]):
        stored, truth = fields(48, 48, 80, size=(12, 12), seed=seed)
        write_envi(f"{name}.hdr", stored)
    corners = [(x, y) for x in range(0, 48, 12) for y in range(0, 48, 12)]
    plots = [shapely.box(x + 3, y + 3, x + 8, y + 8) for x, y in corners]
    cover = [["maize", "soil", "water", "wood"][truth[y, x] - 1] for x, y in corners]
    for name in "truth", "fields", "plots":
        write_vector(tmp_path / f"{name}.gpkg", plots, to_map=TRANSFORM, cover=cover)
    write_tiff("train.tif", np.uint8(truth * (np.arange(48) < 24)))
    write_tiff("test.tif", np.uint8(truth * (np.arange(48) >= 24)))
    Path("merge.csv").write_text("old,new\nmaize,green\nwood,green\n")


@each(filter(commands, PAGES))
def test_the_commands_run(page, files, run):
    for typed in commands(page):
        words = [part for word in typed for part in (sorted(Path().glob(word)) if "*" in word else [word])]
        if ">" in words:
            Path(words[-1]).write_text(run(*words[:-2]).stdout)
        else:
            assert run(*words).stdout
        assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


@each(page for page in PAGES if blocks(page, "python"))
def test_the_python_examples_run(page, files):
    names = {"__name__": "example", "hc": hc, "cube": hc.open_scene("scene.hdr")}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), names)


@each(PAGES)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_every_option_and_public_name_is_described():
    parameters = [own for name in COMMANDS for own in hsiclust.get_command(None, name).params]
    options = {max(own.opts, key=len) for own in parameters if isinstance(own, click.Option)}
    assert options <= set(re.findall(r"`(-[\w-]+)", text_of(ROOT / "docs/commands.md")))
    assert set(hc.__all__) - {"__version__"} == set(re.findall(r"`hc\.(\w+)", text_of(ROOT / "docs/python.md")))
