import json

import numpy as np
import pytest

import hsiclust as hc
from hsiclust.cube.bands import Bands
from hsiclust.io.band_lists import files_named, read_wavelengths, resolve

BANDS = Bands(np.arange(1, 41), 400.5 + 50 * np.arange(40), np.full(40, 50.0), total=40)


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        ("3,10-12", [3, 10, 11, 12]),
        (" 12 \u2013 10 ; 3, ", [3, 10, 11, 12]),
        ("[3 10 11]", [3, 10, 11]),
        ("Bands 3 and 10 to 11", [3, 10, 11]),
        ([11, 3], [3, 11]),
        (np.array([3, 11]), [3, 11]),
        (3, [3]),
        ("665nm", [6]),
        ("3,665 NM", [3, 6]),
        ("450,550,650nm", [2, 4, 6]),
        ("450-560nm", [2, 3, 4]),
        ("450 nm - 0.56 µm", [2, 3, 4]),
        ("0,45-0,56um", [2, 3, 4]),
        ("0,45 µm; 1,2 µm", [2, 17]),
        ("450,5 nm; 550,5 nm", [2, 4]),
    ],
)
def test_typed_lists(typed, numbers):
    assert resolve(typed, BANDS).tolist() == numbers


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("0,1,2", "no band 0"),
        ("30-41", "no band 41"),
        ("665", "no band 665"),
        ("2.5", "not a band number"),
        ("3000nm", "no band lies near 3000"),
        ("2,2µm", "one number or two"),
        ("red", "cannot read 'red'"),
        ("", "cannot read"),
        ("absent.csv", r"absent\.csv"),
        ('{"bands": [1], "format": 2}', "newer"),
        ('{"k": 3}', "not the JSON"),
        ('{"bands": [1], "wavelengths": [null]}', "not the JSON"),
    ],
)
def test_refusals(typed, cause):
    with pytest.raises(hc.HsiclustError, match=cause):
        resolve(typed, BANDS)


@pytest.mark.parametrize(
    "text",
    [
        "2\n4\n17\n",
        "2, 4, 17",
        "\ufeffBand\r\n2\r\n\r\n4\r\n17\r\n",
        "band;wavelength\n-;nm\n2E+00;450,5\n4E+00;550,5\n17;1\u00a0200,5\n",
        "band\n2E+00\n4\n17\n",
        "band\n2.0\n4.0\n17.0\n",
        "My bands\n\nband;votes\n2;0,5\n4;0,25\n17;0,75\n",
        "Wavelength (µm)\n0,4505\n0,5505\n1,2005\n",
        "band,wavelength\n1,450.5\n2,550.5\n3,1200.5\n",
        "450.5 nm\n550.5 nm\n1200.5 nm\n",
        json.dumps({"format": 1, "bands": [7, 8, 9], "wavelengths": [451, 550, 1200], "fwhm": None}),
    ],
)
def test_saved_lists(tmp_path, text):
    (tmp_path / "list.txt").write_text(text, encoding="utf-8")
    assert resolve(str(tmp_path / "list.txt"), BANDS).tolist() == [2, 4, 17]


@pytest.mark.parametrize("failed", ["NaN", "n/a", "#DIV/0!"])
def test_a_failed_cell_is_not_passed_over(tmp_path, failed):
    (tmp_path / "list.csv").write_text(f"band\n{failed}\n3\n5\n")
    with pytest.raises(hc.HsiclustError, match=f"needs a number in the row '{failed}'"):
        resolve(tmp_path / "list.csv", BANDS)


def test_a_saved_selection_never_takes_other_wavelengths():
    with pytest.raises(hc.HsiclustError, match=r"lacks 1 of the 2 saved wavelengths \(470 nm"):
        resolve({"bands": [1, 2], "wavelengths": [400.5, 470]}, BANDS)
    with pytest.raises(hc.HsiclustError, match="lacks 1"):
        resolve({"bands": [1, 2], "wavelengths": [400, 402]}, BANDS)
    with pytest.raises(hc.HsiclustError, match="no wavelengths"):
        resolve({"bands": [1], "wavelengths": [400.5]}, Bands(BANDS.numbers))
    with pytest.raises(hc.HsiclustError, match="a file of 200"):
        resolve({"bands": [1], "band_count": 200}, BANDS)


def test_twin_wavelengths_are_told_apart_by_number():
    twins = Bands(np.arange(1, 5), np.array([900.0, 950, 910, 950]))
    assert resolve({"bands": [2, 4], "wavelengths": [950, 950]}, twins).tolist() == [2, 4]


@pytest.mark.parametrize(
    ("text", "fwhm"),
    [
        ("450.25\n550.5\n1650\n", None),
        ("450,25\n550,5\n1650\n", None),
        ("0,45025\n0,5505\n1,65\n", None),
        ("450.25, 550.5, 1650", None),
        ('Wavelength\n"450.25"\n"550.5"\n"1,650.00"\n', None),
        ("0 0.45025 0.01\n1 0.5505 0.01\n2 1.65 0.012\n", [10, 10, 12]),
        ("sep=;\nBand;Wellenlänge [nm];FWHM\n1;450,25;10\n2;550,5;10\n3;1650;12\n;;\n", [10, 10, 12]),
        ("fwhm\tname\tcentre\n10\tblue\t450.25\n10\tgreen\t550.5\n12\tswir\t1650\n", [10, 10, 12]),
    ],
)
def test_wavelength_tables(tmp_path, text, fwhm):
    (tmp_path / "w.csv").write_text(text, encoding="utf-8")
    centres, widths = read_wavelengths(tmp_path / "w.csv", 3)
    assert centres.tolist() == [450.25, 550.5, 1650] and (widths is None if fwhm is None else widths.tolist() == fwhm)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("450\n550\n", "2 wavelengths.*3 bands"), ("450,10\n550,11\n650,12\n", "decimal comma"), ("450\nn/a\n650", "n/a")],
)
def test_wavelength_tables_refused(tmp_path, text, cause):
    (tmp_path / "w.csv").write_text(text)
    with pytest.raises(hc.HsiclustError, match=cause):
        read_wavelengths(tmp_path / "w.csv", 3)


def test_several_lists_are_united(tmp_path):
    (tmp_path / "list.txt").write_text("7")
    bands = Bands(np.arange(1, 13), 400.0 + 50 * np.arange(12), total=12)
    lists = ("2,3", str(tmp_path / "list.txt"), "900nm", [12])
    assert resolve(lists, bands).tolist() == [2, 3, 7, 11, 12]
    assert files_named(lists) == [tmp_path / "list.txt"]


@pytest.mark.parametrize(
    "text",
    [
        "band,name\nabout 2,green\n3,red\n5,infrared\n",
        "band,name\ntwo,green\n3,red\n5,infrared\n",
        "band,name\n3,red\n5,infrared\nseven,short wave\n",
        "band,votes\nabout 2,4\n3,5\n",
        "band\n?\n?\n3\n5\n",
        "B2\n3\n5\n",
        "band\n3\n5\n7?\n",
    ],
)
def test_a_mistyped_first_or_last_row_is_refused(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(hc.HsiclustError, match="needs a number"):
        resolve(tmp_path / "list.csv", BANDS)


def test_lists_as_windows_saves_them(tmp_path):
    (tmp_path / "list.json").write_text('{"bands": [2, 4]}\n', "utf-16")
    (tmp_path / "list.csv").write_text("Wellenlänge (µm)\n0,4505\n0,5505\n", "cp1252")
    assert resolve(tmp_path / "list.json", BANDS).tolist() == resolve(tmp_path / "list.csv", BANDS).tolist() == [2, 4]
