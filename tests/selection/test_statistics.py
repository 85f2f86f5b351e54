import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import pdist

from tests.selection.cubes import grouped, request


def test_moments_are_those_of_the_valid_pixels():
    values = grouped()
    values[:10, 5:20] = np.nan
    found, pixels = request(values, 1).statistics, values[np.isfinite(values[..., 0])].astype(float)
    np.testing.assert_allclose(found.mean, pixels.mean(0))
    np.testing.assert_allclose(found.deviation, pixels.std(0))
    np.testing.assert_allclose(found.correlation, np.corrcoef(pixels.T), atol=1e-9)
    np.testing.assert_allclose(
        pdist(found.band_images()), pdist(pixels.T / pixels.std(0)[:, None], "correlation") ** 0.5 * 2**0.5, atol=1e-6
    )


@pytest.mark.parametrize("layout", ["whole", "one line", "one column", "scattered"])
def test_planted_noise_is_recovered(layout):
    planted = np.tile([0.03] * 5 + [0.1] + [0.03] * 5 + [0.3], 4)
    values = grouped((24, 24), planted, {"one line": (1, 4000), "one column": (4000, 1)}.get(layout, (64, 64)))
    if layout == "scattered":
        values[np.indices((64, 64)).sum(0) % 2 == 1] = np.nan
    found = request(values, 1).statistics
    np.testing.assert_allclose(found.deviation * found.noise**0.5, planted, rtol=0.15)


@pytest.mark.parametrize("sharing", ["twins", "smoothing"])
def test_noise_that_a_band_shares_with_its_neighbours_is_still_seen(sharing):
    values = grouped((60,), np.where(np.arange(60) // 2 == 15, 0.6, 0.03), (64, 64))
    shared = np.repeat(values, 2, 2) if sharing == "twins" else gaussian_filter1d(np.repeat(values, 2, 2), 1.5)
    noise = request(shared, 1).statistics.noise
    assert noise[60:64].mean() > 5 * np.median(noise)


def test_a_small_cloud_does_not_make_all_bands_alike():
    values = grouped()
    values[:4, :4] += 40
    assert np.corrcoef(values[..., 0].ravel(), values[..., 20].ravel())[0, 1] > 0.9
    assert request(values, 1).statistics.correlation[0, 20] < 0.25


def test_noisy_bands_stand_out_among_more_bands_than_pixels():
    planted = np.tile([0.03, 0.03, 0.03, 0.4], 30)
    noise = request(grouped((60, 60), planted, (8, 8)), 1).statistics.noise
    assert noise[planted > 0.1].min() > 5 * noise[planted < 0.1].max()


def test_a_smooth_image_in_one_band_alone_is_not_noise():
    assert request(grouped((8, 8, 8, 8, 8, 8, 1)), 1).statistics.noise[-1] < 0.3
