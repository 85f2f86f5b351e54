import csv
from pathlib import Path

import pytest

from tests.scenes import fields, write_envi, write_tiff

COMPARE = ("compare-bands", "scene.hdr", "--reference", "truth.tif", "--draws", 2)


@pytest.fixture(autouse=True)
def _scene(tmp_path):
    stored, truth = fields()
    write_envi(tmp_path / "scene.hdr", stored)
    write_tiff(tmp_path / "truth.tif", truth)


def test_table_csv_and_plot_keep_names_as_text(run):
    name = "+$x^$"
    own = ("--selection", f"{name}=420-900nm", "-o", "table.csv", "--plot", "plot.svg")
    printed = run(*COMPARE, "-n", "3, 5", "--methods", "Uniform,opbs", *own).stdout
    with Path("table.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["uniform", "opbs", "uniform", "opbs", f"'{name}", "all bands"]
    assert rows[4]["bands"] == "1 2 3 4 5 6" and float(rows[-1]["spectral_oa"]) == 1
    assert name in printed and "2 draws of 60 training" in printed and Path("plot.svg").exists()


def test_default_counts_fit_the_scene(run):
    results = run(*COMPARE, "--methods", "uniform", "--json").json["results"]
    assert [row["count"] for row in results] == [10, 20, 24]


def test_own_selections_alone(run):
    Path("bands.json").write_text(run("select-bands", "scene.hdr", "-n", 4, "--method", "uniform", "--json").stdout)
    results = run(*COMPARE, "--methods", "none", "--selection", "saved=bands.json", "--json").json["results"]
    assert [(row["name"], row["count"]) for row in results] == [("saved", 4), ("all bands", 24)]


@pytest.mark.parametrize(
    "words",
    [("-n", "ten"), ("-n", ""), ("--methods", "best"), ("--selection", "1,2"), ("--selection", "a=1") * 2],
)
def test_bad_usage(run, words):
    assert words[0] in run(*COMPARE, *words, status=2).stderr
