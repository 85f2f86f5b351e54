"""The image patches that vote on the bands."""

from typing import NamedTuple

import numpy as np

from hsiclust.cube.blocks import Block
from hsiclust.selection.request import Request
from hsiclust.selection.statistics import unpredictable_variance

SIZE = 16
_FEWEST_PIXELS = 16  # with data in a patch, or it borrows from further off
_FEWEST_PATCHES, _MOST_PATCHES = 48, 256


class Patches(NamedTuple):
    """Square windows of the standardised bands."""

    pixels: np.ndarray  # (patches, bands, SIZE, SIZE), with a mean of zero in each band
    noise: np.ndarray  # (patches, bands): each patch's own estimate, as a share of the band's variance


def draw_patches(request: Request, band_patches: int) -> Patches:
    """Patches around random pixels of the scene's sample: about `band_patches`, counting each band of each."""
    count = int(np.clip(band_patches // len(request.scene.bands), _FEWEST_PATCHES, _MOST_PATCHES))
    blocks, random = request.scene.sample, request.random
    sizes = np.array([block.valid.sum() for block in blocks])
    pixels = np.empty((count, len(request.scene.bands), SIZE**2), np.float32)
    for patch, number in zip(pixels, random.choice(len(blocks), count, p=sizes / sizes.sum()), strict=True):
        patch[...] = _draw_patch(blocks[number], random)
    measured = request.filters.measured if request.filters else request.statistics
    pixels = measured.standardise(pixels)
    _damp_outliers(pixels)
    noise = _patch_noise(pixels, int(sizes.sum()))
    if request.filters:
        mixing = request.filters.response * measured.deviation / request.statistics.deviation[:, None]
        pixels = mixing.astype(np.float32) @ pixels
        noise = noise @ mixing.T**2
    return Patches(pixels.reshape(count, -1, SIZE, SIZE), noise)


def _draw_patch(block: Block, random: np.random.Generator) -> np.ndarray:
    """The `(bands, pixels)` values around a random valid pixel. Gaps are filled with other pixels of the patch."""
    height, width = block.valid.shape
    valid_places = np.flatnonzero(block.valid)
    row, column = divmod(int(random.choice(valid_places)), width)
    top = max(min(row - SIZE // 2, height - SIZE), 0)
    left = max(min(column - SIZE // 2, width - SIZE), 0)
    window = np.s_[top : top + SIZE, left : left + SIZE]
    valid = block.valid[window]
    if valid.sum() == SIZE**2:
        return block.values[:, *window].reshape(-1, SIZE**2)
    rows, columns = np.nonzero(valid)
    own_places = (top + rows) * width + left + columns
    places = random.choice(own_places if len(own_places) >= _FEWEST_PIXELS else valid_places, (SIZE, SIZE))
    places[rows, columns] = own_places
    return block.values.reshape(len(block.values), -1)[:, places.ravel()]


def _damp_outliers(pixels: np.ndarray) -> None:
    """In place, shorten the spectra that are over twice as long as nine in ten, such as clouds, and centre again."""
    lengths = np.sqrt(np.einsum("pbn,pbn->pn", pixels, pixels))
    if longest := 2 * np.quantile(lengths, 0.9):
        pixels /= np.maximum(lengths / longest, 1)[:, None]
    pixels -= pixels.mean((0, 2), keepdims=True)


def _patch_noise(pixels: np.ndarray, distinct_pixels: int) -> np.ndarray:
    """In each patch, the part of a band's differences between adjacent pixels that the other bands cannot predict."""
    steps = pixels[..., 1::2] - pixels[..., ::2]
    rows = steps.transpose(1, 0, 2).reshape(steps.shape[1], -1).astype(np.float64)
    covariance = rows @ rows.T / (2 * rows.shape[1])
    mean_noise = unpredictable_variance(covariance, min(rows.shape[1], distinct_pixels))
    precision = np.linalg.inv(covariance + 1e-6 * np.eye(len(covariance)))
    residuals = (precision / precision.diagonal()[:, None]).astype(np.float32) @ steps
    energies = np.einsum("pbn,pbn->pb", residuals, residuals) + 1e-12
    return mean_noise * energies / energies.mean(0)
