"""What a local file refers to is an input too, and never an address on the network unless the user allows it."""

import json
from xml.sax.saxutils import escape

import numpy as np
import pytest

import hsiclust as hc
from tests.scenes import TRANSFORM, fields, write_envi, write_tiff
from tests.server import serving

STORED = fields(bands=4)[0]


def vrt(path, source, element="SourceFilename"):
    bands = "".join(
        f'<VRTRasterBand dataType="Int16" band="{band}"><SimpleSource><{element} relativeToVRT="1">{escape(source)}'
        f"</{element}><SourceBand>{band}</SourceBand></SimpleSource></VRTRasterBand>"
        for band in range(1, 5)
    )
    path.write_text(f'<VRTDataset rasterXSize="48" rasterYSize="40">{bands}</VRTDataset>')
    return path


def stac(path, address):
    grid = {"proj:epsg": 32633, "proj:shape": [40, 48], "proj:transform": TRANSFORM[:6], "datetime": None}
    asset = {"href": address, "type": "image/tiff; application=geotiff"}
    item = {"type": "Feature", "stac_version": "1.0.0", "stac_extensions": ["proj"], "id": "a", "properties": grid}
    path.write_text(json.dumps(item | {"assets": {"data": asset}}))
    return path


def as_mask(folder, address):
    vrt(folder / "b.tif.msk", address)
    return write_tiff(folder / "b.tif", STORED)


WAYS = {
    "curl": lambda folder, address: vrt(folder / "b.vrt", f"/vsicurl/{address}"),
    "plain": lambda folder, address: vrt(folder / "b.vrt", address, "sourcefilename"),
    "nested": lambda folder, address: vrt(folder / "b.vrt", vrt(folder / "c.vrt", address).name),
    "named tif": lambda folder, address: vrt(folder / "b.tif", address),
    "stac": lambda folder, address: stac(folder / "b.json", address),
    "stac in a vrt": lambda folder, address: vrt(folder / "b.vrt", stac(folder / "c.json", address).name),
    "mask": as_mask,
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    write_tiff(folder / "a.tif", STORED)
    with serving(folder) as running:
        yield running


@pytest.mark.parametrize("way", WAYS)
def test_a_local_file_causes_no_request(tmp_path, server, way):
    address, requests = server
    before = len(requests)
    with pytest.raises(hc.HsiclustError, match="network"):
        hc.open_scene(WAYS[way](tmp_path, f"{address}/a.tif")).load()
    assert len(requests) == before


def test_the_user_may_allow_it(tmp_path, server):
    address, _ = server
    assert np.array_equal(hc.open_scene(WAYS["curl"](tmp_path, f"{address}/a.tif"), remote=True), STORED)


@pytest.mark.parametrize("output", ["a.tif", "e.hdr"])
def test_a_source_under_a_vrt_of_a_vrt_is_never_replaced(tmp_path, output):
    write_tiff(tmp_path / "a.tif", STORED), write_envi(tmp_path / "e.hdr", STORED)
    cube = hc.open_scene(vrt(tmp_path / "c.vrt", vrt(tmp_path / "b.vrt", output.replace("hdr", "img")).name))
    assert np.array_equal(cube, STORED)
    with pytest.raises(hc.HsiclustError, match="is an input"):
        hc.write_scene(cube, tmp_path / output, overwrite=True)


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(hc.HsiclustError, match=r"b\.vrt refers to gone\.tif"):
        hc.open_scene(vrt(tmp_path / "b.vrt", "gone.tif"))
