"""Which bands are fit for analysis, judged on the sample."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from hsiclust.cube.blocks import Block, BlockReader
from hsiclust.cube.masks import MANY_BANDS
from hsiclust.cube.parallel import one_blas_thread
from hsiclust.cube.sampling import draw_neighbours, draw_spectra, has_data, in_file_order, read_sample
from hsiclust.cube.windows import CELL, Window, tiles

FLAGGED, EMPTY, CONSTANT, HOLES, NOISE = "flagged as bad", "empty", "constant", "full of holes", "only noise"
DEAD_COLUMN = "has a dead column"
JUDGED_PIXELS = 8000
LEAST_CORRELATION = 0.4  # a band that correlates less with every other band, and with its own next pixel, is noise
PIXEL_WORTH = 4  # losing a share of the pixels is this much worse than losing that share of the bands
CLIP_SHARE = 0.15  # of the scene's bright values: a reading this near to the nodata value may be clipped to it
STRIP_ROWS = 16


@dataclass
class Survey:
    """What screening learns of a cube.

    Attributes:
        cube: with the coordinate `fault`, which says what is wrong with each band, or is "".
        reader: of all its bands.
        sample: windows and their values, with NaN for holes.
        spectra: (band, pixel), drawn from the sample.
    """

    cube: xr.DataArray
    reader: BlockReader
    sample: list[tuple[Window, np.ndarray]]
    spectra: np.ndarray

    @property
    def faults(self) -> np.ndarray:
        return self.cube["fault"].values

    @property
    def usable(self) -> np.ndarray:
        """The bands without a fault, and those that the user named if they hold any data."""
        named = self.cube["named"].values if "named" in self.cube.coords else False
        return (self.faults == "") | (named & (self.faults != EMPTY))

    @property
    def left_out(self) -> dict[int, str]:
        """The fault of each band that is not usable, by band number."""
        numbers = self.cube["band"].values
        return dict(zip(numbers[~self.usable].tolist(), self.faults[~self.usable].tolist(), strict=True))


def by_reason(left_out: dict[int, str]) -> dict[str, list[int]]:
    return {why: [band for band in left_out if left_out[band] == why] for why in dict.fromkeys(left_out.values())}


def survey(cube: xr.DataArray) -> Survey:
    """Sample a cube and judge its bands. A verdict that the cube already carries is kept."""
    reader = BlockReader.of(cube)
    sample = read_sample(reader, max(cube.attrs.get("band_count", 0), len(cube)))
    blocks = [Block(window, values, ~has_data(reader, window, values)) for window, values in sample]
    spectra = _some_spectra(blocks, len(cube))
    empty = ~np.isfinite(spectra).any(1)

    reader = replace(reader, shows_fill=reader.shows_fill & ~_is_constant(spectra) & ~empty)
    if (hidden := reader.fill(spectra)).any():  # a fill that a constant band had hidden
        blocks = [Block(window, values, ~has_data(reader, window, values)) for window, values in sample]
        spectra = spectra[:, ~hidden]
    if clip_range := _clip_range(reader, spectra):
        reader = replace(reader, clip_range=clip_range)
        blocks = [replace(block, values=reader.unclipped(block.values)) for block in blocks]
        spectra = reader.unclipped(spectra)

    if "fault" not in cube.coords:
        with one_blas_thread():
            faults = _judge(reader, blocks, spectra, cube["good"].values, empty)
        cube = cube.assign_coords(fault=("band", faults.astype(str)))
    return Survey(cube, reader, [(block.window, block.values) for block in blocks], spectra)


def _some_spectra(blocks: list[Block], bands: int) -> np.ndarray:
    if not blocks:
        return np.empty((bands, 0), np.float32)
    return draw_spectra(blocks, JUDGED_PIXELS, np.random.default_rng(0)).T


def _clip_range(reader: BlockReader, spectra: np.ndarray) -> float:
    """How near to the nodata value a real reading must lie to have a clipped one beside it. 0 if none lies so near."""
    packing = reader.packing
    if packing.nodata is None or not abs(packing.nodata) < 1e9:
        return 0.0
    distances = np.abs(spectra[:, ::8] - (packing.nodata * packing.gains + packing.offsets)[:, None])
    distances = distances[np.isfinite(distances)]
    if not distances.size:
        return 0.0
    limit = CLIP_SHARE * float(np.quantile(distances, 0.9, method="nearest"))
    return limit if packing.nodata == 0 or distances.min() <= limit else 0.0


def _judge(
    reader: BlockReader, blocks: list[Block], spectra: np.ndarray, good: np.ndarray, empty: np.ndarray
) -> np.ndarray:
    """Each band's fault. Each test looks only at the bands that have passed those before it."""
    faults = np.where(good, "", FLAGGED).astype(object)
    faults[empty | ~np.isfinite(spectra).any(1)] = EMPTY
    faults[(faults == "") & _is_constant(spectra)] = CONSTANT
    live = np.flatnonzero(faults == "")
    if not len(live):
        return faults
    faults[live[_not_worth_their_holes(~np.isfinite(spectra[live]))]] = HOLES

    live = np.flatnonzero(faults == "")
    dead = _dead_columns(reader, blocks, live)
    if dead.mean() <= 0.25:  # in more bands than that, it is cheaper to lose the columns
        faults[live[dead]] = DEAD_COLUMN

    live = np.flatnonzero(faults == "")
    pairs = draw_neighbours(blocks, JUDGED_PIXELS, np.random.default_rng(0))
    faults[live[_only_noise(*pairs.transpose(0, 2, 1)[:, live])]] = NOISE
    return faults


def _is_constant(spectra: np.ndarray) -> np.ndarray:
    if spectra.shape[1] < 2:
        return np.zeros(len(spectra), bool)
    return np.fmax.reduce(spectra, 1) == np.fmin.reduce(spectra, 1)


def _not_worth_their_holes(holes: np.ndarray) -> np.ndarray:
    """The bands to give up so as to keep the most data, since a hole in any band costs the whole pixel."""
    order = np.argsort(holes.sum(1), kind="stable")
    kept_pixels = 1 - np.logical_or.accumulate(holes[order]).mean(1)
    worth = kept_pixels**PIXEL_WORTH * np.arange(1, len(order) + 1)
    return order[len(order) - worth[::-1].argmax() :]


def _dead_columns(reader: BlockReader, blocks: list[Block], bands: np.ndarray) -> np.ndarray:
    """Which bands have a dead column in some lines across the whole scene. The sample's blocks may miss a column."""
    (height, width), first = reader.shape, blocks[0]
    if first.window.width == width:
        top = max(height - STRIP_ROWS, 0) // 2 if first.window.height == height else 0
        return _has_dead_column(first.values[bands, top : top + STRIP_ROWS])
    strip = Window(first.window.top, 0, STRIP_ROWS, width).overlap(Window(0, 0, height, width))
    windows = [cell.overlap(strip) for cell in tiles(reader.shape, (CELL[0], 2 * CELL[1]), strip)]
    found = in_file_order(lambda own: _has_dead_column(reader.values(own)[bands]), windows, reader.region, "Screening")
    return np.any(found, axis=0)


def _has_dead_column(values: np.ndarray) -> np.ndarray:
    """Which bands have a narrow column that is a hole, or stuck at an odd value, where most other bands are sound."""
    holes = ~np.isfinite(values)
    sound = 2 * holes.sum(0) < len(values)
    hole_counts = (holes & sound).sum(1)
    holed = np.pad(hole_counts > 0, ((0, 0), (3, 3)))
    missing = (hole_counts == sound.sum(0)) & ~holed[:, :-6] & ~holed[:, 6:]

    low, high = np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)
    lows, highs = (np.pad(ends, ((0, 0), (3, 3)), "reflect") for ends in (low, high))
    low_beside, high_beside = np.fmin(lows[:, :-6], lows[:, 6:]), np.fmax(highs[:, :-6], highs[:, 6:])
    unvarying = low == high
    odd = (high_beside > low_beside) & ((low < low_beside) | (low > high_beside))
    stuck = unvarying & odd & (unvarying.mean(0) < 0.5)
    return ((missing | stuck) & (sound.sum(0) >= STRIP_ROWS // 2)).any(1)


def _only_noise(spectra: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The bands of (band, pixel) spectra that are related neither to another band nor to the next pixel."""
    whole = np.isfinite(spectra).all(0) & np.isfinite(neighbours).all(0)
    if len(spectra) < MANY_BANDS or whole.sum() < 64:
        return np.zeros(0, int)
    spectra, neighbours = spectra[:, whole], neighbours[:, whole]
    # A few extreme pixels would make any two bands correlate.
    ends = np.quantile(spectra[:, ::4], [0.02, 0.98], axis=1, method="nearest", keepdims=True)
    spectra, neighbours = (_standardised(np.clip(values, *ends)) for values in (spectra, neighbours))
    between_bands = np.abs(spectra @ spectra.T)
    np.fill_diagonal(between_bands, 0)
    between_pixels = (spectra * neighbours).sum(1)
    noise = (np.maximum(between_bands.max(1), between_pixels) < LEAST_CORRELATION) & spectra.any(1)
    return np.flatnonzero(noise) if noise.mean() < 0.75 else np.zeros(0, int)  # else there is no signal to compare with


def _standardised(values: np.ndarray) -> np.ndarray:
    """Rows with a mean of 0 and a length of 1."""
    values = values / np.maximum(np.abs(values).max(1, keepdims=True), np.finfo(np.float32).tiny)
    values -= values.mean(1, keepdims=True)
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-20)
