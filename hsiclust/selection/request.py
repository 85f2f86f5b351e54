"""What a selector is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsiclust.cube.scene import Scene
from hsiclust.selection.statistics import Statistics


@dataclass(frozen=True)
class Request:
    """A request for `count` of a scene's bands. Selectors speak of bands by their index in `scene.bands`."""

    scene: Scene
    statistics: Statistics
    count: int
    random: np.random.Generator
    required: tuple[int, ...] = ()
    device: str | None = None

    @property
    def band_count(self) -> int:
        return len(self.scene.bands)


class Choice(NamedTuple):
    """A selector's answer. One that ignores `Request.required` has those bands put in afterwards."""

    bands: np.ndarray  # (count,): distinct indices, in any order
    shares: np.ndarray | None = None  # (count, bands): the share of patches that named each band for each place
