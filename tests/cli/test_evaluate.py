import base64
import re
from html import unescape

import numpy as np
import pytest
import xarray as xr
from shapely import box

from hsiclust.io.maps import write_map
from hsiclust.labels import open_labels
from tests.labels.files import GRID, TRUTH, regions, write_raster, write_vector

NAMES = ["<script>x</script> & co", "$\\nope$ =1+1", "_hidden"]
SCORE = ("evaluate", "map.tif", "--reference", "truth.gpkg")


@pytest.fixture(autouse=True)
def files(tmp_path):
    """Four clusters: one to each region, but two to the largest."""
    clusters = np.choose(TRUTH, [1, 0, 3, 0, 0, 1, 0, 2]).astype("u1")
    clusters[6, 9:] = 4
    attrs = {"HSICLUST": '{"kind": "clustering"}'}
    write_map(xr.DataArray(clusters, GRID.coords(), ("y", "x"), attrs=attrs), tmp_path / "map.tif")
    write_vector(tmp_path / "truth.gpkg", regions(), cover=NAMES)


def test_json_holds_the_documented_keys(run):
    result = run(*SCORE, "--json").json
    assert {"oa_interval", "aa", "kappa", "nmi", "ari", "purity", "entropy", "per_class"} < set(result)
    assert (result["oa"], result["n"], result["matching"]) == (71 / 78, 78, "one-to-one")
    assert result["confusion"] == [[12, 0, 0, 0], [0, 24, 0, 0], [0, 0, 35, 7]]


def test_printed_tables(run):
    printed = run(*SCORE).stdout
    assert re.search(r"_hidden +42 +0\.833 +1\.000 +2\n", printed)
    assert re.search(r"_hidden +\. +\. +35 +7\n", printed)
    assert "OA 0.910 (95% interval" in printed


def test_majority_map_then_its_own_reference(run):
    assert run(*SCORE, "--majority", "-o", "classes.tif", "--json").json["oa"] == 1
    assert sorted(open_labels("classes.tif").attrs["names"].values()) == sorted(NAMES)
    result = run("evaluate", "classes.tif", "--reference", "truth.gpkg", "--json", "-q")
    assert result.json["validation"] == "training data"
    assert "own training data" in result.stderr


def test_json_still_tells_of_unscored_labels(run, tmp_path):
    write_vector(tmp_path / "truth.gpkg", [*regions(), box(50, 50, 52, 52)], cover=[*NAMES, NAMES[0]])
    assert "4 lie outside" in run(*SCORE, "--majority", "-o", "classes.tif", "--json").stderr
    messages = run("evaluate", "classes.tif", "--reference", "truth.gpkg", "--json").stderr
    assert messages.count("4 lie outside") == messages.count("own training data") == 1


def test_report_stands_alone_and_names_stay_text(run, tmp_path):
    run(*SCORE, "--report", "report.html", "--plot", "plot.png")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert all(unescape(page).count(name) == 3 for name in NAMES)
    (picture,) = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert base64.b64decode(picture.removeprefix("data:image/png;base64,")) == (tmp_path / "plot.png").read_bytes()


def test_class_map_and_field(run, tmp_path):
    write_raster(tmp_path / "other.tif", TRUTH)
    write_vector(tmp_path / "two.gpkg", regions(), fine=["a", "b", "c"], coarse=["wet", "dry", "wet"])
    words = ("evaluate", "other.tif", "--reference", "two.gpkg", "--reference-field", "coarse", "--json")
    assert "--class-map" in run(*words, status=1).stderr
    (tmp_path / "classes.csv").write_text("2;wet\n5;dry\n7;wet\n")
    assert run(*words, "--class-map", "classes.csv").json["confusion"] == [[12, 0], [0, 66]]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ((*SCORE, "-o", "new.tif"), 2, "--majority"),
        ((*SCORE, "--majority", "--match"), 2, "only one"),
        ((*SCORE, "--majority", "-o", "map.tif", "--overwrite"), 1, "is an input"),
        (("evaluate", "truth.gpkg", "--reference", "map.tif"), 1, "must be a raster"),
    ],
)
def test_refusals_change_nothing(run, tmp_path, words, status, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cause in run(*words, status=status).stderr
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
