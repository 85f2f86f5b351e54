"""What a selector is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsiclust.cube.scene import Scene
from hsiclust.selection.filters import Filters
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
    filters: Filters | None = None  # if given, these are the bands to choose among, and `statistics` are theirs

    @property
    def band_count(self) -> int:
        return len(self.statistics.noise)


class Choice(NamedTuple):
    """A selector's answer. One that ignores `Request.required` has those bands put in afterwards."""

    bands: np.ndarray  # (count,): distinct indices, in any order
    shares: np.ndarray | None = None  # (count, bands): the share of patches that named each band for each place
