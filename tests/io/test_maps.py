import numpy as np
import pyproj
import rasterio
import rioxarray
import xarray as xr
from rasterio.crs import CRS

from hsiclust.cube.grid import Grid
from hsiclust.io.maps import layer_attrs, read_attrs, write_map
from hsiclust.labels import open_labels
from tests.labels.files import GRID, TRUTH


def labels(name, grid=GRID):
    attrs = layer_attrs({"kind": "classification"}, {2: name}, {2: (1, 2, 3)})
    return xr.DataArray(TRUTH, grid.coords(), ("y", "x"), attrs=attrs)


def test_labels_declare_no_data_and_keep_their_legend_through_rioxarray(tmp_path):
    assert labels("Reed").rio.nodata == open_labels(TRUTH).rio.nodata == 0
    labels("Reed").rio.to_raster(tmp_path / "a.tif")
    found = read_attrs(rioxarray.open_rasterio(tmp_path / "a.tif").attrs)
    assert found == ({"kind": "classification"}, {2: "Reed"}, {2: (1, 2, 3)})


def test_the_legend_joins_a_crs_that_gdal_keeps_in_the_sidecar(tmp_path):
    crs = CRS.from_wkt(pyproj.CRS(32633).to_3d().to_wkt())
    write_map(labels("Reed", Grid(GRID.shape, crs, GRID.transform)), tmp_path / "a.tif")
    with rasterio.open(tmp_path / "a.tif") as written:
        assert written.crs == crs
    assert "<Category>Reed</Category>" in (tmp_path / "a.tif.aux.xml").read_text()


def test_an_older_maps_sidecar_does_not_rename_the_classes(tmp_path):
    write_map(labels("Bog"), tmp_path / "old.tif")
    write_map(labels("Reed"), tmp_path / "a.tif")
    (tmp_path / "old.tif.aux.xml").replace(tmp_path / "a.tif.aux.xml")
    found = open_labels(tmp_path / "a.tif")
    assert found.attrs["names"] == {2: "Reed"}
    assert np.array_equal(found, TRUTH)
