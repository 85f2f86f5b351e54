import json

import numpy as np
import pytest
import rasterio

import hsiclust as hc
from hsiclust import Selection
from tests.scenes import fields, wavelengths, write_envi
from tests.selection.cubes import grouped


def test_ranges_end_where_the_planted_groups_do():
    selection = Selection.from_bands(grouped((4, 14, 6)), [20, 1, 6])
    assert (selection.bands, selection.method, selection.votes) == ([1, 6, 20], "manual", None)
    assert selection.ranges == [(1, 4), (5, 18), (19, 24)]
    assert sorted(selection.runners_up[0]) == [2, 3, 4]


def test_votes_and_runners_up_follow_their_bands_into_ascending_order():
    base = Selection.from_bands(grouped(), [1])
    shares = np.zeros((2, 24))
    shares[0, [20, 17, 22]], shares[1, [3, 5]] = [0.5, 0.2, 0.3], [0.9, 0.1]
    selection = Selection(base.scene, base.statistics, base.choice._make([np.array([20, 3]), shares]), "dtlk")
    assert (selection.bands, selection.votes) == ([4, 21], [0.9, 0.5])
    assert selection.runners_up[0][0] == 6
    assert selection.runners_up[1][:2] == [23, 18]


def test_a_cube_in_another_order_gives_the_same_ranges():
    cube = hc.as_cube(grouped((4, 14, 6))).isel(band=slice(None, None, -1))
    assert Selection.from_bands(cube, [1, 6, 20]).ranges == [(1, 4), (5, 18), (19, 24)]


def test_other_bands_of_the_same_scene():
    cube = hc.as_cube(grouped()).assign_coords(good=("band", np.arange(24) != 4))
    selection = hc.select_bands(cube, 3)
    assert selection.with_bands([9, 2]).bands == [2, 9]
    assert selection.with_bands([5, 9]).bands == [5, 9]
    with pytest.raises(hc.HsiclustError, match="at least one band"):
        selection.with_bands([])


def test_the_subset_holds_the_stored_bands_and_the_record_finds_them_there(tmp_path):
    stored = fields()[0]
    selection = hc.select_bands(hc.open_scene(write_envi(tmp_path / "scene.hdr", stored)), 4)
    selection.write(tmp_path / "subset.tif")
    chosen = np.array(selection.bands) - 1
    with rasterio.open(tmp_path / "subset.tif") as subset:
        np.testing.assert_array_equal(subset.read(), stored[chosen], strict=True)
    (tmp_path / "bands.json").write_text(json.dumps(selection.to_dict()))
    found = hc.open_scene(tmp_path / "subset.tif", bands=tmp_path / "bands.json")
    assert found["wavelength"].values.tolist() == selection.wavelengths == wavelengths(24)[chosen].tolist()


def test_the_plot_marks_the_chosen_bands_and_those_left_out():
    values = grouped()
    values[..., 10] = np.nan
    cube = hc.as_cube(values, wavelengths=400 + 10 * np.arange(24)).assign_attrs(source=r"a$\bad$.hdr")
    selection = hc.select_bands(cube, 3)
    spectrum, _, votes = selection.plot().axes
    marks = next(line for line in spectrum.lines if line.get_label() == "chosen")
    assert marks.get_xdata().tolist() == selection.wavelengths
    np.testing.assert_allclose(marks.get_ydata(), values.mean((0, 1))[np.array(selection.bands) - 1], rtol=1e-4)
    shaded = next(part for part in spectrum.collections if part.get_label() == "left out")
    assert shaded.get_paths()[0].get_extents().intervalx.tolist() == [495, 505]
    heights = {bar[0, 0]: bar[1, 1] / 100 for bar in votes.collections[0].get_segments()}
    assert [heights[centre] for centre in selection.wavelengths] == pytest.approx(selection.votes)
    names = [label.get_text() for label in spectrum.child_axes[0].get_xticklabels()]
    assert names == [f"{centre:.0f} nm" for centre in selection.wavelengths]
    assert selection._repr_png_().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("shape", [(1, 1, 5), (9, 9, 1)])
def test_one_pixel_or_one_band_can_be_drawn(shape):
    assert hc.select_bands(np.random.default_rng(0).random(shape), 1)._repr_png_().startswith(b"\x89PNG")
