"""What a user can choose, and its limits."""

from dataclasses import dataclass
from typing import Literal

from hsiclust.errors import HsiclustError, check_whole

METHODS = ("ddl-ssc", "ddl-kmeans", "kmeans")
MOST_CLUSTERS = 500
WIDEST_SCALE = 129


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
        if self.method not in METHODS:
            raise HsiclustError(f"There is no clustering method {self.method!r}. Choose from {', '.join(METHODS)}.")
        if self.patch is not None and self.spatial_scale is not None:
            raise HsiclustError("Patch features take the place of the spatial scale. Give only one of the two.")
        if self.patch not in (None, 3, 5, 7):
            raise HsiclustError(f"patch is {self.patch!r}. Give 3, 5 or 7.")
        limits = {
            "k": (2, MOST_CLUSTERS),
            "seed": (0, 2**32 - 1),
            "spatial_scale": (1, WIDEST_SCALE),
            "patch": (3, 7),
            "layers": (1, 4),
        }
        for name, (least, most) in limits.items():
            value = getattr(self, name)
            if (name, value) not in [("k", "auto"), ("spatial_scale", None), ("patch", None)]:
                check_whole(name, value, least, most)
                object.__setattr__(self, name, int(value))  # numpy's integers do not go into JSON
        object.__setattr__(self, "joint", bool(self.joint))
