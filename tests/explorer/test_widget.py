"""The explorer's Python half, sent the messages that the front end sends."""

import base64
import io
import json

import numpy as np
import pytest
from matplotlib.image import imread

import hsiclust as hc
from hsiclust.explorer.content import SIZE
from hsiclust.io.source import Source
from tests.scenes import fields, wavelengths, write_envi, write_tiff

CUBE, TRUTH = fields()


@pytest.fixture
def cube(tmp_path):
    """Band 3 is flagged as bad, band 5 is empty, and the first rows have no data."""
    stored, flags = CUBE.copy(), ", ".join("0" if band == 3 else "1" for band in range(1, 25))
    stored[4], stored[:, :2] = -9999, -9999
    return hc.open_scene(write_envi(tmp_path / "scene.hdr", stored, bbl=f"{{{flags}}}", data_ignore_value=-9999))


def ask(explorer, action, *values):
    explorer._handle_custom_msg({"action": action, "values": list(values)}, [])
    for _ in range(2):  # a job may queue the scoring
        explorer._worker.submit(int).result()
    json.dumps({name: getattr(explorer, name) for name in explorer.keys if name != "layout"}, allow_nan=False)


def picture(url):
    return imread(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_a_pixel_shows_its_own_spectrum_and_class(cube):
    explorer = hc.explore(cube, [2, 9], TRUTH)
    ask(explorer, "show_pixel", 30, 7)
    (pixel,) = explorer._pixels
    assert pixel["values"] == [None if band in (3, 5) else value for band, value in enumerate(CUBE[:, 30, 7], 1)]
    assert pixel["name"] == "Row 30, column 7 · Class 3"
    ask(explorer, "show_pixel", 0, 7)
    assert explorer._problem == "Row 0, column 7 has no data."
    ask(explorer, "show_pixel", -1, 99)
    assert explorer._pixels == [pixel]


@pytest.mark.parametrize("band", [2, 3])
def test_a_band_is_drawn_in_the_zoomed_window_even_if_left_out(cube, band):
    explorer = hc.explore(cube, [2, 9], overlay=TRUTH * (TRUTH > 1))
    ask(explorer, "show_band", band)
    ask(explorer, "zoom", 20, -4, 30, 30)
    assert explorer._picture["window"] == [20, 0, 20, 26]
    grey = picture(explorer._picture["url"])[..., 0]
    assert np.corrcoef(grey.ravel(), CUBE[band - 1, 20:, :26].ravel())[0, 1] > 0.99
    np.testing.assert_array_equal(picture(explorer._overlay)[..., 3], TRUTH[20:, :26] > 1)


def test_edits_come_back_as_a_selection_and_bad_ones_are_refused(cube):
    explorer = hc.explore(cube, [2, 9], TRUTH)
    for band in 20, 2, 3:
        ask(explorer, "toggle", band)
    assert explorer.selection.bands == explorer.bands == [3, 9, 20]
    assert explorer.selection.wavelengths == wavelengths(24)[[2, 8, 19]].tolist()
    assert float(explorer._accuracy["9,20"]) > 0.9 and explorer._accuracy["3,9,20"] == "n/a"
    ask(explorer, "toggle", 5)
    assert "band 5 holds no data" in explorer._problem
    explorer.bands = "7"
    ask(explorer, "toggle", 7)
    assert "at least one band" in explorer._problem and explorer.selection.bands == [7]


def test_selecting_anew_keeps_the_edits_beside_it(cube):
    explorer = hc.explore(cube, {"mine": "2,9"})
    ask(explorer, "toggle", 20)
    ask(explorer, "select", 4, "ward")
    expected = {"mine": [2, 9], "edited 3": [2, 9, 20], "ward 4": hc.select_bands(cube, 4, "ward").bands}
    assert {row["name"]: row["bands"] for row in explorer._rows} == expected
    assert explorer.selection.method == "ward"
    ask(explorer, "select", 99, "ward")
    assert "only 22 are usable" in explorer._problem
    ask(explorer, "edit_from", "mine")
    assert explorer.bands == [2, 9]


def test_a_selection_from_another_file_is_found_by_wavelength(cube, tmp_path):
    subset = hc.open_scene(write_tiff(tmp_path / "subset.tif", CUBE[10:], wavelengths(24)[10:]))
    selection = hc.select_bands(subset, 3, "uniform")
    assert hc.explore(cube, [selection]).bands == [band + 10 for band in selection.bands]


def test_a_scene_of_few_bands_without_wavelengths_starts_with_them_all():
    explorer = hc.explore(np.moveaxis(CUBE[::6], 0, -1))
    ask(explorer, "cluster", 4)
    assert explorer.bands == [1, 2, 3, 4] and len(explorer.clusters.sizes) == 4
    again = hc.explore(explorer.selection.scene.cube, overlay=explorer.clusters)
    np.testing.assert_array_equal(picture(again._overlay), picture(explorer._overlay))
    assert explorer._repr_mimebundle_()[0]["image/png"].startswith(b"\x89PNG")


def test_a_large_scene_is_sent_as_an_overview_and_read_only_where_asked(tmp_path, monkeypatch):
    stored = np.tile(CUBE[:12], (1, 30, 12))
    counts, read = [], Source.values

    def counted(source, bands, window):
        counts.append(len(bands) * window.height * window.width)
        return read(source, bands, window)

    monkeypatch.setattr(Source, "values", counted)
    explorer = hc.explore(hc.open_scene(write_envi(tmp_path / "a.hdr", stored)), [1])
    assert max(picture(explorer._picture["url"]).shape) <= SIZE < stored.shape[1]
    counts.clear()
    ask(explorer, "show_pixel", 1000, 500)
    ask(explorer, "toggle", 7)
    assert 0 < sum(counts) <= 2 * 12
    ask(explorer, "zoom", 600, 100, 50, 50)
    assert sum(counts) <= 2 * 12 + 11 * 50 * 50
    counts.clear()
    ask(explorer, "show_band", 12)
    assert sum(counts) <= 9 * 50 * 50
