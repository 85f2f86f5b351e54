import numpy as np
import pytest
import rioxarray
from scipy.ndimage import maximum_filter

import hsiclust as hc
from hsiclust.cube import streaming
from hsiclust.cube.scene import Scene
from hsiclust.io.gdal import GdalSource
from tests.scenes import fields, write_envi, write_tiff

STORED = fields(700, 610, bands=8, size=(37, 53))[0]
STORED[:, :300, :280] = 0
WRITERS = {
    "bsq": lambda folder: write_envi(folder / "a.hdr", STORED),
    "bip": lambda folder: write_envi(folder / "a.hdr", STORED, "bip"),
    "striped": lambda folder: write_tiff(folder / "a.tif", STORED, blockysize=45),
    "tiled": lambda folder: write_tiff(folder / "a.tif", STORED, tiled=True, blockxsize=400, blockysize=400),
}


@pytest.mark.parametrize("layout", WRITERS)
@pytest.mark.parametrize(("workers", "panel"), [(1, 4096), (3, 256)])
def test_tiles_with_halos_give_what_the_whole_scene_would(tmp_path, monkeypatch, layout, workers, panel):
    monkeypatch.setattr(streaming, "PANEL", panel)
    scene, found, seen = Scene(hc.open_scene(WRITERS[layout](tmp_path))), np.zeros(STORED.shape[1:]), []

    def project(values):
        seen.append((values[3] > 0).sum())
        return values[3, ..., None]

    def finish(image, valid, inner):
        return {"highest": maximum_filter(image[..., 0], 81)[inner]}

    with hc.parallel(workers=workers):
        for tile, mask, layers in streaming.stream(scene.reader, project, finish, 40):
            found[tile.slices] = np.where(mask, 0, layers.get("highest", 0))
    assert np.array_equal(found, np.where(STORED[3] > 0, maximum_filter(STORED[3], 81), 0))
    assert panel < 610 or sum(seen) == (STORED[3] > 0).sum()  # no pixel is read twice


@pytest.mark.parametrize("layout", WRITERS)
def test_equal_arrays_give_one_map(tmp_path, layout):
    path = WRITERS[layout](tmp_path)
    lazy = hc.open_scene(path)[[0, 2, 3, 7], 203:, 101:]
    foreign = rioxarray.open_rasterio(path.with_suffix(".img") if path.suffix == ".hdr" else path)
    forms = [lazy.compute(), lazy.chunk(y=100), lazy * 1, foreign[[0, 2, 3, 7], 203:, 101:]]
    wanted = hc.cluster(lazy, 4, method="kmeans")
    for form in forms[list(WRITERS).index(layout) :: 4]:
        assert np.array_equal(hc.cluster(form, 4, method="kmeans").labels, wanted.labels)


def test_only_the_bands_that_a_cube_holds_are_read_and_each_chunk_is_decoded_once(tmp_path, monkeypatch):
    reads, read = [], GdalSource.read_stored
    monkeypatch.setattr(GdalSource, "read_stored", lambda *given: reads.append(given[1:]) or read(*given))
    scene = Scene(hc.open_scene(write_tiff(tmp_path / "a.tif", STORED, tiled=True)).sel(band=[2, 3, 5]))
    assert {tuple(bands) for bands, _ in reads} == {(1, 2, 4)}
    reads.clear()
    scene.each(lambda block: None)
    assert sum(window.height * window.width for _, window in reads) == STORED[0].size
