"""Areas, quality layers and reference frames."""

import pickle

import numpy as np
import pytest
import shapely
from pyproj import Transformer
from rasterio.transform import Affine

import hsiclust as hc
from tests.labels.files import write_vector
from tests.scenes import CRS, TRANSFORM, fields, write_envi, write_tiff

STORED, _ = fields(20, 24, 5)


@pytest.fixture
def scene(tmp_path):
    return write_tiff(tmp_path / "scene.tif", STORED)


def test_an_area_takes_the_pixels_that_it_touches(tmp_path, scene):
    plots = write_vector(tmp_path / "a.gpkg", [shapely.box(3.5, 2, 5, 4), shapely.Point(9.5, 7.5)], to_map=TRANSFORM)
    degrees = Transformer.from_crs(CRS, 4326, always_xy=True).transform_bounds(380110, 5819775, 380280, 5819925)
    for area in "380090, 5819760, 380300, 5819940", (380119, 5819789, 380271, 5819911), plots, degrees:
        part = hc.open_scene(scene, area=area)
        assert np.array_equal(part, STORED[:, 2:8, 3:10])
        assert part.rio.transform() == TRANSFORM @ Affine.translation(3, 2)
    assert hc.open_scene(scene, area=(0, 0, 380060, 9e6)).shape == (5, 20, 2)
    assert np.array_equal(hc.as_cube(STORED.T, area="2,3,6,9"), STORED.transpose(0, 2, 1)[:, 3:9, 2:6])


@pytest.mark.parametrize(
    ("area", "cause"),
    [
        ("0,0,380000,9000000", "does not overlap.*380000,5819400,380720,5820000 in EPSG:32633"),
        ("5,4,3,2", "west, south, east, north"),
        ("1,2,3", "four numbers"),
        ("absent.gpkg", "does not exist"),
    ],
)
def test_areas_that_are_refused(scene, area, cause):
    with pytest.raises(hc.HsiclustError, match=cause):
        hc.open_scene(scene, area=area)


def test_a_quality_layer(tmp_path, scene, run):
    coarse = np.random.default_rng(0).integers(0, 12, (10, 12)).astype("u1")
    layer = write_tiff(tmp_path / "quality.tif", coarse, nodata=0, transform=TRANSFORM @ Affine.scale(2))
    quality = coarse.repeat(2, 0).repeat(2, 1)

    def masked(**options):
        return np.isnan(hc.open_scene(scene, **options).values[0])

    assert np.array_equal(masked(invalid_mask=layer), quality > 0)
    assert np.array_equal(masked(invalid_mask=layer, mask_values="0, 8-10"), np.isin(quality, [0, 8, 9, 10]))
    assert np.array_equal(masked(invalid_mask=[quality == 1, quality == 2]), np.isin(quality, [1, 2]))
    assert not masked(invalid_mask=layer, mask_values=[99]).any()
    words = "--invalid-mask", layer, "--mask-values", 3, "--mask-values", 4
    result = run("cluster", scene, "-k", 2, "-o", "map.tif", "--json", *words).json
    assert result["masked"] == {"invalid_mask": np.isin(quality, [3, 4]).sum()}
    for options, cause in [
        ({"invalid_mask": quality + 1}, "--mask-values"),
        ({"mask_values": [3]}, "--invalid-mask"),
        ({"invalid_mask": layer, "mask_values": "cloud"}, "whole numbers"),
        ({"invalid_mask": write_tiff(tmp_path / "far.tif", coarse, transform=Affine.scale(9, -9))}, "not overlap"),
    ]:
        with pytest.raises(hc.HsiclustError, match=cause):
            masked(**options)


@pytest.fixture
def capture(tmp_path):
    """Counts of a scene whose reflectance is STORED / 10,000, under a lamp that differs by column and band."""
    random, folder = np.random.default_rng(0), tmp_path / "tray" / "capture"
    folder.mkdir(parents=True)
    floor, lamp = random.uniform(90, 110, (5, 1, 24)), random.uniform(2000, 3000, (5, 1, 24))
    flicker = np.array([[-3], [0], [3]])
    write_envi(folder / "tray.hdr", floor + lamp * STORED / 5_000, tint=8)
    write_envi(folder / "WHITEREF_tray.hdr", floor + lamp + flicker, tint=4)
    write_envi(folder / "DARKREF_tray.hdr", floor + flicker)
    return folder


def test_counts_become_reflectance(capture):
    frames = {"white": capture / "WHITEREF_tray.hdr", "dark": capture / "DARKREF_tray.img"}
    for cube in hc.open_scene(capture.parent), hc.open_scene(capture / "tray.hdr", **frames):
        np.testing.assert_allclose(pickle.loads(pickle.dumps(cube))[1:, 2:, 5:], STORED[1:, 2:, 5:] / 1e4, rtol=1e-5)
    with pytest.raises(hc.HsiclustError, match="is an input"):
        hc.write_scene(cube, frames["white"], overwrite=True)


def test_references_that_give_no_reflectance(tmp_path, capture):
    scene, white, dark = (capture / f"{prefix}tray.hdr" for prefix in ("", "WHITEREF_", "DARKREF_"))
    frames = np.full((5, 2, 24), 3000, "u2")
    frames[1, :, 7], frames[2, :, 9] = 4095, 0
    lost = np.isnan(hc.open_scene(scene, white=write_envi(tmp_path / "bright.hdr", frames)).values[:, 0])
    assert np.argwhere(lost).tolist() == [[1, 7], [2, 9]]
    for options, cause in [
        ({"white": dark, "dark": white}, "swapped"),
        ({"dark": dark}, "--white"),
        ({"white": write_envi(tmp_path / "narrow.hdr", frames[..., :9])}, "9 columns"),
    ]:
        with pytest.raises(hc.HsiclustError, match=cause):
            hc.open_scene(scene, **options)
    dark.unlink()
    with pytest.raises(hc.HsiclustError, match=r"DARKREF_tray\.hdr is missing"):
        hc.open_scene(capture)
