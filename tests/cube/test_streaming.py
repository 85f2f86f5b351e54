import numpy as np
import pytest
from scipy.ndimage import maximum_filter

import hsiclust as hc
from hsiclust.cube import streaming
from hsiclust.cube.scene import Scene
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

    def project(values, valid):
        seen.append(valid.sum())
        return values[3, ..., None]

    with hc.parallel(workers=workers):
        for tile, result in streaming.stream(
            scene.reader, project, lambda f, _, inner: maximum_filter(f[..., 0], 81)[inner], 40
        ):
            found[tile.slices] = np.where(*result, 0) if result else 0
    assert np.array_equal(found, np.where(STORED[3] > 0, maximum_filter(STORED[3], 81), 0))
    assert panel < 610 or sum(seen) == (STORED[3] > 0).sum()  # no pixel is read twice
