"""Several scenes made ready to be fitted as one: on the same bands, in the same light, each with a like share."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from hsiclust.cube.bands import Bands, ranges
from hsiclust.cube.blocks import Block
from hsiclust.cube.parallel import one_blas_thread
from hsiclust.cube.sampling import draw, draw_spectra
from hsiclust.cube.scene import Scene
from hsiclust.cube.windows import tiles
from hsiclust.errors import HsiclustError
from hsiclust.features.light import PIXELS, Light, Reference
from hsiclust.mapping.adapting import check_scale
from hsiclust.mapping.footprints import overlap, shared_blocks
from hsiclust.mapping.known import REFERENCE_SPECTRA

SHARED_PIECES, PIECE = 40, (64, 64)  # what several scenes share between them
OVERLAP_BLOCKS = 16
AVERAGED = 4  # pixels a side, so that lines which are a pixel apart still show the same ground
FEWEST_PAIRS = 24
log = logging.getLogger(__name__)


@dataclass
class JointScenes:
    scenes: list[Scene]
    lights: list[Light | None]  # that bring each into the first one's
    sample: list[Block]  # in that light

    @property
    def name(self) -> str:
        return ", ".join(scene.name for scene in self.scenes[:3])

    @property
    def value_range(self) -> tuple[float, float]:
        own = [scene.value_range for scene, light in zip(self.scenes, self.lights, strict=True) if light is None]
        return float(np.min(own)), float(np.max(own))

    def release_sample(self) -> None:
        self.sample = []
        self.scenes[0].release_sample()


def gather(cubes: Sequence[xr.DataArray], match_light: bool) -> JointScenes:
    if not cubes:
        raise HsiclustError("There is no scene to map: the list is empty.")
    if len(cubes) == 1:
        scene = Scene(cubes[0])
        return JointScenes([scene], [None], scene.sample)
    bands, scenes, shares, spectra = _shared_bands(cubes), [], [], []
    for cube in cubes:
        scene = Scene(cube, bands)
        scenes.append(scene)
        shares.append(_share(scene.sample, max(SHARED_PIECES // len(cubes), 1)))
        spectra.append(draw_spectra(scene.sample, PIXELS, np.random.default_rng(0)))
        scene.release_sample()
    lights: list[Light | None] = [None] * len(scenes)
    if match_light:
        with one_blas_thread():
            lights = _lights(scenes, spectra)
    sample = []
    for scene, light, share in zip(scenes, lights, shares, strict=True):
        if light:
            log.info("%s: matched to the light of %s: values were %s", scene.name, scenes[0].name, light)
        else:
            check_scale(scene, scenes[0].value_range, f"of {scenes[0].name}")
        sample += [_corrected(block, light) for block in share]
    return JointScenes(scenes, lights, sample)


def _lights(scenes: list[Scene], spectra: list[np.ndarray]) -> list[Light | None]:
    """Each scene is matched to those before it. The next is always the one that overlaps one of them most."""
    lights: dict[int, Light | None] = {0: None}
    matched = spectra[0]
    neighbours = dict.fromkeys(range(1, len(scenes)), (0, 0))  # the pixels of the widest overlap, and with which scene
    last = 0
    while neighbours:
        for place, widest in neighbours.items():
            neighbours[place] = max(widest, (math.prod(overlap(scenes[place].grid, scenes[last].grid).shape), last))
        last = max(neighbours, key=lambda place: neighbours[place][0])
        _, beside = neighbours.pop(last)
        drawn = matched[draw(len(matched), REFERENCE_SPECTRA, np.random.default_rng(0))]
        reference = Reference(drawn, scenes[0].bands.wavelengths)
        ours, theirs = _same_ground(scenes[last], scenes[beside])
        light, held = None, False
        if len(ours) >= FEWEST_PAIRS:
            light, held = reference.match_overlap(ours, (lights[beside] or np.asarray)(theirs))
        lights[last] = light if held else reference.match(spectra[last])
        matched = np.vstack([matched, (lights[last] or np.asarray)(spectra[last][::2])])
    return [lights[place] for place in range(len(scenes))]


def _same_ground(scene: Scene, other: Scene) -> tuple[np.ndarray, np.ndarray]:
    """The mean spectra of small squares of ground, as each of two scenes has them."""
    bands = len(scene.bands)
    pairs = [np.empty((2, bands, 0), np.float32)]
    for window, found in shared_blocks(scene.grid, other.grid, OVERLAP_BLOCKS):
        ours, theirs = scene.reader(window), other.reader(found.window)
        values = np.full((2, bands, *window.shape), np.nan, np.float32)
        values[0][:, ours.valid] = ours.values[:, ours.valid]
        values[1][:, found.inside] = np.where(found.pick(theirs.valid), found.pick(theirs.values), np.nan)
        rows, columns = (length // AVERAGED for length in window.shape)
        squares = values[..., : rows * AVERAGED, : columns * AVERAGED]
        means = squares.reshape(2, bands, rows, AVERAGED, columns, AVERAGED).mean((3, 5)).reshape(2, bands, -1)
        pairs.append(means[..., np.isfinite(means[:, 0]).all(0)])
    first, second = np.concatenate(pairs, axis=2)
    return first.T, second.T


def _corrected(block: Block, light: Light | None) -> Block:
    if light is None:
        return block
    values = np.moveaxis(light(np.moveaxis(block.values, 0, -1)), -1, 0)
    return replace(block, values=np.ascontiguousarray(values * block.valid))


def _share(blocks: Sequence[Block], count: int) -> list[Block]:
    """Pieces from all over a scene's sample, with about as many valid pixels as `count` whole ones."""
    pieces = [(block, tile) for block in blocks for tile in tiles(block.valid.shape, PIECE)]
    sizes = np.array([block.valid[tile.slices].sum() for block, tile in pieces])
    order = np.random.default_rng(0).permutation(np.flatnonzero(sizes))
    kept = order[: min(np.searchsorted(sizes[order].cumsum(), count * PIECE[0] * PIECE[1]) + 1, 4 * count)]
    return [
        Block(tile.moved(*block.window[:2]), block.values[:, *tile.slices].copy(), block.mask[tile.slices])
        for block, tile in (pieces[place] for place in sorted(kept))
    ]


def _shared_bands(cubes: Sequence[xr.DataArray]) -> Bands:
    first = shared = Scene(cubes[0]).bands
    for cube in cubes[1:]:
        scene = Scene(cube)
        kept = [place for place in range(len(shared)) if _holds(scene.bands, shared.take([place]))]
        if 2 * len(kept) < len(first):
            raise HsiclustError(
                f"{scene.name} shares only {len(kept)} usable bands with the scenes before it, of {len(first)}. "
                "Bring them to the same bands with `convert --resample`, or fit on one and `apply` to the others."
            )
        shared = shared.take(kept)
    if lost := sorted({*first.numbers} - {*shared.numbers}):
        log.info("Left out bands %s, which not every scene can use", ranges(lost))
    return shared


def _holds(offered: Bands, band: Bands) -> bool:
    try:
        offered.find(band)
    except HsiclustError:
        return False
    return True
