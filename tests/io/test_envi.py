import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from rasterio.transform import Affine
from rasterio.windows import Window

import hsiclust as hc
from hsiclust.cube.grid import grid_of
from tests.scenes import CRS, ENVI_TYPES, MAP_INFO, TRANSFORM, braces, wavelengths, write_envi

STORED = np.arange(1, 5 * 7 * 6 + 1, dtype="i2").reshape(5, 7, 6)


@pytest.fixture
def header(tmp_path):
    return tmp_path / "scene.hdr"


@pytest.mark.parametrize("interleave", ["bsq", "Bil", "BIP"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", ENVI_TYPES)
def test_every_layout_gives_the_same_cube(header, interleave, order, dtype):
    cube = hc.open_scene(write_envi(header, STORED.astype(dtype), interleave, order=order))
    assert np.array_equal(cube.isel(band=[4, 0], y=slice(1, None, 2), x=3), STORED[[4, 0], 1::2, 3])
    assert cube.dims == ("band", "y", "x") and cube.dtype == "float32" and np.array_equal(cube, STORED)
    assert cube.band.values.tolist() == [1, 2, 3, 4, 5] and np.array_equal(cube.wavelength, wavelengths(5))
    assert cube.rio.crs == CRS and cube.rio.transform() == TRANSFORM


@pytest.mark.parametrize(
    ("name", "binary"), [("a.hdr", "a"), ("a.img.hdr", "a.img"), ("A.HDR", "a.Dat"), ("f1.v2 [é].hdr", "f1.v2 [é]")]
)
def test_either_file_of_the_pair_opens_it(tmp_path, name, binary):
    write_envi(tmp_path / name, STORED, binary=tmp_path / binary)
    (tmp_path / name).with_suffix(".png").write_bytes(STORED[::-1].tobytes())
    for given in name, binary:
        assert np.array_equal(hc.open_scene(tmp_path / given), STORED)


def test_two_binaries_are_ambiguous(header):
    write_envi(header, STORED).with_suffix(".dat").write_bytes(STORED[::-1].tobytes())
    with pytest.raises(hc.HsiclustError, match=r"several files: scene\.dat, scene\.img"):
        hc.open_scene(header)
    assert np.array_equal(hc.open_scene(header.with_suffix(".dat")), STORED[::-1])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.upper().replace(" = ", "\t=\t"),
        lambda text: text.replace("wavelength = ", "; old = {\nwavelength =\n"),
        lambda text: text.replace("2400.25}", "2400.25,\n} ; nm"),
        lambda text: text + "history = {resized from\nbands = 3}\nwavelength units = Micrometers\n",
    ],
)
def test_header_spellings(header, change):
    header.write_text(change(write_envi(header, STORED).read_text()), encoding="utf-8")
    cube = hc.open_scene(header)
    assert np.array_equal(cube, STORED) and np.array_equal(cube.wavelength, wavelengths(5))


@pytest.mark.parametrize("unit", [None, "Unknown", "µm", "Microns"])
def test_micrometres_become_nanometres(header, unit):
    keys = {"wavelength": braces(wavelengths(5) / 1000), "fwhm": braces([0.01] * 5), "wavelength_units": unit}
    cube = hc.open_scene(write_envi(header, STORED, **keys))
    assert np.allclose(cube.wavelength, wavelengths(5)) and np.allclose(cube.fwhm, 10)


@pytest.mark.parametrize("unit", [None, "Index"])
def test_band_numbers_are_no_wavelengths(header, unit):
    write_envi(header, STORED, wavelength=braces(range(1, 6)), wavelength_units=unit)
    assert "wavelength" not in hc.open_scene(header).coords


def test_nodata_is_masked_before_scaling(header):
    keys = {"data_gain_values": braces(range(1, 6)), "data_offset_values": braces([0.5] * 5), "bbl": "{1,0,1,1,1}"}
    cube = hc.open_scene(write_envi(header, STORED, data_ignore_value="{9}", reflectance_scale_factor=100, **keys))
    wanted = np.where(STORED == 9, np.nan, (STORED * np.arange(1, 6)[:, None, None] + 0.5) / 100)
    assert np.allclose(cube, wanted, equal_nan=True) and cube.good.values.tolist() == [1, 0, 1, 1, 1]
    assert np.argwhere(np.isnan(hc.open_scene(header, nodata=1).values)).tolist() == [[0, 0, 0]]


def test_a_rounded_float_minimum_is_nodata(header):
    stored = STORED.astype("f4")
    stored[0, 0, :2] = np.finfo("f4").min, -1e30
    cube = hc.open_scene(write_envi(header, stored, data_ignore_value="-3.40282e+38"))
    assert np.argwhere(np.isnan(cube.values)).tolist() == [[0, 0, 0]]


def test_a_crop_of_a_rotated_scene_keeps_its_place(header):
    cube = hc.open_scene(write_envi(header, STORED, map_info=MAP_INFO.replace("}", ", rotation = 30}")))
    whole = Affine.translation(380000, 5820000) @ Affine.rotation(30) @ Affine.scale(30, -30)
    assert cube.rio.transform().almost_equals(whole)
    for crop in cube[:, 2:, 3:], cube.rio.isel_window(Window(3, 2, 3, 5)):
        assert grid_of(crop).transform.almost_equals(whole @ Affine.translation(3, 2))


def test_gzip(header):
    binary = write_envi(header, STORED, file_compression=1).with_suffix(".img")
    binary.write_bytes(gzip.compress(binary.read_bytes()))
    assert np.array_equal(hc.open_scene(header), STORED)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"lines": 8}, "truncated"),
        ({"lines": 6}, "has 420 bytes"),
        ({"data_type": 1}, "has 420 bytes"),
        ({"data_type": 6}, "complex"),
        ({"data_type": None}, "data type"),
        ({"samples": "many"}, "samples"),
        ({"samples": 10**6, "lines": 10**6}, "truncated"),
        ({"byte_order": 2}, "byte order"),
        ({"wavelength": "{1, 2}"}, "2 values where 5"),
        ({"fwhm": "{1, 2"}, "no closing brace"),
        ({"file_type": "ENVI Spectral Library"}, "library"),
        ({"map_info": "{UTM, 1, 1}"}, "map info"),
        ({"reflectance_scale_factor": 0}, "scale factor"),
    ],
)
def test_refusals_name_the_file_and_the_cause(header, keys, cause):
    with pytest.raises(hc.HsiclustError, match=cause) as error:
        hc.open_scene(write_envi(header, STORED, **keys))
    assert "scene." in str(error.value)


def test_limits(header):
    with pytest.raises(hc.HsiclustError, match="limit is 5,000"):
        hc.open_scene(write_envi(header, np.ones((5001, 1, 1), "u1"), wavelength=None))
    with Path(header).open("wb") as file:
        file.truncate(17 << 20)
    with pytest.raises(hc.HsiclustError, match="limit is 16 MB"):
        hc.open_scene(header)


def test_a_mangled_header_gives_a_cube_of_the_right_size_or_our_error(header):
    clean = write_envi(header, STORED, fwhm=braces([9] * 5), bbl=braces([1] * 5), data_ignore_value=3).read_bytes()
    pieces = [b"{", b"}", b"=", b"\n", b";", b",", b"-", b"0", b"nan", b"inf", b"1e400", b"\xff", b"\0", b"9" * 30, b""]
    random, opened = np.random.default_rng(0), 0
    for _ in range(400):
        text = bytearray(clean)
        for at in random.integers(len(clean), size=random.integers(1, 4)):
            text[at : at + random.integers(4)] = pieces[random.integers(len(pieces))]
        header.write_bytes(text)
        try:
            assert hc.open_scene(header).values.size == STORED.size
            opened += 1
        except hc.HsiclustError as error:
            assert "scene." in str(error)
    assert 20 < opened < 380


@pytest.mark.parametrize(("interleave", "axes"), [("bsq", (0, 1, 2)), ("bil", (1, 0, 2)), ("bip", (1, 2, 0))])
def test_frame_offsets_are_skipped(header, interleave, axes):
    write_envi(header, STORED, interleave, major_frame_offsets="{3, 4}", minor_frame_offsets="{2, 5}")
    frames = (b"".join(b"xx" + run.tobytes() + b"yyyyy" for run in frame) for frame in STORED.transpose(axes))
    header.with_suffix(".img").write_bytes(b"".join(b"aaa" + frame + b"bbbb" for frame in frames))
    assert np.array_equal(hc.open_scene(header)[1:, 2:, 3:], STORED[1:, 2:, 3:])


def test_reflectance_gains_count_where_there_are_no_others(header):
    keys = {"data_reflectance_gain_values": braces([2] * 5), "data_reflectance_offset_values": braces(range(5))}
    assert np.array_equal(hc.open_scene(write_envi(header, STORED, **keys)), 2 * STORED + np.arange(5)[:, None, None])
    assert np.array_equal(
        hc.open_scene(write_envi(header, STORED, data_gain_values=braces([3] * 5), **keys)), 3 * STORED
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_a_file_larger_than_the_address_space(header, interleave):
    write_envi(header, STORED, interleave, samples=10_000, lines=10_000, bands=40, wavelength=None)
    with header.with_suffix(".img").open("wb") as file:  # sparse, so it takes no room
        file.seek(8 * 10**9 - 2)
        file.write(b"\7\0")
    script = f"""
import resource, hsiclust as hc
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
assert hc.open_scene({str(header)!r})[:, -32:, -200:].values.sum() == 7
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
