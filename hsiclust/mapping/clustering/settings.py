"""What a user can choose, and its limits."""

import logging
from dataclasses import dataclass
from typing import Literal

from hsiclust.choices import CLUSTERING_METHODS, LARGEST_SEED, MOST_CLUSTERS, MOST_LAYERS, PATCH_SIZES, WIDEST_SCALE
from hsiclust.errors import HsiclustError, check_choice, check_whole

LAYERS = 3
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """The arguments of `cluster`, checked."""

    k: int | Literal["auto"]
    method: str
    seed: int
    spatial_scale: int | None
    patch: int | None
    layers: int
    joint: bool

    def __post_init__(self) -> None:
        check_choice("clustering method", self.method, CLUSTERING_METHODS)
        if self.patch is not None and self.spatial_scale is not None:
            raise HsiclustError("Patch features take the place of the spatial scale. Give only one of the two.")
        if self.patch not in (None, *PATCH_SIZES):
            raise HsiclustError(f"patch is {self.patch!r}. Give 3, 5 or 7.")
        limits = {
            "k": (2, MOST_CLUSTERS),
            "seed": (0, LARGEST_SEED),
            "spatial_scale": (1, WIDEST_SCALE),
            "patch": (3, 7),
            "layers": (1, MOST_LAYERS),
        }
        for name, (least, most) in limits.items():
            value = getattr(self, name)
            if (name, value) not in [("k", "auto"), ("spatial_scale", None), ("patch", None)]:
                check_whole(name, value, least, most)
                object.__setattr__(self, name, int(value))  # numpy's integers do not go into JSON
        object.__setattr__(self, "joint", bool(self.joint))
        if not self.method.startswith("ddl-") and (self.layers != LAYERS or not self.joint):
            log.warning("%s has no dictionaries, so their options do nothing. The method ddl-ssc has.", self.method)
