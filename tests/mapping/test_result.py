import csv
import json

import numpy as np
import rasterio

import hsiclust as hc
from tests.scenes import fields, write_envi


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
    assert (record["kind"], record["method"], record["version"]) == ("clustering", "ddl-ssc", hc.__version__)
    assert record["bands"] == list(range(1, 25)) and record["settings"]["seed"] == 0
