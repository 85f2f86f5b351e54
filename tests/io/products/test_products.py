import gc
import pickle
import tempfile
import zipfile
from functools import partial

import h5py
import numpy as np
import pytest
from pyproj import Transformer

import hsiclust as hc
from hsiclust.cube.grid import grid_of
from hsiclust.io import archives, lookup, source
from tests.io.products import writers
from tests.io.products.writers import CIRRUS, CLOUD, MATERIALS, NM, REFLECTANCE, SHADOW, X, Y
from tests.scenes import CRS, read_map

# The writer, the product's name, what it flags, and its bad bands.
PRODUCTS = {
    "emit": (writers.emit, "EMIT L2A", CLOUD | CIRRUS, [1400]),
    "prisma": (writers.prisma, "PRISMA L2D", False, [960, 1400]),
    "prisma L1": (partial(writers.prisma, level="L1"), "PRISMA L1", CLOUD, [960]),
    "neon": (writers.neon, "NEON AOP reflectance", CLOUD | CIRRUS | SHADOW, [1400]),
    "aviris": (writers.aviris, "AVIRIS L2A", False, [1400]),
    "aviris L1B": (partial(writers.aviris, quantity="radiance"), "AVIRIS L1B", False, []),
    "pace": (writers.pace, "PACE OCI L2 SFREFL", CLOUD, []),
    "tanager": (writers.tanager, "Tanager ortho reflectance", CLOUD | CIRRUS, [1400]),
    "tanager basic": (partial(writers.tanager, kind="SWATHS"), "Tanager basic reflectance", CLOUD | CIRRUS, [1400]),
    "enmap": (writers.enmap, "EnMAP L2A", CLOUD | CIRRUS | SHADOW, [960, 1400]),
    "desis": (writers.desis, "DESIS L2A", CLOUD | SHADOW, []),
    "wyvern": (writers.wyvern, "Wyvern Dragonette L2A", CLOUD | SHADOW, []),
}


def on_the_ground(cube, x=X, y=Y, crs=CRS):
    """The cube's values at the places of the scene's pixels."""
    grid = grid_of(cube)
    columns, rows = ~grid.transform @ Transformer.from_crs(crs, grid.crs, always_xy=True).transform(x, y)
    return cube.values[:, rows.astype(int), columns.astype(int)]


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_product_opens_in_its_place_in_physical_units_without_its_clouds(tmp_path, name):
    write, product, flagged, bad = PRODUCTS[name]
    path = write(tmp_path)
    cube = pickle.loads(pickle.dumps(hc.open_scene(path)))
    # Swaths are put on the same lattice as the scene's but for its origin, so each cell lies within one pixel.
    np.testing.assert_allclose(on_the_ground(cube), np.where(flagged, np.nan, REFLECTANCE), atol=1e-6)
    np.testing.assert_allclose(on_the_ground(hc.open_scene(path, keep_clouds=True)), REFLECTANCE, atol=1e-6)
    assert np.array_equal(cube[[9, 2], 3:, 5::2], cube.values[[9, 2], 3:, 5::2], equal_nan=True)
    assert cube["wavelength"].values.tolist() == NM.tolist()
    assert NM[~cube["good"].values].tolist() == bad
    assert hc.describe(cube)["product"] == product


@pytest.mark.parametrize("name", ["emit", "aviris L1B", "pace"])
def test_a_swath_is_the_same_in_any_tiles(tmp_path, monkeypatch, name):
    path = PRODUCTS[name][0](tmp_path)
    whole = hc.open_scene(path).values
    monkeypatch.setattr(lookup, "_TILE", (7, 5))
    monkeypatch.setattr(source, "fit_chunk", lambda *given: (4, 6))
    assert np.array_equal(hc.open_scene(path), whole, equal_nan=True)


def test_clouds_are_counted_and_a_copy_gives_the_same_map(tmp_path, run):
    writers.enmap(tmp_path)
    result = run("cluster", ".", "-k", 4, "-o", "map.tif", "--json").json
    assert result["masked"] == {"cloud": 18, "cirrus": 3, "shadow": 4}
    found = read_map("map.tif")
    assert np.array_equal(found == 0, CLOUD | CIRRUS | SHADOW)
    assert len(set(zip(found[found > 0], MATERIALS[found > 0], strict=True))) == 4
    run("convert", "ENMAP01-A-METADATA.XML", "-o", "copy.hdr")
    assert run("info", "copy.hdr", "--json").json["dtype"] == "int16"
    assert np.array_equal(hc.cluster("copy.hdr", 4).labels, found)
    refusal = run("convert", ".", "-o", "ENMAP01-A-QL_QUALITY_CLOUD.TIF", "--overwrite", status=1)
    assert "is an input" in refusal.stderr


@pytest.mark.parametrize("name", ["emit", "enmap", "wyvern"])
def test_a_zipped_product_opens_and_leaves_nothing_behind(tmp_path, monkeypatch, name):
    for folder in "product", "temporary":
        (tmp_path / folder).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    wanted = hc.open_scene(PRODUCTS[name][0](tmp_path / "product")).load()
    with zipfile.ZipFile(tmp_path / "a.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in (tmp_path / "product").iterdir():
            archive.write(path, f"inner/{path.name}")
    sent = pickle.dumps(hc.open_scene(tmp_path / "a.ZIP"))
    archives._recently_unpacked.cache_clear()
    gc.collect()
    assert not list((tmp_path / "temporary").iterdir())
    assert np.array_equal(pickle.loads(sent), wanted, equal_nan=True)  # as on a worker


@pytest.mark.parametrize("west", [10, 170])
def test_a_wide_swath_with_growing_pixels_lands_in_its_place(tmp_path, west):
    rows, columns = np.indices(CLOUD.shape)
    lon = (west + 10 + 8 * np.tan((columns - 12.5) / 14) + 180) % 360 - 180
    lat = 40 - 0.45 * rows + (columns - 12.5) ** 2 / 300
    cube = hc.open_scene(writers.pace(tmp_path, lon, lat), keep_clouds=True)
    found = on_the_ground(cube, lon, lat, 4326)
    assert np.mean(found == REFLECTANCE) > 0.97
    assert cube.sizes["x"] < 60


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("emit", "location/glt_x"),
        ("emit", "sensor_band_parameters"),
        ("prisma", "HDFEOS/SWATHS/PRS_L2D_HCO/Data Fields/SWIR_Cube"),
        ("neon", "SITE/Reflectance/Metadata/Coordinate_System"),
        ("aviris", "reflectance/wavelength"),
        ("pace", "navigation_data"),
        ("tanager", "HDFEOS INFORMATION/StructMetadata.0"),
    ],
)
def test_an_incomplete_or_truncated_file_is_refused_by_its_missing_part(tmp_path, name, part):
    path = PRODUCTS[name][0](tmp_path)
    with h5py.File(path, "a") as file:
        del file[part]
    with pytest.raises(hc.HsiclustError, match=f"{path.name} is incomplete: it lacks '{part}'"):
        hc.open_scene(path)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(hc.HsiclustError, match=f"{path.name} is truncated"):
        hc.open_scene(path)


@pytest.mark.parametrize("part", ["METADATA.XML", "SPECTRAL_IMAGE.TIF"])
def test_an_incomplete_folder_is_refused_by_its_missing_part(tmp_path, part):
    (writers.enmap(tmp_path) / f"ENMAP01-A-{part}").unlink()
    with pytest.raises(hc.HsiclustError, match=f"{part}.* is missing"):
        hc.open_scene(tmp_path)


def test_without_its_mask_a_product_says_that_it_keeps_its_clouds(tmp_path, caplog):
    path = writers.emit(tmp_path)
    (mask,) = tmp_path.glob("*MASK*")
    with pytest.raises(hc.HsiclustError, match="holds no spectra"):
        hc.open_scene(mask)
    mask.write_bytes(mask.read_bytes()[:-500])
    with pytest.raises(hc.HsiclustError, match=r"MASK.*truncated"):
        hc.open_scene(path)
    assert np.isfinite(hc.open_scene(path, keep_clouds=True)).all() and not caplog.text
    mask.unlink()
    assert np.isfinite(hc.open_scene(path)).all() and "clouds are not masked" in caplog.text
