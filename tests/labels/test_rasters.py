import numpy as np
import pyogrio
import pytest
import scipy.io
import xarray as xr
from rasterio.crs import CRS
from rasterio.transform import Affine
from rasterio.warp import transform

from hsiclust import HsiclustError
from hsiclust.cube.grid import Grid, grid_of
from hsiclust.io.maps import read_attrs, write_map
from hsiclust.labels import open_labels, open_mask, rasters
from tests.labels.files import GRID, TRUTH, UTM, write_classification, write_raster


def moved(change, shape=GRID.shape):
    return Grid(shape, UTM, GRID.transform @ change)


@pytest.mark.parametrize(
    ("dtype", "blank", "nodata"),
    [("u1", 255, 255), ("i2", -9999, -9999), ("u4", 0, None), ("f4", np.nan, None), ("f4", -3.4e38, -3.4e38)],
)
def test_any_type_of_whole_numbers_gives_the_same_labels(tmp_path, dtype, blank, nodata):
    stored = np.where(TRUTH > 0, TRUTH.astype(float), blank).astype(dtype)
    labels = open_labels(write_raster(tmp_path / "a.tif", stored, nodata=nodata))
    assert labels.dtype == np.uint8
    assert np.array_equal(labels, TRUTH)
    assert grid_of(labels) == GRID


def test_bare_arrays_take_the_scenes_grid(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(TRUTH.astype(float)))
    scipy.io.savemat(tmp_path / "a.mat", {"gt": TRUTH, "other": TRUTH * 0 + 1})
    turned = xr.DataArray(TRUTH.T[None], dims=("band", "x", "y"))
    masked = np.ma.masked_equal(np.where(TRUTH > 0, TRUTH, 9), 9)
    for source, field in ((tmp_path / "a.npy", None), (tmp_path / "a.mat", "gt"), (turned, None), (masked, None)):
        labels = open_labels(source, GRID, field)
        assert np.array_equal(labels, TRUTH)
        assert grid_of(labels) == GRID


def test_larger_grid_is_cut_and_the_rest_counted(tmp_path):
    larger = np.pad(TRUTH, ((3, 0), (2, 1)), constant_values=9)
    labels = open_labels(write_raster(tmp_path / "a.tif", larger, moved(Affine.translation(-2, -3))), GRID)
    assert np.array_equal(labels, TRUTH)
    assert labels.attrs["outside"] == {9: larger.size - TRUTH.size}
    again = open_labels(labels, labels[:, :12])
    assert np.array_equal(again, TRUTH[:, :12])
    assert again.attrs["outside"] == {9: larger.size - TRUTH.size, 7: 24}


def test_same_shape_is_still_placed_by_georeferencing(tmp_path):
    labels = open_labels(write_raster(tmp_path / "a.tif", TRUTH, moved(Affine.translation(3, 1))), GRID)
    assert np.array_equal(labels, np.pad(TRUTH, ((1, 0), (3, 0)))[:12, :16])


def test_finer_labels_vote(tmp_path):
    fine = TRUTH.repeat(3, 0).repeat(3, 1)
    fine[1::3, 1::3] = 4  # every centre disagrees with its eight neighbours
    labels = open_labels(write_raster(tmp_path / "a.tif", fine, moved(Affine.scale(1 / 3))), GRID)
    assert np.array_equal(labels, TRUTH)


def test_finer_labels_end_where_their_raster_ends(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.ones((9, 9), "u1"), moved(Affine.translation(2, 1) @ Affine.scale(0.25)))
    assert np.argwhere(open_labels(path, GRID).values).tolist() == [[1, 2], [1, 3], [2, 2], [2, 3]]


@pytest.mark.parametrize(
    "grid",
    [
        moved(Affine.translation(0.3, -0.4)),
        moved(Affine.scale(2.5), (6, 7)),
        moved(Affine.scale(2), (6, 8)),
        moved(Affine.translation(0, 12) @ Affine.scale(1, -1)),
        moved(Affine.rotation(35, (8, 6))),
        Grid((30, 40), CRS.from_epsg(4326), Affine(0.00044, 0, 13.025, 0, -0.00027, 52.427)),
    ],
)
def test_each_pixel_takes_the_label_at_its_centre(tmp_path, grid):
    stored = np.random.default_rng(0).integers(0, 6, grid.shape).astype("u1")
    rows, columns = np.indices(GRID.shape).reshape(2, -1) + 0.5
    x, y = transform(UTM, grid.crs, *(GRID.transform @ (columns, rows)))
    columns, rows = np.floor(~grid.transform @ (np.array(x), np.array(y))).astype(int)
    inside = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
    wanted = np.where(inside, stored[rows * inside, columns * inside], 0).reshape(GRID.shape)
    assert inside.mean() > 0.7
    assert np.array_equal(open_labels(write_raster(tmp_path / "a.tif", stored, grid), GRID), wanted)


def test_crop_of_a_scene_without_georeferencing_finds_its_labels():
    scene = xr.DataArray(TRUTH, Grid(TRUTH.shape).coords(), ("y", "x"))
    assert np.array_equal(open_labels(TRUTH, scene[3:9, 2:]), TRUTH[3:9, 2:])


def test_of_a_vast_raster_only_the_scenes_surroundings_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(rasters, "_WHOLE_PIXELS", 1000)
    monkeypatch.setattr(rasters, "_TILE", (16, 16))
    vast = np.pad(TRUTH.astype("f4"), 60)
    vast[0, 0] = 0.5
    labels = open_labels(write_raster(tmp_path / "a.tif", vast, moved(Affine.translation(-60, -60))), GRID)
    assert np.array_equal(labels, TRUTH)


def test_envi_names_and_colours(tmp_path):
    names = ["Unclassified", "Unused", "Forêt  dense", "", "", "Class 5", "", "Water"]
    path = write_classification(tmp_path / "a.hdr", TRUTH, names, f"class lookup = {{{str(list(range(24)))[1:-1]}}}")
    for given in (path, path.with_suffix(".img")):
        labels = open_labels(given, GRID)
        assert labels.attrs["names"] == {2: "Forêt dense", 7: "Water"}
        assert labels.attrs["colours"] == {2: (6, 7, 8), 5: (15, 16, 17), 7: (21, 22, 23)}


def test_our_own_map_reads_back(tmp_path):
    attrs = {"names": {2: "<a> & b", 7: "水"}, "colours": {2: (1, 2, 3)}, "HSICLUST": '{"kind": "clustering"}'}
    write_map(xr.DataArray(TRUTH, GRID.coords(), ("y", "x"), attrs=attrs), tmp_path / "a.tif")
    found = open_labels(tmp_path / "a.tif").attrs
    assert (found["names"], found["colours"][2], read_attrs(found)[0]["kind"]) == (
        attrs["names"],
        (1, 2, 3),
        "clustering",
    )


def test_our_own_map_keeps_its_names_without_its_sidecar(tmp_path):
    attrs = {"names": {2: "<a> & b", 7: "水"}, "HSICLUST": '{"kind": "classification"}'}
    write_map(xr.DataArray(TRUTH, GRID.coords(), ("y", "x"), attrs=attrs), tmp_path / "a.tif")
    (tmp_path / "a.tif.aux.xml").unlink()
    assert open_labels(tmp_path / "a.tif").attrs["names"] == attrs["names"]


def test_attributes_that_came_back_as_text_are_not_mistaken_for_ours():
    attrs = {"names": "{2: 'Reed'}", "outside": "{}", "HSICLUST": '{"kind": "clustering"}', "_FillValue": 7}
    labels = open_labels(xr.DataArray(TRUTH, dims=("y", "x"), attrs=attrs))
    assert (labels.attrs["names"], read_attrs(labels.attrs)[0], labels.max()) == ({}, {"kind": "clustering"}, 5)


def test_attribute_table_in_a_sidecar(tmp_path):
    columns = [("Value", 0, 0), ("Count", 0, 1), ("Cover", 2, 2), ("Red", 0, 0), ("Green", 0, 0), ("Blue", 0, 0)]
    fields = "".join(
        f'<FieldDefn index="{n}"><Name>{name}</Name><Type>{kind}</Type><Usage>{usage}</Usage></FieldDefn>'
        for n, (name, kind, usage) in enumerate(columns)
    )
    (tmp_path / "a.tif.aux.xml").write_text(
        f'<PAMDataset><PAMRasterBand band="1"><GDALRasterAttributeTable>{fields}<Row index="0">'
        "<F>5</F><F>12</F><F>Reed</F><F>9</F><F>8</F><F>7</F></Row></GDALRasterAttributeTable></PAMRasterBand></PAMDataset>"
    )
    path = write_raster(tmp_path / "b.tif", TRUTH).rename(tmp_path / "a.tif")
    found = open_labels(path).attrs
    assert (found["names"], found["colours"]) == ({5: "Reed"}, {5: (9, 8, 7)})


def test_arcgis_attribute_table(tmp_path):
    path = write_raster(tmp_path / "a.tif", TRUTH)
    columns = [np.array([7, 2]), np.array(["Water", "Reed"], object)]
    pyogrio.raw.write(tmp_path / "a.tif.vat.dbf", None, columns, ["Value", "Classname"], driver="ESRI Shapefile")
    assert open_labels(path).attrs["names"] == {2: "Reed", 7: "Water"}


def test_mask_is_any_value_but_zero():
    assert open_mask([[0.5, 0, -3, np.nan]], Grid((1, 4))).values.tolist() == [[1, 0, 1, 0]]


@pytest.mark.parametrize(
    ("stored", "grid", "words"),
    [
        (TRUTH * 0.5, GRID, "not whole numbers, such as 2.5"),
        (TRUTH * 0, GRID, "only 0"),
        (TRUTH.astype("i2") - 1, GRID, "'-1,0'"),
        (TRUTH.astype("i4") * 10000, GRID, "70000"),
        (np.arange(3000, dtype="i2").reshape(50, 60), GRID, "over 2,000 classes"),
        (TRUTH, moved(Affine.translation(16, 0)), "do not overlap"),
        (TRUTH.T, Grid((16, 12)), "transposed"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, stored, grid, words):
    with pytest.raises(HsiclustError, match=rf"a\.tif.*{words}"):
        open_labels(write_raster(tmp_path / "a.tif", stored, grid), GRID)


def test_names_shifted_by_a_comma_are_refused(tmp_path):
    path = write_classification(tmp_path / "a.hdr", TRUTH > 0, ["None", "Soil, dry"], "classes = 2")
    with pytest.raises(HsiclustError, match="no commas"):
        open_labels(path)
