"""What users stored with a release opens whole in every later one.

The files were made from a part of the sample scene. They are never written again: a new format gets a new folder.
"""

from pathlib import Path

import numpy as np
import pytest

import hsiclust as hc
from hsiclust.mapping import archive
from tests.scenes import SAMPLE

FORMAT_1 = Path(__file__).with_name("format1")
NEWEST = Path(__file__).with_name(f"format{archive.FORMAT}")
CLUSTERINGS, CLASSIFICATIONS = ["fields", "spectra", "patches"], ["composite", "joint"]
BANDS = [9, 28, 38, 68, 100, 131, 162, 182]


@pytest.mark.parametrize("name", CLUSTERINGS + CLASSIFICATIONS)
@pytest.mark.parametrize("folder", sorted(FORMAT_1.parent.glob("format*")), ids=lambda folder: folder.name)
def test_a_model_gives_the_map_that_it_gave(folder, name):
    model, expected = hc.load_model(folder / f"{name}.npz"), np.load(folder / "expected.npz")
    result = model.apply(hc.open_scene(SAMPLE)[:, 10:70, 10:80])
    assert (result.labels.values == expected[name]).mean() > 0.998  # another processor may round a tie the other way
    assert np.quantile(abs(result.margin.values[::4, ::4] - expected[f"{name}_margin"]), 0.95) < 0.003
    assert model.bands.numbers.tolist() == BANDS and model.colours.keys() == model.names.keys() == result.sizes.keys()
    assert model.names[2] == ("Cluster 2" if name in CLUSTERINGS else "Corn-notill")


def test_every_part_of_a_model_is_stored():
    contents = str([archive.read_archive(NEWEST / f"{name}.npz").content for name in CLUSTERINGS + CLASSIFICATIONS])
    assert [part for part in archive.PARTS if f"'{part}'" not in contents] == []


def test_a_band_list_finds_its_bands():
    assert hc.open_scene(SAMPLE, bands=FORMAT_1 / "bands.json")["band"].values.tolist() == BANDS


@pytest.mark.parametrize("name", CLUSTERINGS + CLASSIFICATIONS)
def test_a_migrated_model_is_saved_whole(name, tmp_path):
    model = hc.load_model(FORMAT_1 / f"{name}.npz")
    model.save(tmp_path / "again.npz")
    assert hc.load_model(tmp_path / "again.npz").fingerprint == model.fingerprint
