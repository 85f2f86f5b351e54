import csv
import json
import pickle

import numpy as np
import pytest
import rasterio
import xarray as xr

import hsiclust as hc
from hsiclust.mapping import store
from tests.scenes import fields, write_envi, write_tiff


def test_what_a_map_says_of_itself(tmp_path):
    stored, _ = fields(70, 300)
    stored[:, :5] = -1
    result = hc.cluster(hc.open_scene(write_envi(tmp_path / "a.hdr", stored, data_ignore_value=-1)), 4)
    labels = result.labels.values
    assert list(result.sizes.values()) == sorted(np.bincount(labels.ravel())[1:], reverse=True)
    assert np.array_equal(np.isnan(result.margin), labels == 0) and (labels[:5] == 0).all() and labels[5:].all()
    assert np.allclose(result.spectra().sel(label=2), stored[:, labels == 2].mean(1), rtol=1e-5)
    assert result._repr_png_().startswith(b"\x89PNG")

    result.write_spectra(tmp_path / "s.csv")
    first = next(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    assert (int(first["pixels"]), float(first["area_m2"])) == (result.sizes[1], result.sizes[1] * 900)
    assert np.isclose(float(first["band 1 (420.5 nm)"]), stored[0, labels == 1].mean())

    result.write(tmp_path / "map.tif")
    with rasterio.open(tmp_path / "map.tif") as source:
        record = json.loads(source.tags()["HSICLUST"])
    assert (record["kind"], record["method"], record["version"]) == ("clustering", "spatial-ssc", hc.__version__)
    assert record["bands"] == list(range(1, 25)) and record["settings"]["seed"] == 0


def test_small_bright_targets_keep_their_spectra_and_their_classes():
    random, truth = np.random.default_rng(0), np.ones((100, 100), "u1")
    truth[10:16, 10:16], truth[60:66, 60:66] = 2, 3
    spectra = np.array([0.02, 0.3, 0.6])[:, None] * np.linspace(1, 1.2, 20)
    values = np.float32(spectra[truth - 1] + random.normal(0, 0.001, (100, 100, 20)))
    result = hc.classify(values, truth * (random.random(truth.shape) < 0.3), spatial="none")
    assert np.array_equal(result.labels, truth)
    assert np.allclose(result.spectra(), spectra, atol=0.001)


@pytest.mark.parametrize("in_memory", [0, 1 << 20])
def test_results_pickle_and_go_to_netcdf(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(store, "_IN_MEMORY", in_memory)
    stored, truth = fields()
    cube = hc.open_scene(write_tiff(tmp_path / "a.tif", stored), valid_mask=truth > 1)
    result = hc.classify(cube, truth)
    assert np.array_equal(result.labels, np.where(truth > 1, truth, 0)) and result.labels.rio.nodata == 0
    copy = pickle.loads(pickle.dumps(result))
    assert copy.sizes == result.sizes and copy.accuracy.oa == result.accuracy.oa
    for array in cube, result.labels, result.margin:
        array.to_netcdf(tmp_path / "a.nc")
        for again in xr.load_dataarray(tmp_path / "a.nc", decode_coords="all"), pickle.loads(pickle.dumps(array)):
            assert np.array_equal(again, array, equal_nan=True)
